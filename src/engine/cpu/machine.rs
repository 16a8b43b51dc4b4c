//! Runs a program's routines on one arena.
//!
//! A routine is the instructions for one kind of step, and the arena the flat array of all values.
//! The control is a number that the caller sets for the graph to read, and the tally a total that
//! the graph adds to.

use std::ops::Range;

use pulp::Arch;

use super::map::Map;
use super::product::Product;
use super::rows::{self, Batch};
use super::update::Update;
use crate::base::{Result, memory};
use crate::engine::op::{Instruction, Op};
use crate::engine::optimiser::Optimiser;
use crate::engine::program::{LINE, Program, Routine};

#[expect(clippy::large_enum_variant, reason = "kernels are few, and read at every step")]
enum Kernel<'p> {
    Map(Map),
    Product(Product),
    /// One that needs no preparation.
    Other(&'p Instruction),
}

fn prepare(routine: &Routine) -> Vec<Kernel<'_>> {
    let mut kernels = Vec::new();
    for instruction in &routine.instructions {
        match instruction.op {
            Op::Map { .. } => {
                kernels.extend(Map::prepare(instruction).into_iter().map(Kernel::Map))
            }
            Op::Product { slope } => {
                kernels.push(Kernel::Product(Product::prepare(instruction, slope)))
            }
            _ => kernels.push(Kernel::Other(instruction)),
        }
    }
    kernels
}

/// A program's kernels and its arena.
pub struct Machine<'p> {
    program: &'p Program,
    routines: Vec<Vec<Kernel<'p>>>,
    memory: Vec<f32>,
    /// Where the arena starts in `memory`, on a cache line.
    start: usize,
    scratch: Vec<f32>,
    /// The instruction set.
    pub(super) arch: Arch,
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program, weights: &[f32]) -> Result<Self> {
        let mut memory = memory::zeroed::<f32>(program.arena_length + LINE, "This model")?;
        let start = memory.as_ptr().align_offset(size_of::<f32>() * LINE).min(LINE);
        let arena = &mut memory[start..];
        arena[..program.weight_count].copy_from_slice(weights);
        arena[program.constants_start..][..program.constants.len()]
            .copy_from_slice(&program.constants);
        let routines = program.routines.iter().map(prepare).collect();
        Ok(Self { program, routines, memory, start, scratch: Vec::new(), arch: Arch::new() })
    }

    /// A part of the arena.
    pub fn read(&self, range: Range<usize>) -> &[f32] {
        &self.memory[self.start..][range]
    }

    pub fn set_control(&mut self, control: f32) {
        self.memory[self.start + self.program.control_position] = control;
    }

    /// The tally, which then starts again from zero.
    pub fn take_tally(&mut self) -> f32 {
        std::mem::take(&mut self.memory[self.start + self.program.tally_position])
    }

    pub fn run(&mut self, routine: usize, batch: &Batch) {
        let arena = &mut self.memory[self.start..];
        let scratch = &mut self.scratch;
        for kernel in &self.routines[routine] {
            match kernel {
                // SAFETY: the kernel was prepared from this program, and this is its arena.
                Kernel::Map(map) => unsafe { map.run(self.arch, arena.as_mut_ptr()) },
                // SAFETY: as above.
                Kernel::Product(product) => unsafe {
                    product.run(self.arch, arena.as_mut_ptr(), scratch)
                },
                Kernel::Other(instruction) => {
                    rows::run(self.arch, instruction, batch, arena, scratch)
                }
            }
        }
    }

    /// Moves the weights by the gradients of the last run. `moments` holds the first moments and
    /// then the second.
    pub fn update(&mut self, optimiser: Optimiser, step: u32, moments: &mut [f32]) {
        let length = self.program.padded_weight_count;
        let (weights, gradients) = self.memory[self.start..][..2 * length].split_at_mut(length);
        let (first_moments, second_moments) = moments.split_at_mut(length);
        let update = Update { optimiser, step, weights, gradients, first_moments, second_moments };
        self.arch.dispatch(update);
    }
}
