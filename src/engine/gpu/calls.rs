//! Translates a program into dispatches of the kernels in `shaders/`, and uploads what fits share.

use bytemuck::{Pod, Zeroable};

use super::{Gpu, failure};
use crate::base::Result;
use crate::engine::op::{Function, Instruction, Op, Sparse};
use crate::engine::random::dropout_threshold;
use crate::engine::train::Trainer;
use crate::engine::view::{RANK, View};

macro_rules! kernels {
    ($($name:ident $file:literal),*) => {
        #[derive(Clone, Copy)]
        pub enum Kernel { $($name),* }
        pub const KERNELS: &[&str] = &[$(include_str!(concat!("../../../shaders/", $file, ".wgsl"))),*];
    };
}
kernels!(Map "map", Product "product", Rows "rows", Take "take", Spread "spread", Sparse "sparse", Dropout "dropout", Shuffle "shuffle", Update "update");

/// As in `common.wgsl`.
const NONE: u32 = u32::MAX;
const THREADS: usize = 128;
const GROUPS_ACROSS: usize = 32768;
const TILE: usize = 32;
/// A longer sum is better shared among threads, and would pass the limit on turns below.
const LONGEST_TILED_SUM: usize = 32_768;
/// Calls and clocks are bound at multiples of this.
pub const SLOT: usize = 256;
/// lavapipe silently ends a shader's loops after 65,535 turns in all.
const MOST_TURNS: usize = 60_000;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Call {
    offsets: [u32; 4],
    strides: [[u32; 4]; 4],
    sizes: [u32; 4],
    reduced: [u32; 4],
    more: [u32; 4],
    numbers: [f32; 4],
    count: u32,
    arena_length: u32,
    accumulate: u32,
    bias: u32,
    padding: [[u32; 4]; 6],
}

pub struct Dispatch {
    pub kernel: Kernel,
    /// Where its `Call` lies in the plan's buffer.
    pub offset: u32,
    /// Workgroups in x and z.
    pub groups: [u32; 2],
    /// Which of the plan's shared buffers it reads.
    pub shared: usize,
}

/// A fit's arena is the program's, and then its moments, rows, order and targets.
pub struct Plan {
    pub length: usize,
    pub rows: usize,
    pub targets: usize,
    pub calls: wgpu::Buffer,
    pub shared: Vec<wgpu::BindGroup>,
    pub shuffle: Vec<Dispatch>,
    /// Each ends with the optimiser's step.
    pub routines: Vec<Vec<Dispatch>>,
}

fn narrow(values: [usize; 4]) -> [u32; 4] {
    values.map(|value| value as u32)
}

struct Builder<'a> {
    gpu: &'a Gpu,
    length: usize,
    order: usize,
    targets: usize,
    target_width: usize,
    widths: Vec<usize>,
    calls: Vec<Call>,
    dispatches: Vec<Dispatch>,
    shared: Vec<wgpu::BindGroup>,
    /// Each table's pieces: the shared buffer, its first row and its number of rows.
    tables: Vec<Vec<[usize; 3]>>,
    matrices: Vec<(*const Sparse, usize)>,
    longest_loop: usize,
}

impl Plan {
    pub fn new(
        gpu: &Gpu,
        trainer: &Trainer,
        (people, target_width): (usize, usize),
    ) -> Result<Self> {
        let (program, moments) = (&trainer.program, trainer.program.arena);
        let rows = moments + 2 * program.gradients;
        let (order, targets) = (rows + trainer.rows, rows + 2 * trainer.rows);
        let length = (targets + people * target_width).next_multiple_of(64);
        let mut builder = Builder {
            gpu,
            length,
            order,
            targets,
            target_width,
            widths: trainer.tables.iter().map(|table| table.ncols()).collect(),
            calls: Vec::new(),
            dispatches: Vec::new(),
            shared: Vec::new(),
            tables: Vec::new(),
            matrices: Vec::new(),
            longest_loop: 0,
        };
        builder.share(&[0; 4])?;
        for table in trainer.tables {
            let (width, values) = (table.ncols(), table.to_slice().expect("tables are row-major"));
            let height = (gpu.largest_binding() as usize / (4 * width)).max(1);
            let piece = |(number, values): (usize, &[f32])| {
                Ok([
                    builder.share(bytemuck::cast_slice(values))?,
                    number * height,
                    values.len() / width,
                ])
            };
            let pieces =
                values.chunks(height * width).enumerate().map(piece).collect::<Result<_>>()?;
            builder.tables.push(pieces);
        }
        builder.add(
            Kernel::Shuffle,
            Call { offsets: narrow([rows, 0, 0, order]), ..Call::zeroed() },
            trainer.rows,
            0,
        );
        let (shuffle, mut routines, optimiser) =
            (std::mem::take(&mut builder.dispatches), Vec::new(), trainer.optimiser);
        for routine in &program.routines {
            routine
                .instructions
                .iter()
                .try_for_each(|instruction| builder.translate(instruction))?;
            let offsets = narrow([program.gradients, moments, moments + program.gradients, 0]);
            let numbers =
                [optimiser.rate, optimiser.weight_decay, optimiser.momentum.unwrap_or(0.0), 0.0];
            builder.add(
                Kernel::Update,
                Call {
                    offsets,
                    numbers,
                    more: [optimiser.momentum.is_some().into(), 0, 0, 0],
                    ..Call::zeroed()
                },
                program.weights,
                0,
            );
            routines.push(std::mem::take(&mut builder.dispatches));
        }
        if gpu.software && builder.longest_loop > MOST_TURNS {
            return Err(failure("this model's sums are too long for a software adapter"));
        }
        let calls =
            gpu.upload(bytemuck::cast_slice(&builder.calls), wgpu::BufferUsages::STORAGE)?;
        Ok(Self { length, rows, targets, calls, shared: builder.shared, shuffle, routines })
    }
}

impl Builder<'_> {
    fn share(&mut self, bytes: &[u8]) -> Result<usize> {
        let buffer = self.gpu.upload(bytes, wgpu::BufferUsages::STORAGE)?;
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
        self.shared.push(self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.gpu.layouts[1],
            entries,
        }));
        self.gpu.check().map(|()| self.shared.len() - 1)
    }

    /// One thread for each of `count` items.
    fn add(&mut self, kernel: Kernel, call: Call, count: usize, shared: usize) {
        self.add_groups(
            kernel,
            Call { count: count as u32, ..call },
            count.div_ceil(THREADS),
            shared,
        );
    }

    fn add_groups(&mut self, kernel: Kernel, call: Call, groups: usize, shared: usize) {
        let groups =
            [groups.min(GROUPS_ACROSS), groups.div_ceil(GROUPS_ACROSS)].map(|count| count as u32);
        self.dispatches.push(Dispatch {
            kernel,
            offset: (self.calls.len() * SLOT) as u32,
            groups,
            shared,
        });
        self.calls.push(Call { arena_length: self.length as u32, ..call });
    }

    fn translate(&mut self, instruction: &Instruction) -> Result<()> {
        let Instruction { op, inputs, out, accumulate } = instruction;
        let input = |number: usize| inputs.get(number).or(inputs.first()).unwrap_or(out);
        let views = [*input(0), *input(1), *input(2), *out];
        let (offsets, strides) =
            (narrow(views.map(|view| view.offset)), views.map(|view| narrow(view.strides)));
        let call = Call {
            offsets,
            strides,
            sizes: narrow(out.shape),
            accumulate: (*accumulate).into(),
            bias: NONE,
            ..Call::zeroed()
        };
        match op {
            &Op::Map { function, factor, slope } => {
                self.map(function, out, Call { numbers: [factor, slope, 0.0, 0.0], ..call })
            }
            &Op::Product { slope } => {
                let bias = inputs.get(2).map_or(NONE, |bias| bias.offset as u32);
                self.product(&views, Call { numbers: [1.0, slope, 0.0, 0.0], bias, ..call });
            }
            Op::Rows { table } => {
                let width = table.map_or(self.target_width, |table| self.widths[table]);
                let call = Call {
                    offsets: narrow([self.order, self.targets, 0, out.offset]),
                    sizes: narrow([1, 1, 1, width]),
                    ..call
                };
                for [shared, first, rows] in
                    table.map_or(vec![[0; 3]], |table| self.tables[table].clone())
                {
                    self.add(
                        Kernel::Rows,
                        Call { more: narrow([table.is_none().into(), first, rows, 0]), ..call },
                        out.size(),
                        shared,
                    );
                }
            }
            Op::Take => self.add(
                Kernel::Take,
                Call { sizes: narrow([1, inputs[0].shape[2], out.shape[2], out.shape[3]]), ..call },
                out.size(),
                0,
            ),
            Op::Spread => {
                let ([_, count, rows, width], picks) = (out.shape, inputs[0].shape[2]);
                self.longest_loop = self.longest_loop.max(rows + picks);
                self.add(
                    Kernel::Spread,
                    Call { sizes: narrow([1, rows, picks, width]), ..call },
                    count * width,
                    0,
                );
            }
            Op::Sparse(matrix) => {
                let Sparse { starts, columns, values } = &**matrix;
                let address = std::sync::Arc::as_ptr(matrix);
                let known = self
                    .matrices
                    .iter()
                    .find(|(own, _)| *own == address)
                    .map(|(_, shared)| *shared);
                let shared = known.map_or_else(
                    || {
                        self.share(bytemuck::cast_slice(
                            &[starts, columns, bytemuck::cast_slice(values)].concat(),
                        ))
                    },
                    Ok,
                )?;
                self.matrices.push((address, shared));
                self.longest_loop = starts
                    .windows(2)
                    .map(|bounds| (bounds[1] - bounds[0]) as usize)
                    .fold(self.longest_loop, usize::max);
                self.add(
                    Kernel::Sparse,
                    Call {
                        more: narrow([starts.len(), starts.len() + columns.len(), 0, 0]),
                        ..call
                    },
                    out.size(),
                    shared,
                );
            }
            &Op::Dropout { stream, rate } => {
                let call = Call {
                    more: [stream, dropout_threshold(rate), 0, 0],
                    numbers: [1.0 / (1.0 - rate); 4],
                    ..call
                };
                self.add(Kernel::Dropout, call, out.size(), 0);
            }
        }
        Ok(())
    }

    fn map(&mut self, function: Function, out: &View, call: Call) {
        let kept = std::array::from_fn(|axis| if out.repeats(axis) { 1 } else { out.shape[axis] });
        let reduced: [usize; RANK] = std::array::from_fn(|axis| out.shape[axis] / kept[axis]);
        let (outputs, terms) = (out.distinct(), out.size() / out.distinct());
        let team = (terms / 16).max(1).next_power_of_two().min(THREADS);
        let only = (0..RANK).find(|&axis| reduced[axis] == terms).map_or(NONE, |axis| axis as u32);
        self.longest_loop = self.longest_loop.max(terms / team);
        let call = Call {
            sizes: narrow(kept),
            reduced: narrow(reduced),
            more: [function as u32, team as u32, only, 0],
            count: outputs as u32,
            ..call
        };
        self.add_groups(Kernel::Map, call, outputs.div_ceil(THREADS / team), 0);
    }

    fn product(&mut self, [a, b, _, out]: &[View; 4], call: Call) {
        let ([_, count, m, n], k) = (out.shape, a.shape[3]);
        if m.min(n) >= TILE / 3 && (4..=LONGEST_TILED_SUM).contains(&k) {
            return self.add_groups(
                Kernel::Product,
                Call { reduced: narrow([1, 1, 1, k]), ..call },
                count * m.div_ceil(TILE) * n.div_ceil(TILE),
                0,
            );
        }
        // A tile would be mostly empty: sum products over the axes (batch, m, n, k) instead.
        let ([_, a_batch, a_row, a_k], [_, b_batch, b_k, b_column], [_, batch, row, column]) =
            (a.strides, b.strides, out.strides);
        let strides = [
            [a_batch, a_row, 0, a_k],
            [b_batch, 0, b_column, b_k],
            [0; 4],
            [batch, row, column, 0],
        ];
        self.map(
            Function::Mul,
            &View { shape: [count, m, n, k], strides: strides[3], ..*out },
            Call { strides: strides.map(narrow), ..call },
        );
    }
}
