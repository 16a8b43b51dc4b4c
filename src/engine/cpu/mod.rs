//! The CPU back end. One thread takes a whole fit, whose weights then stay in its cache.
//!
//! Kernels address the arena through raw pointers. That is sound because planning has checked every
//! view against its buffer, and the arena ends in a spare line for vectors that read past a row.
#![allow(unsafe_code)]

mod lanes;
mod map;
mod map_row;
mod product;
mod rows;
mod update;

use std::ops::Range;

use pulp::Arch;

use super::op::{Instruction, Op};
use super::program::{LINE, Program};
use super::random;
use super::train::{Fit, Session, Table, Trainer};
use crate::base::{Key, Result, Run};

/// The kind of processor, as far as it decides the last bits of a result.
pub fn processor() -> String {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        return format!(
            "x86_64 {}",
            if is_x86_feature_detected!("avx512f") { "AVX-512" } else { "AVX2" }
        );
    }
    std::env::consts::ARCH.into()
}

/// What changes from one step to the next.
pub struct Batch<'a, 't> {
    pub tables: &'a [Table<'t>],
    pub targets: Option<Table<'t>>,
    pub rows: &'a [u32],
    pub key: Key,
    pub step: u32,
}

#[expect(clippy::large_enum_variant, reason = "kernels are few, and read at every step")]
enum Kernel<'p> {
    Map(map::Map),
    Product(product::Product),
    Other(&'p Instruction),
}

/// A program's kernels and its arena.
pub struct Machine<'p> {
    program: &'p Program,
    routines: Vec<Vec<Kernel<'p>>>,
    memory: Vec<f32>,
    /// Where the arena starts in `memory`, on a cache line.
    start: usize,
    scratch: Vec<f32>,
    arch: Arch,
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program, weights: &[f32]) -> Self {
        let compile = |instruction: &'p Instruction| match instruction.op {
            Op::Map { .. } => map::Map::prepare(instruction).into_iter().map(Kernel::Map).collect(),
            Op::Product { slope } => {
                vec![Kernel::Product(product::Product::prepare(instruction, slope))]
            }
            _ => vec![Kernel::Other(instruction)],
        };
        let routines =
            program.routines.iter().map(|r| r.instructions.iter().flat_map(compile).collect());
        let memory = vec![0.0; program.arena + LINE];
        let start = memory.as_ptr().align_offset(4 * LINE).min(LINE);
        let (routines, scratch, arch) = (routines.collect(), Vec::new(), Arch::new());
        let mut machine = Self { program, routines, memory, start, scratch, arch };
        let arena = machine.arena();
        arena[..program.weights].copy_from_slice(weights);
        arena[program.constants_start..][..program.constants.len()]
            .copy_from_slice(&program.constants);
        machine
    }

    fn arena(&mut self) -> &mut [f32] {
        &mut self.memory[self.start..]
    }

    pub fn read(&self, range: Range<usize>) -> &[f32] {
        &self.memory[self.start..][range]
    }

    pub fn set_control(&mut self, control: f32) {
        self.memory[self.start + self.program.control] = control;
    }

    pub fn run(&mut self, routine: usize, batch: &Batch) {
        let (arena, scratch) = (&mut self.memory[self.start..], &mut self.scratch);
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
}

/// One fit on one thread.
pub struct Solo<'a, 't> {
    trainer: &'a Trainer<'t>,
    run: &'a Run,
    fit: Fit,
    machine: Machine<'a>,
    moments: Vec<f32>,
    order: Vec<u32>,
    epoch: u32,
    step: u32,
}

impl<'a, 't> Solo<'a, 't> {
    pub fn new(trainer: &'a Trainer<'t>, fit: Fit, run: &'a Run) -> Self {
        assert_eq!(fit.rows.len(), trainer.rows);
        let machine = Machine::new(&trainer.program, &fit.weights);
        let moments = vec![0.0; 2 * trainer.program.gradients];
        Self { trainer, run, order: fit.rows.clone(), fit, machine, moments, epoch: 0, step: 0 }
    }
}

#[cfg(test)]
impl Solo<'_, '_> {
    pub fn without_simd(mut self) -> Self {
        self.machine.arch = Arch::Scalar;
        self
    }
}

impl Session for Solo<'_, '_> {
    fn epoch(&mut self, phase: usize, controls: &[f32]) -> Result<Vec<f32>> {
        let Self { trainer, fit, machine, order, .. } = self;
        let (program, count, arch) = (&trainer.program, order.len() as u32, machine.arch);
        for (position, row) in (0..count).zip(order.iter_mut()) {
            *row = fit.rows[random::shuffled(fit.key, self.epoch, position, count) as usize];
        }
        machine.set_control(controls[0]);
        let tables: Vec<Table> = trainer.tables.iter().map(|table| table.view()).collect();
        for (routine, positions) in trainer.steps(phase) {
            self.run.check()?;
            let (targets, rows) = (Some(fit.targets.view()), &order[positions]);
            machine.run(
                routine,
                &Batch { tables: &tables, targets, rows, key: fit.key, step: self.step },
            );
            let (weights, rest) = machine.arena().split_at_mut(program.gradients);
            let (first_moments, second_moments) = self.moments.split_at_mut(program.gradients);
            arch.dispatch(update::Update {
                optimiser: trainer.optimiser,
                step: self.step,
                weights,
                gradients: &rest[..program.gradients],
                first_moments,
                second_moments,
            });
            self.step += 1;
        }
        self.epoch += 1;
        Ok(vec![std::mem::take(&mut machine.arena()[program.tally])])
    }

    fn weights(&mut self) -> Result<Vec<Vec<f32>>> {
        Ok(vec![self.machine.read(0..self.trainer.program.weights).to_vec()])
    }
}
