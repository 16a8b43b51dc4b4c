//! Training on the CPU.

use super::machine::Machine;
use super::rows::Batch;
use crate::base::{Result, Run, memory};
use crate::engine::random;
use crate::engine::training::{Fit, Session, Step, Training, all_tables};

/// One fit on one thread.
pub struct SingleFit<'a, 't> {
    training: &'a Training<'t>,
    run: &'a Run,
    fit: Fit<'a>,
    machine: Machine<'a>,
    /// The optimiser's first moments, and then its second.
    moments: Vec<f32>,
    /// The fit's rows in this epoch's order.
    order: Vec<u32>,
    epoch: u32,
    step: u32,
}

impl<'a, 't> SingleFit<'a, 't> {
    pub fn new(training: &'a Training<'t>, fit: Fit<'a>, run: &'a Run) -> Result<Self> {
        assert_eq!(fit.rows.len(), training.row_count);
        let machine = Machine::new(&training.program, &fit.weights)?;
        let moments = memory::zeroed(2 * training.program.padded_weight_count, "This model")?;
        let order = fit.rows.clone();
        Ok(Self { training, run, fit, machine, moments, order, epoch: 0, step: 0 })
    }

    #[cfg(test)]
    pub fn without_simd(mut self) -> Self {
        self.machine.arch = pulp::Arch::Scalar;
        self
    }

    fn shuffle(&mut self) {
        let Fit { key, rows, .. } = &self.fit;
        let count = rows.len() as u32;
        for (position, row) in (0..count).zip(&mut self.order) {
            *row = rows[random::shuffled(*key, self.epoch, position, count) as usize];
        }
    }
}

impl Session for SingleFit<'_, '_> {
    fn epoch(&mut self, phase: usize, controls: &[f32]) -> Result<Vec<f32>> {
        self.shuffle();
        self.machine.set_control(controls[0]);
        let tables = all_tables(self.fit.own_tables, self.training.tables);
        for Step { routine, positions } in self.training.steps(phase) {
            self.run.check()?;
            let batch = Batch {
                tables: &tables,
                targets: Some(self.fit.targets.view()),
                rows: &self.order[positions],
                key: self.fit.key,
                step: self.step,
            };
            self.machine.run(routine, &batch);
            self.machine.update(self.training.optimiser, self.step, &mut self.moments);
            self.step += 1;
        }
        self.epoch += 1;
        Ok(vec![self.machine.take_tally()])
    }

    fn weights(&mut self) -> Result<Vec<Vec<f32>>> {
        Ok(vec![self.machine.read(0..self.training.program.weight_count).to_vec()])
    }
}
