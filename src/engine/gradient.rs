//! Reverse-mode differentiation, which appends ordinary instructions to the graph.
//!
//! A buffer's gradient is a buffer of the same size, and a view's gradient the same view of it.
//! So views need no rules of their own, and a broadcast turns into a sum.

use super::graph::{Graph, Recording, Storage};
use super::op::{Function, Instruction, Op};
use super::tensor::Tensor;
use super::view::View;

impl Graph {
    /// Fills the flat gradient vector with the derivatives of `loss`.
    pub(super) fn differentiate(&self, loss: Tensor) {
        let recording = &mut *self.recording.borrow_mut();
        let is_parameter =
            |(storage, _): &(Storage, usize)| matches!(storage, Storage::Parameter(_));
        let sources: Vec<_> = recording.buffers.iter().map(is_parameter).collect();
        Backward::run(recording, loss.view, sources);
    }

    /// The derivatives of one number with respect to a tensor that came from a table.
    pub fn gradient<'g>(&'g self, of: Tensor<'g>, inputs: &[Tensor<'g>]) -> Vec<Tensor<'g>> {
        let recording = &mut *self.recording.borrow_mut();
        let mut sources = vec![false; recording.buffers.len()];
        inputs.iter().for_each(|input| sources[input.view.buffer] = true);
        let found = Backward::run(recording, of.view, sources);
        let mirror = |view: View| View { buffer: found[view.buffer].expect("a source"), ..view };
        inputs.iter().map(|input| Tensor { graph: self, view: mirror(input.view) }).collect()
    }
}

struct Backward<'r> {
    recording: &'r mut Recording,
    /// Whether each buffer depends on a source.
    live: Vec<bool>,
    gradients: Vec<Option<usize>>,
}

impl<'r> Backward<'r> {
    fn run(recording: &'r mut Recording, of: View, sources: Vec<bool>) -> Vec<Option<usize>> {
        let forward = recording.instructions.clone();
        let mut pass =
            Self { recording, live: sources.clone(), gradients: vec![None; sources.len()] };
        for instruction in &forward {
            let flat = matches!(
                instruction.op,
                Op::Map { function: Function::Max | Function::Greater, .. }
            );
            if !flat && instruction.inputs.iter().any(|input| pass.is_live(input)) {
                pass.live[instruction.out.buffer] = true;
            }
        }
        pass.add(of, Op::map(Function::One, 1.0), &[]);
        for instruction in forward.iter().rev() {
            if let Some(buffer) = pass.gradients[instruction.out.buffer] {
                pass.reverse(instruction, View { buffer, ..instruction.out });
            }
        }
        for source in (0..sources.len()).filter(|&buffer| sources[buffer]) {
            if pass.gradients[source].is_none() {
                pass.allocate(source, true);
            }
        }
        pass.gradients
    }

    fn is_live(&self, view: &View) -> bool {
        !view.detached && self.live[view.buffer]
    }

    fn allocate(&mut self, buffer: usize, zeroed: bool) -> usize {
        let (storage, size) = match self.recording.buffers[buffer] {
            (Storage::Parameter(start), size) => (Storage::Gradient(start), size),
            (_, size) => (Storage::Temporary, size),
        };
        let whole = self.recording.allocate(storage, &[size]);
        if zeroed {
            self.recording.instructions.push(Instruction::zero(whole));
        }
        *self.gradients[buffer].insert(whole.buffer)
    }

    /// Adds `op(inputs)` to the gradient of `target`. A first write of all of it overwrites.
    fn add(&mut self, target: View, op: Op, inputs: &[View]) {
        if !self.is_live(&target) {
            return;
        }
        let existing = self.gradients[target.buffer];
        let partial = target.distinct() < self.recording.buffers[target.buffer].1;
        let buffer = existing.unwrap_or_else(|| self.allocate(target.buffer, partial));
        let (out, accumulate) = (View { buffer, ..target }, existing.is_some() || partial);
        self.recording.instructions.push(Instruction {
            op,
            inputs: inputs.into(),
            out,
            accumulate,
        });
    }

    fn write(&mut self, op: Op, inputs: &[View], out: View) {
        self.recording.instructions.push(Instruction {
            op,
            inputs: inputs.into(),
            out,
            accumulate: false,
        });
    }

    /// `upstream` is the gradient of the instruction's output.
    fn reverse(&mut self, instruction: &Instruction, upstream: View) {
        let Instruction { inputs, out, .. } = instruction;
        match instruction.op {
            Op::Map { function, factor, slope } => {
                self.reverse_map(function, factor, slope, instruction, upstream);
            }
            Op::Product { slope } => {
                if slope != 1.0 {
                    self.write(Op::gate(slope), &[upstream, *out], upstream);
                }
                let product = || Op::Product { slope: 1.0 };
                self.add(inputs[0], product(), &[upstream, inputs[1].transposed()]);
                self.add(inputs[1], product(), &[inputs[0].transposed(), upstream]);
                if let Some(&bias) = inputs.get(2) {
                    let rows = out.size() / bias.size();
                    let one = self.recording.allocate(Storage::Constant(vec![1.0]), &[1]);
                    let flat = upstream.reshaped(&[rows, bias.size()]).expect("products are dense");
                    self.add(bias, product(), &[one.broadcast([1, 1, 1, rows]), flat]);
                }
            }
            Op::Take => self.add(inputs[0], Op::Spread, &[upstream, inputs[1]]),
            Op::Rows { .. } | Op::Dropout { .. } | Op::Sparse(_) | Op::Spread => {}
        }
    }

    fn reverse_map(
        &mut self,
        function: Function,
        factor: f32,
        slope: f32,
        of: &Instruction,
        dy: View,
    ) {
        use Function::*;
        let (y, a, b) = (of.out, of.inputs[0], *of.inputs.last().unwrap_or(&of.out));
        match function {
            Copy => self.add(a, Op::map(Copy, factor), &[dy]),
            Add | Sub => {
                self.add(a, Op::map(Copy, 1.0), &[dy]);
                self.add(b, Op::map(Copy, if function == Add { 1.0 } else { -1.0 }), &[dy]);
            }
            Mul => {
                self.add(a, Op::map(Mul, factor), &[dy, b]);
                self.add(b, Op::map(Mul, factor), &[dy, a]);
            }
            Div => {
                self.add(a, Op::map(Div, 1.0), &[dy, b]);
                self.add(b, Op::map(MulDiv, -1.0), &[dy, y, b]);
            }
            // The shift is always a constant or a maximum.
            Exp => self.add(a, Op::map(Mul, 1.0), &[dy, y]),
            Log => self.add(a, Op::map(Div, 1.0), &[dy, a]),
            Sqrt => self.add(a, Op::map(Div, 0.5), &[dy, y]),
            Sigmoid => self.add(a, Op::map(SigmoidSlope, 1.0), &[dy, y]),
            Tanh => self.add(a, Op::map(TanhSlope, 1.0), &[dy, y]),
            Softplus => {
                let sigmoid = self.recording.allocate(Storage::Temporary, &y.shape);
                self.write(Op::map(Sigmoid, 1.0), &[a], sigmoid);
                self.add(a, Op::map(Mul, 1.0), &[dy, sigmoid]);
            }
            Gate | Mask => self.add(a, Op::gate(slope), &[dy, b]),
            One | Max | Greater | MulDiv | SigmoidSlope | TanhSlope => {
                unreachable!("{function:?} is never differentiated")
            }
        }
    }
}
