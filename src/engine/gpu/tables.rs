//! Uploads what all fits share, tables and sparse matrices, into as few buffers as can be bound.

use std::sync::Arc;

use bytemuck::cast_slice;

use super::adapter::{Gpu, bytes};
use crate::base::Result;
use crate::engine::op::{Op, Sparse};
use crate::engine::program::Program;
use crate::engine::training::Table;

/// A position in one of the buffers.
#[derive(Clone, Copy)]
pub struct Address {
    pub buffer: usize,
    pub offset: usize,
}

/// As many rows of a table as one binding can hold.
#[derive(Clone, Copy)]
pub struct Piece {
    pub address: Address,
    pub first_row: usize,
    pub row_count: usize,
    pub width: usize,
}

pub struct SharedTables {
    /// One for each buffer.
    pub bindings: Vec<wgpu::BindGroup>,
    /// The pieces of each table.
    pub pieces: Vec<Vec<Piece>>,
    /// Each as its rows' starts, its columns and its values.
    matrices: Vec<(Arc<Sparse>, Address)>,
}

/// What each buffer is to hold.
struct Packer<'a> {
    capacity: usize,
    buffers: Vec<Vec<&'a [u32]>>,
}

impl<'a> Packer<'a> {
    /// The parts stay together.
    fn add(&mut self, parts: &[&'a [u32]]) -> Address {
        let last = self.buffers.len() - 1;
        if length(&self.buffers[last]) + length(parts) > self.capacity {
            self.buffers.push(Vec::new());
        }
        let buffer = self.buffers.len() - 1;
        let offset = length(&self.buffers[buffer]);
        self.buffers[buffer].extend(parts);
        Address { buffer, offset }
    }

    fn add_table(&mut self, table: &'a Table) -> Vec<Piece> {
        let width = table.ncols();
        let values = table.to_slice().expect("tables are row-major");
        let height = (self.capacity / width).max(1);
        let piece = |(number, values): (usize, &'a [f32])| Piece {
            address: self.add(&[cast_slice(values)]),
            first_row: number * height,
            row_count: values.len() / width,
            width,
        };
        values.chunks(height * width).enumerate().map(piece).collect()
    }
}

fn length(parts: &[&[u32]]) -> usize {
    parts.iter().map(|part| part.len()).sum()
}

impl SharedTables {
    pub fn upload(gpu: &Gpu, program: &Program, tables: &[Table]) -> Result<Self> {
        let mut packer = Packer { capacity: gpu.largest_binding, buffers: vec![Vec::new()] };
        let pieces = tables.iter().map(|table| packer.add_table(table)).collect();
        let mut shared = Self { bindings: Vec::new(), pieces, matrices: Vec::new() };
        for instruction in program.routines.iter().flat_map(|routine| &routine.instructions) {
            if let Op::Sparse(matrix) = &instruction.op
                && shared.matrix(matrix).is_none()
            {
                let parts = [&matrix.starts, &matrix.columns, cast_slice(&matrix.values)];
                shared.matrices.push((Arc::clone(matrix), packer.add(&parts)));
            }
        }
        for parts in packer.buffers {
            let buffer = gpu.buffer(bytes(length(&parts)), wgpu::BufferUsages::STORAGE)?;
            let mut offset = 0;
            for part in parts {
                gpu.queue.write_buffer(&buffer, bytes(offset), cast_slice(part));
                offset += part.len();
            }
            shared.bindings.push(gpu.bind(&gpu.kernel.tables_layout, [buffer.as_entire_binding()]));
        }
        gpu.check()?;
        Ok(shared)
    }

    pub fn matrix(&self, matrix: &Arc<Sparse>) -> Option<Address> {
        let found = self.matrices.iter().find(|(known, _)| Arc::ptr_eq(known, matrix));
        found.map(|&(_, address)| address)
    }
}
