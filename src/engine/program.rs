//! Planning: recordings become lists of instructions on one arena, which every step then reuses.
//!
//! The arena is one flat array for all values. The control is a number that the host sets for each
//! epoch, and the tally a total that it reads after each. Temporaries last for one step.

use rand::RngExt;

use super::op::{Instruction, Op};
use super::recording::{Buffer, Init, Parameter, Recording, Storage, weight_count};
use super::view::{View, merge_axes};
use crate::base::Key;

/// The values in a cache line. Buffers start on one, and kernels may read one past the last buffer.
pub const LINE: usize = 16;

/// One recording, with every view's offset counted from the start of the arena.
pub struct Routine {
    pub instructions: Vec<Instruction>,
    pub outputs: Vec<View>,
}

/// Routines that share parameters. The arena holds parameters, gradients, the control, the tally,
/// constants and temporaries, in that order. Positions and lengths count values, not bytes.
pub struct Program {
    pub parameters: Vec<Parameter>,
    pub routines: Vec<Routine>,
    pub constants: Vec<f32>,
    /// The number of parameter values.
    pub weight_count: usize,
    /// That number rounded up to whole lines; also where the gradients start.
    pub padded_weight_count: usize,
    pub control_position: usize,
    pub tally_position: usize,
    pub constants_start: usize,
    pub temporaries_start: usize,
    pub arena_length: usize,
}

impl Program {
    /// One routine for each recording.
    pub fn plan(recordings: Vec<Recording>) -> Self {
        let parameters = recordings[0].parameters.clone();
        assert!(recordings.iter().all(|recording| recording.parameters == parameters));
        let weight_count = weight_count(&parameters);
        let padded_weight_count = weight_count.next_multiple_of(LINE);
        let control_position = 2 * padded_weight_count;
        let tally_position = control_position + 1;
        let constants_start = tally_position + 1;
        let constant_count: usize = recordings
            .iter()
            .flat_map(|recording| &recording.buffers)
            .filter(|buffer| matches!(buffer.storage, Storage::Constant(_)))
            .map(|buffer| buffer.size)
            .sum();
        let temporaries_start = (constants_start + constant_count).next_multiple_of(LINE);
        let mut program = Self {
            parameters,
            routines: Vec::new(),
            constants: Vec::new(),
            weight_count,
            padded_weight_count,
            control_position,
            tally_position,
            constants_start,
            temporaries_start,
            arena_length: temporaries_start + LINE,
        };
        for recording in recordings {
            program.add_routine(recording);
        }
        program
    }

    fn add_routine(&mut self, mut recording: Recording) {
        drop_unused(&mut recording);
        let starts = self.place_buffers(&recording);
        let Recording { buffers, mut instructions, outputs, .. } = recording;
        let in_arena = |view: &View| {
            // Kernels rely on this check in place of their own.
            assert!(view.end() <= buffers[view.buffer].size, "{view:?} leaves its buffer");
            View { offset: starts[view.buffer] + view.offset, ..*view }
        };
        for instruction in &mut instructions {
            let mut views: Vec<View> = instruction.views().map(in_arena).collect();
            if matches!(instruction.op, Op::Map { .. }) {
                merge_axes(&mut views);
            }
            instruction.out = views.pop().expect("the output comes last");
            instruction.inputs = views;
        }
        let outputs = outputs.iter().map(in_arena).collect();
        self.routines.push(Routine { instructions, outputs });
    }

    /// Where each buffer starts in the arena, which grows to hold them.
    fn place_buffers(&mut self, recording: &Recording) -> Vec<usize> {
        let offsets = place_temporaries(recording);
        let mut starts = Vec::new();
        for (Buffer { storage, size }, offset) in recording.buffers.iter().zip(offsets) {
            starts.push(match storage {
                Storage::Temporary => {
                    let start = self.temporaries_start + offset;
                    self.arena_length = self.arena_length.max(start + size + LINE);
                    start
                }
                Storage::Constant(values) => {
                    let start = self.constants_start + self.constants.len();
                    self.constants.extend(values);
                    start
                }
                Storage::Parameter(start) => *start,
                Storage::Gradient(start) => self.padded_weight_count + start,
                Storage::Control => self.control_position,
                Storage::Tally => self.tally_position,
            });
        }
        starts
    }

    /// Whether any routine adds to the tally.
    pub fn has_tally(&self) -> bool {
        let mut instructions = self.routines.iter().flat_map(|routine| &routine.instructions);
        instructions.any(|instruction| instruction.out.offset == self.tally_position)
    }

    /// Random starting values for the flat parameter vector.
    pub fn initial_weights(&self, key: Key) -> Vec<f32> {
        let mut weights = vec![0.0; self.weight_count];
        for Parameter { name, init, range, .. } in &self.parameters {
            let values = &mut weights[range.clone()];
            match *init {
                Init::Zero => {}
                Init::FanIn(input_count) => {
                    let bound = (input_count as f32).sqrt().recip();
                    let mut generator = key.of(name).generator();
                    values.fill_with(|| (2.0 * generator.random::<f32>() - 1.0) * bound);
                }
                Init::Normal(deviation) => {
                    let mut normal = key.of(name).normals();
                    values.fill_with(|| normal() as f32 * deviation);
                }
            }
        }
        weights
    }
}

/// Removes instructions that nothing depends on, such as the value of a training loss.
fn drop_unused(recording: &mut Recording) {
    let outlives_step = |buffer: &Buffer| !matches!(buffer.storage, Storage::Temporary);
    let mut needed: Vec<bool> = recording.buffers.iter().map(outlives_step).collect();
    for output in &recording.outputs {
        needed[output.buffer] = true;
    }
    let mut kept = Vec::new();
    for instruction in recording.instructions.drain(..).rev() {
        if needed[instruction.out.buffer] {
            for input in &instruction.inputs {
                needed[input.buffer] = true;
            }
            kept.push(instruction);
        }
    }
    kept.reverse();
    recording.instructions = kept;
}

/// For each buffer, the number of the last instruction that uses it. Outputs last for ever.
fn last_uses(recording: &Recording) -> Vec<usize> {
    let mut last_use = vec![0; recording.buffers.len()];
    for (time, instruction) in recording.instructions.iter().enumerate() {
        for view in instruction.views() {
            last_use[view.buffer] = time;
        }
    }
    for output in &recording.outputs {
        last_use[output.buffer] = usize::MAX;
    }
    last_use
}

/// Each buffer's offset among the temporaries: the lowest that is free for its lifetime, so that
/// the arena stays in cache. Other buffers get 0.
fn place_temporaries(recording: &Recording) -> Vec<usize> {
    let last_use = last_uses(recording);
    let mut offsets = vec![0; recording.buffers.len()];
    // The temporaries in use, in the order of their offsets.
    let mut live: Vec<usize> = Vec::new();
    for (time, instruction) in recording.instructions.iter().enumerate() {
        live.retain(|&buffer| last_use[buffer] >= time);
        let buffer = instruction.out.buffer;
        let Buffer { storage, size } = &recording.buffers[buffer];
        if !matches!(storage, Storage::Temporary) || live.contains(&buffer) {
            continue;
        }
        let mut offset = 0;
        let mut position = 0;
        for &other in &live {
            if offset + size <= offsets[other] {
                break;
            }
            offset = (offsets[other] + recording.buffers[other].size).next_multiple_of(LINE);
            position += 1;
        }
        offsets[buffer] = offset;
        live.insert(position, buffer);
    }
    offsets
}
