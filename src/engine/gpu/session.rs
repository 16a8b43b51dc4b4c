//! Training on the device. The host waits for it only to read tallies or weights.

use std::ops::Range;

use super::adapter::Gpu;
use super::calls::{self, Translator};
use super::groups::Groups;
use super::kernel::Clock;
use super::layout::{Contents, Layout};
use super::resident::{Resident, Room};
use super::schedule::{Dispatch, Schedule};
use crate::base::{Result, Run, memory};
use crate::engine::optimiser::AdamStep;
use crate::engine::training::{Fit, Session, Step, Training};

/// Fits that advance together.
struct Group<'a, 't> {
    training: &'a Training<'t>,
    layout: Layout<'a>,
    resident: Resident<'a>,
    /// Starts each epoch.
    shuffle: Vec<Dispatch>,
    /// A step, for each of the program's routines. Each ends with the optimiser's update.
    steps: Vec<Vec<Dispatch>>,
    /// As last written; one for each fit.
    controls: Vec<f32>,
    has_tally: bool,
    epoch: u32,
    step: u32,
}

fn contents<'a>(fit: &'a Fit) -> Contents<'a> {
    Contents {
        key: fit.key,
        weights: &fit.weights,
        control: 0.0,
        rows: &fit.rows,
        targets: &fit.targets,
        own_tables: fit.own_tables,
    }
}

/// Trains `count` fits in groups, and returns what `drive` gives for each fit.
pub fn train<'f, T>(
    gpu: &Gpu,
    training: &Training,
    count: usize,
    make_fit: &(impl Fn(usize) -> Fit<'f> + Sync),
    drive: &impl Fn(Box<dyn Session + '_>, Range<usize>, &Run) -> Result<Vec<T>>,
    run: &Run,
) -> Result<Vec<T>> {
    let program = &training.program;
    let moment_count = 2 * program.padded_weight_count;
    let groups = Groups { gpu, program, tables: training.tables, extra_values: moment_count };
    let run_group = |numbers: Range<usize>, room: Room, run: &Run| {
        let weight_bytes = size_of::<f32>() as f64 * (program.weight_count * numbers.len()) as f64;
        memory::require(weight_bytes, "Training this model")?;
        let fits = run.map_owned(numbers.clone(), |_, number| Ok(make_fit(number)))?;
        let loaded: Vec<Contents> = fits.iter().map(contents).collect();
        let layout = groups.layout(&loaded);
        let translator = Translator {
            layout: &layout,
            tables: &room.tables,
            order: layout.order,
            example: &loaded[0],
        };
        let mut schedule = Schedule::new(fits.len(), gpu.most_cost);
        let shuffle = schedule.add([calls::shuffle(&layout)]);
        let mut steps = Vec::new();
        for routine in &program.routines {
            let update = calls::update(&layout, training.optimiser);
            steps.push(schedule.add(translator.translate(routine).chain([update])));
        }
        let group = Group {
            training,
            resident: Resident::new(gpu, room, (&layout, schedule), &loaded, run)?,
            layout,
            shuffle,
            steps,
            controls: vec![0.0; fits.len()],
            has_tally: program.has_tally(),
            epoch: 0,
            step: 0,
        };
        drop(fits);
        drive(Box::new(group), numbers, run)
    };
    groups.each(count, &contents(&make_fit(0)), run_group, run)
}

impl Session for Group<'_, '_> {
    fn epoch(&mut self, phase: usize, controls: &[f32]) -> Result<Vec<f32>> {
        if controls != self.controls {
            self.resident.write(self.layout.controls.offset, controls)?;
            self.controls.copy_from_slice(controls);
        }
        self.resident.dispatch(&self.shuffle, Clock { epoch: self.epoch, ..Clock::default() })?;
        for Step { routine, positions } in self.training.steps(phase) {
            let AdamStep { length, epsilon } = self.training.optimiser.adam_step(self.step);
            let clock = Clock {
                step: self.step,
                epoch: self.epoch,
                position: positions.start as u32,
                step_length: length,
                epsilon,
            };
            self.resident.dispatch(&self.steps[routine], clock)?;
            self.step += 1;
        }
        self.epoch += 1;
        let zeros = vec![0.0; self.layout.fit_count];
        if !self.has_tally {
            return Ok(zeros);
        }
        let tallies = self.resident.read(self.layout.span(self.layout.tallies), 1)?;
        self.resident.write(self.layout.tallies.offset, &zeros)?;
        Ok(tallies.concat())
    }

    fn weights(&mut self) -> Result<Vec<Vec<f32>>> {
        let span = self.layout.span(self.layout.weights);
        self.resident.read(span, self.training.program.weight_count)
    }
}
