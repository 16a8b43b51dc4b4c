//! Runs many fitted models on the device, on the same rows.

use std::ops::Range;

use ndarray::Array2;

use super::adapter::Gpu;
use super::calls::{self, Translator};
use super::groups::Groups;
use super::kernel::Clock;
use super::layout::Contents;
use super::resident::{Resident, Room};
use super::schedule::Schedule;
use crate::base::{Key, Result, Run};
use crate::engine::program::Program;
use crate::engine::training::{Case, Step, Table};

/// For each case, the program's first output in all steps, which cover the rows in order.
pub fn score(
    gpu: &Gpu,
    (program, steps): (&Program, &[Step]),
    tables: &[Table],
    cases: &[Case],
    run: &Run,
) -> Result<Vec<Vec<f32>>> {
    let output = |step: &Step| &program.routines[step.routine].outputs[0];
    let value_count = steps.iter().map(|step| output(step).size()).sum();
    let rows: Vec<u32> =
        steps.iter().flat_map(|step| step.positions.clone()).map(|row| row as u32).collect();
    let no_targets = Array2::zeros((0, 0));
    let contents = |&Case { weights, control, own_tables }| {
        // The key only seeds dropout, which is off.
        Contents { key: Key(0), weights, control, rows: &rows, targets: &no_targets, own_tables }
    };
    let loaded: Vec<Contents> = cases.iter().map(contents).collect();
    let groups = Groups { gpu, program, tables, extra_values: value_count };

    let run_group = |numbers: Range<usize>, room: Room, run: &Run| {
        let fits = &loaded[numbers];
        let layout = groups.layout(fits);
        let translator = Translator {
            layout: &layout,
            tables: &room.tables,
            order: layout.rows,
            example: &fits[0],
        };
        let mut schedule = Schedule::new(fits.len(), gpu.most_cost);
        let schedule_routine = |routine| schedule.add(translator.translate(routine));
        let routines: Vec<_> = program.routines.iter().map(schedule_routine).collect();
        let mut copies = Vec::new();
        let mut filled = 0;
        for view in steps.iter().map(output) {
            let copy =
                calls::copy(layout.locate(view.offset), layout.extra.plus(filled), view.size());
            copies.push(schedule.add([copy]));
            filled += view.size();
        }
        let mut resident = Resident::new(gpu, room, (&layout, schedule), fits, run)?;
        for (step, copy) in steps.iter().zip(copies) {
            let clock = Clock { position: step.positions.start as u32, ..Clock::default() };
            resident.dispatch(&routines[step.routine], clock)?;
            resident.dispatch(&copy, clock)?;
        }
        resident.read(layout.span(layout.extra), value_count)
    };
    groups.each(cases.len(), &loaded[0], run_group, run)
}
