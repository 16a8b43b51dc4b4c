//! Planning: graphs become lists of instructions on one arena, which is then reused for every step.

use super::graph::{Graph, Init, Parameter, Recording, Storage};
use super::op::{Instruction, Op};
use super::view::{View, merge_axes};
use crate::base::Key;

/// Buffers start on cache lines, and kernels may read this far past the last one.
pub const LINE: usize = 16;

/// One graph, with every view's offset counted from the start of the arena.
pub struct Routine {
    pub instructions: Vec<Instruction>,
    pub outputs: Vec<View>,
}

/// Graphs that share parameters. The arena holds parameters, gradients, the control, the tally,
/// constants and temporaries, in that order.
pub struct Program {
    pub parameters: Vec<Parameter>,
    pub routines: Vec<Routine>,
    /// The number of parameter values.
    pub weights: usize,
    /// Where the gradients start; also the padded length of both vectors.
    pub gradients: usize,
    pub control: usize,
    pub tally: usize,
    pub constants: Vec<f32>,
    pub constants_start: usize,
    pub arena: usize,
}

impl Program {
    pub(super) fn plan(graphs: Vec<Graph>) -> Self {
        let recordings: Vec<_> =
            graphs.into_iter().map(|graph| graph.recording.into_inner()).collect();
        let parameters = recordings[0].parameters.clone();
        assert!(recordings.iter().all(|recording| recording.parameters == parameters));
        let weights = parameters.last().map_or(0, |last| last.range.end);
        let gradients = weights.next_multiple_of(LINE);
        let control = 2 * gradients;
        let storages = recordings.iter().flat_map(|recording| &recording.buffers);
        let constant_sizes =
            storages.filter(|(s, _)| matches!(s, Storage::Constant(_))).map(|b| b.1);
        let temporaries = (control + 2 + constant_sizes.sum::<usize>()).next_multiple_of(LINE);
        let mut program = Self {
            parameters,
            routines: Vec::new(),
            weights,
            gradients,
            control,
            tally: control + 1,
            constants: Vec::new(),
            constants_start: control + 2,
            arena: temporaries + LINE,
        };
        recordings.into_iter().for_each(|recording| program.add(recording, temporaries));
        program
    }

    fn add(&mut self, mut recording: Recording, temporaries: usize) {
        drop_unused(&mut recording);
        let mut places = place_temporaries(&recording);
        for (place, (storage, size)) in places.iter_mut().zip(&recording.buffers) {
            *place = match storage {
                Storage::Temporary => {
                    self.arena = self.arena.max(temporaries + *place + size + LINE);
                    temporaries + *place
                }
                Storage::Constant(values) => {
                    self.constants.extend(values);
                    self.constants_start + self.constants.len() - size
                }
                Storage::Parameter(start) => *start,
                Storage::Gradient(start) => self.gradients + start,
                Storage::Control => self.control,
                Storage::Tally => self.tally,
            };
        }
        let settle = |view: &mut View| {
            // Kernels rely on this check in place of their own.
            assert!(view.end() <= recording.buffers[view.buffer].1, "{view:?} leaves its buffer");
            view.offset += places[view.buffer];
        };
        for instruction in &mut recording.instructions {
            let mut views: Vec<View> = instruction.views().copied().collect();
            views.iter_mut().for_each(settle);
            if matches!(instruction.op, Op::Map { .. }) {
                merge_axes(&mut views);
            }
            instruction.out = views.pop().expect("the output comes last");
            instruction.inputs = views;
        }
        recording.outputs.iter_mut().for_each(settle);
        self.routines
            .push(Routine { instructions: recording.instructions, outputs: recording.outputs });
    }

    /// Random starting values for the flat parameter vector.
    pub fn initial_weights(&self, key: Key) -> Vec<f32> {
        use rand::RngExt;
        let mut weights = vec![0.0; self.weights];
        for Parameter { name, init, range, .. } in &self.parameters {
            let (values, key) = (&mut weights[range.clone()], key.of(name));
            match *init {
                Init::Zero => {}
                Init::FanIn(inputs) => {
                    let (bound, mut generator) = ((inputs as f32).sqrt().recip(), key.generator());
                    values.fill_with(|| (2.0 * generator.random::<f32>() - 1.0) * bound);
                }
                Init::Normal(spread) => {
                    let mut normal = key.normals();
                    values.fill_with(|| normal() as f32 * spread);
                }
            }
        }
        weights
    }
}

/// Removes instructions that nothing depends on, such as the value of a training loss.
fn drop_unused(recording: &mut Recording) {
    let lasting = |(storage, _): &(Storage, usize)| !matches!(storage, Storage::Temporary);
    let mut needed: Vec<bool> = recording.buffers.iter().map(lasting).collect();
    recording.outputs.iter().for_each(|view| needed[view.buffer] = true);
    recording.instructions.reverse();
    recording.instructions.retain(|instruction| {
        let keep = needed[instruction.out.buffer];
        instruction.inputs.iter().for_each(|input| needed[input.buffer] |= keep);
        keep
    });
    recording.instructions.reverse();
}

/// Gives each temporary the lowest place that is free for its lifetime, so the arena stays in cache.
fn place_temporaries(recording: &Recording) -> Vec<usize> {
    let mut last_use = vec![0; recording.buffers.len()];
    for (time, instruction) in recording.instructions.iter().enumerate() {
        instruction.views().for_each(|view| last_use[view.buffer] = time);
    }
    recording.outputs.iter().for_each(|view| last_use[view.buffer] = usize::MAX);
    let mut places = vec![0; recording.buffers.len()];
    let mut occupants: Vec<usize> = Vec::new();
    for (time, instruction) in recording.instructions.iter().enumerate() {
        occupants.retain(|&buffer| last_use[buffer] >= time);
        let buffer = instruction.out.buffer;
        let (Storage::Temporary, size) = recording.buffers[buffer] else { continue };
        if occupants.contains(&buffer) {
            continue;
        }
        let (mut start, mut position) = (0, 0);
        while let Some(&next) = occupants.get(position).filter(|&&next| places[next] < start + size)
        {
            start = (places[next] + recording.buffers[next].1).next_multiple_of(LINE);
            position += 1;
        }
        places[buffer] = start;
        occupants.insert(position, buffer);
    }
    places
}
