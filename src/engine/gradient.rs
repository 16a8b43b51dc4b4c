//! Reverse-mode differentiation, which appends ordinary instructions to the recording.
//!
//! A buffer's gradient is a buffer of the same size, and a view's gradient the same view of it.
//! So views need no rules of their own, and a broadcast turns into a sum.
//!
//! The sources are the buffers that derivatives are taken with respect to: parameters or inputs.
//!
//! Where a gradient reaches an operation without a rule, the recording's `missing_gradient` is set.
//! `tests/gradients.rs` checks every rule against finite differences.

use super::op::{Function, Instruction, NO_ACTIVATION, Op};
use super::recording::{Buffer, Recording, Storage};
use super::view::View;

/// Fills the flat gradient vector with the derivatives of `loss`.
pub fn for_parameters(recording: &mut Recording, loss: View) {
    let is_parameter = |buffer: &Buffer| matches!(buffer.storage, Storage::Parameter(_));
    let is_source: Vec<bool> = recording.buffers.iter().map(is_parameter).collect();
    Backward::run(recording, loss, &is_source);
}

/// The derivatives of one number with respect to each input.
pub fn for_inputs(recording: &mut Recording, number: View, inputs: &[View]) -> Vec<View> {
    let mut is_source = vec![false; recording.buffers.len()];
    for input in inputs {
        is_source[input.buffer] = true;
    }
    let gradients = Backward::run(recording, number, &is_source);
    let gradient = |input: &View| {
        let buffer = gradients[input.buffer].expect("every source has a gradient");
        View { buffer, ..*input }
    };
    inputs.iter().map(gradient).collect()
}

struct Backward<'r> {
    recording: &'r mut Recording,
    /// Whether each buffer depends on a source.
    live: Vec<bool>,
    /// The buffer that holds each buffer's gradient, once something has been added to it.
    gradients: Vec<Option<usize>>,
}

impl<'r> Backward<'r> {
    /// Differentiates `number` with respect to the source buffers, and returns `gradients`.
    fn run(recording: &'r mut Recording, number: View, is_source: &[bool]) -> Vec<Option<usize>> {
        let forward = recording.instructions.clone();
        let gradients = vec![None; is_source.len()];
        let mut pass = Self { recording, live: is_source.to_vec(), gradients };
        for instruction in &forward {
            if pass.needs_rule(instruction) {
                pass.live[instruction.out.buffer] = true;
            }
        }
        // The number's derivative with respect to itself is 1.
        pass.add(number, Op::map(Function::One, 1.0), &[]);
        for instruction in forward.iter().rev() {
            if let Some(buffer) = pass.gradients[instruction.out.buffer]
                && pass.needs_rule(instruction)
            {
                pass.reverse(instruction, View { buffer, ..instruction.out });
            }
        }
        // A source that the number does not depend on has a gradient of zero.
        for source in (0..is_source.len()).filter(|&buffer| is_source[buffer]) {
            if pass.gradients[source].is_none() {
                pass.allocate_zeros(source);
            }
        }
        pass.gradients
    }

    fn is_live(&self, view: &View) -> bool {
        !view.detached && self.live[view.buffer]
    }

    /// Whether a gradient of the instruction's output has to be passed on to an input.
    fn needs_rule(&self, instruction: &Instruction) -> bool {
        match instruction.op {
            // Constant on purpose: a comparison, and so `above` and `top`, is flat between jumps.
            Op::Map { function: Function::Greater, .. } => false,
            _ => instruction.inputs.iter().any(|input| self.is_live(input)),
        }
    }

    /// Makes the buffer that holds a buffer's gradient.
    fn allocate(&mut self, buffer: usize) -> View {
        let size = self.recording.buffers[buffer].size;
        let storage = match self.recording.buffers[buffer].storage {
            Storage::Parameter(start) => Storage::Gradient(start),
            _ => Storage::Temporary,
        };
        let whole = self.recording.allocate(storage, &[size]);
        self.gradients[buffer] = Some(whole.buffer);
        whole
    }

    fn allocate_zeros(&mut self, buffer: usize) -> View {
        let whole = self.allocate(buffer);
        self.recording.instructions.push(Instruction::zero(whole));
        whole
    }

    /// Adds `op(inputs)` to the gradient of `target`. A first write of all of it overwrites.
    fn add(&mut self, target: View, op: Op, inputs: &[View]) {
        if !self.is_live(&target) {
            return;
        }
        let existing = self.gradients[target.buffer];
        let partial = target.distinct_count() < self.recording.buffers[target.buffer].size;
        let buffer = match existing {
            Some(buffer) => buffer,
            None if partial => self.allocate_zeros(target.buffer).buffer,
            None => self.allocate(target.buffer).buffer,
        };
        let out = View { buffer, ..target };
        if existing.is_some() || partial {
            self.recording.accumulate(op, inputs, out);
        } else {
            self.recording.write(op, inputs, out);
        }
    }

    /// Passes `dy`, the gradient of the instruction's output, on to its inputs.
    fn reverse(&mut self, instruction: &Instruction, dy: View) {
        let inputs = &instruction.inputs;
        match instruction.op {
            Op::Map { function, factor, slope } => {
                self.reverse_map(function, factor, slope, instruction, dy);
            }
            Op::Product { slope } => self.reverse_product(slope, instruction, dy),
            Op::Take => self.add(inputs[0], Op::Spread, &[dy, inputs[1]]),
            Op::Sparse(_) => self.note_missing("Sparse".into()),
            Op::Spread => self.note_missing("Spread".into()),
            Op::Rows { .. } | Op::Dropout { .. } => unreachable!("these have no inputs"),
        }
    }

    fn note_missing(&mut self, operation: String) {
        self.recording.missing_gradient.get_or_insert(operation);
    }

    /// For `y = a x b + bias`: `da = dy x b'`, `db = a' x dy`, and `dbias` sums the rows of `dy`.
    fn reverse_product(&mut self, slope: f32, instruction: &Instruction, dy: View) {
        const PRODUCT: Op = Op::Product { slope: NO_ACTIVATION };
        let y = instruction.out;
        let a = instruction.inputs[0];
        let b = instruction.inputs[1];
        if slope != NO_ACTIVATION {
            // The output has the sign of the sum, as long as the slope is not negative.
            self.recording.write(Op::gate(slope), &[dy, y], dy);
        }
        self.add(a, PRODUCT, &[dy, b.transposed()]);
        self.add(b, PRODUCT, &[a.transposed(), dy]);
        if let Some(&bias) = instruction.inputs.get(2) {
            let row_count = y.size() / bias.size();
            let ones = self.recording.constant(&[1], vec![1.0]).broadcast([1, 1, 1, row_count]);
            let stacked = dy.reshaped(&[row_count, bias.size()]).expect("products are dense");
            self.add(bias, PRODUCT, &[ones, stacked]);
        }
    }

    /// For `y = factor * function(a, b)`.
    fn reverse_map(
        &mut self,
        function: Function,
        factor: f32,
        slope: f32,
        instruction: &Instruction,
        dy: View,
    ) {
        use Function::*;
        let y = instruction.out;
        let a = instruction.inputs[0];
        let b = *instruction.inputs.get(1).unwrap_or(&a);
        match function {
            Copy => self.add(a, Op::map(Copy, factor), &[dy]),
            Mul => {
                self.add(a, Op::map(Mul, factor), &[dy, b]);
                self.add(b, Op::map(Mul, factor), &[dy, a]);
            }
            // The rules below hold for a factor of 1 only.
            _ if factor != 1.0 => self.note_missing(format!("{function:?} times {factor}")),
            Add | Sub => {
                self.add(a, Op::map(Copy, 1.0), &[dy]);
                self.add(b, Op::map(Copy, if function == Add { 1.0 } else { -1.0 }), &[dy]);
            }
            Div => {
                self.add(a, Op::map(Div, 1.0), &[dy, b]);
                self.add(b, Op::map(MulDiv, -1.0), &[dy, y, b]);
            }
            Exp => {
                self.add(a, Op::map(Mul, 1.0), &[dy, y]);
                self.add(b, Op::map(Mul, -1.0), &[dy, y]);
            }
            Log => self.add(a, Op::map(Div, 1.0), &[dy, a]),
            Sqrt => self.add(a, Op::map(Div, 0.5), &[dy, y]),
            Sigmoid => self.add(a, Op::map(SigmoidSlope, 1.0), &[dy, y]),
            Tanh => self.add(a, Op::map(TanhSlope, 1.0), &[dy, y]),
            Softplus => {
                let sigmoid = self.recording.compute(Op::map(Sigmoid, 1.0), &[a], &y.shape);
                self.add(a, Op::map(Mul, 1.0), &[dy, sigmoid]);
            }
            // Only the sign of `b` counts, so it gets no gradient. A mask's slope is 0.
            Gate | Mask => self.add(a, Op::gate(slope), &[dy, b]),
            Max | MulDiv | SigmoidSlope | TanhSlope => self.note_missing(format!("{function:?}")),
            One | Greater => unreachable!("{function:?} is constant"),
        }
    }
}
