//! Where the values of a group of fits lie in its one buffer. Positions count values, not bytes.
//!
//! Each kind of value has a region, in which the fits follow one another. So the host writes or
//! reads one kind for all fits in one copy.

use std::ops::Range;

use ndarray::Array2;

use crate::base::Key;
use crate::engine::program::Program;

/// Regions start on a multiple of 256 bytes.
const ALIGNMENT: usize = 64;

/// The same value, or values, of every fit.
#[derive(Clone, Copy)]
pub struct Place {
    pub offset: usize,
    /// 0 if all fits share it.
    pub fit_stride: usize,
}

impl Place {
    pub fn of_fit(self, fit: usize) -> usize {
        self.offset + fit * self.fit_stride
    }

    pub fn plus(self, offset: usize) -> Self {
        Self { offset: self.offset + offset, ..self }
    }
}

/// What one fit starts from. All fits of a group have the same shapes.
pub struct Contents<'a> {
    pub key: Key,
    pub weights: &'a [f32],
    pub control: f32,
    pub rows: &'a [u32],
    pub targets: &'a Array2<f32>,
    pub own_tables: &'a [Array2<f32>],
}

/// Neighbours that have the same own tables, such as an ensemble's members, load them once.
pub fn sharers<'a, 'c>(fits: &'a [Contents<'c>]) -> impl Iterator<Item = &'a [Contents<'c>]> {
    fits.chunk_by(|first, second| std::ptr::eq(first.own_tables, second.own_tables))
}

pub fn value_count(tables: &[Array2<f32>]) -> usize {
    tables.iter().map(Array2::len).sum()
}

pub struct Layout<'a> {
    pub program: &'a Program,
    pub fit_count: usize,
    pub weights: Place,
    pub controls: Place,
    pub rows: Place,
    pub targets: Place,
    pub constants: Place,
    pub own_tables: Place,
    /// The host fills the regions before this position. The others start as zeros.
    pub loaded_length: usize,
    pub tallies: Place,
    /// The rows in this epoch's order.
    pub order: Place,
    pub gradients: Place,
    /// Beside the program's arena: the optimiser's moments, or room for outputs.
    pub extra: Place,
    temporaries: Place,
    pub length: usize,
}

/// Hands out regions one after another.
struct Regions {
    fit_count: usize,
    length: usize,
}

impl Regions {
    fn for_all(&mut self, size: usize) -> Place {
        let offset = self.length;
        self.length = (offset + size).next_multiple_of(ALIGNMENT);
        Place { offset, fit_stride: 0 }
    }

    fn for_each(&mut self, size: usize) -> Place {
        Place { fit_stride: size, ..self.for_all(size * self.fit_count) }
    }
}

impl<'a> Layout<'a> {
    pub fn new(program: &'a Program, fits: &[Contents], extra_values: usize) -> Self {
        let mut regions = Regions { fit_count: fits.len(), length: 0 };
        let own_values = sharers(fits).map(|alike| value_count(alike[0].own_tables)).sum();
        Self {
            program,
            fit_count: fits.len(),
            weights: regions.for_each(program.padded_weight_count),
            controls: regions.for_each(1),
            rows: regions.for_each(fits[0].rows.len()),
            targets: regions.for_each(fits[0].targets.len()),
            constants: regions.for_all(program.constants.len()),
            own_tables: regions.for_all(own_values),
            loaded_length: regions.length,
            tallies: regions.for_each(1),
            order: regions.for_each(fits[0].rows.len()),
            gradients: regions.for_each(program.padded_weight_count),
            extra: regions.for_each(extra_values),
            temporaries: regions.for_each(
                (program.arena_length - program.temporaries_start).next_multiple_of(ALIGNMENT),
            ),
            length: regions.length,
        }
    }

    /// From a position in the program's arena.
    pub fn locate(&self, position: usize) -> Place {
        let program = self.program;
        let regions = [
            (program.temporaries_start, self.temporaries),
            (program.constants_start, self.constants),
            (program.tally_position, self.tallies),
            (program.control_position, self.controls),
            (program.padded_weight_count, self.gradients),
            (0, self.weights),
        ];
        let holder = regions.into_iter().find(|&(start, _)| start <= position);
        let (start, region) = holder.expect("the weights start at 0");
        region.plus(position - start)
    }

    /// All fits' values in a region.
    pub fn span(&self, region: Place) -> Range<usize> {
        region.offset..region.of_fit(self.fit_count)
    }
}
