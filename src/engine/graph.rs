//! The static graph in which a model is written once, for every back end.

use std::cell::RefCell;

use super::op::{Instruction, Op};
use super::tensor::Tensor;
use super::view::View;

/// How a parameter starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Init {
    Zero,
    /// Uniform within `1 / sqrt(fan_in)`, as in PyTorch's linear layers.
    FanIn(usize),
    Normal(f32),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub shape: Vec<usize>,
    pub init: Init,
    /// Where it lies in the flat vector of all parameters.
    pub range: std::ops::Range<usize>,
}

/// Where a buffer's values live.
#[derive(Clone, Debug)]
pub(super) enum Storage {
    Temporary,
    Constant(Vec<f32>),
    Parameter(usize),
    Gradient(usize),
    Control,
    Tally,
}

#[derive(Default)]
pub(super) struct Recording {
    pub buffers: Vec<(Storage, usize)>,
    pub instructions: Vec<Instruction>,
    pub parameters: Vec<Parameter>,
    pub outputs: Vec<View>,
}

impl Recording {
    pub fn allocate(&mut self, storage: Storage, shape: &[usize]) -> View {
        assert!(!shape.contains(&0), "empty tensor {shape:?}");
        self.buffers.push((storage, shape.iter().product()));
        View::dense(self.buffers.len() - 1, shape)
    }
}

/// Records the operations on one batch.
pub struct Graph {
    pub(super) recording: RefCell<Recording>,
    pub batch: usize,
    /// Whether dropout is on.
    pub training: bool,
}

impl Graph {
    pub(super) fn new(batch: usize, training: bool) -> Self {
        Self { recording: RefCell::default(), batch, training }
    }

    pub(super) fn allocate(&self, storage: Storage, shape: &[usize]) -> Tensor<'_> {
        Tensor { graph: self, view: self.recording.borrow_mut().allocate(storage, shape) }
    }

    pub(super) fn write(&self, op: Op, inputs: &[View], out: View) {
        let instruction = Instruction { op, inputs: inputs.to_vec(), out, accumulate: false };
        self.recording.borrow_mut().instructions.push(instruction);
    }

    pub(super) fn compute(&self, op: Op, inputs: &[View], shape: &[usize]) -> Tensor<'_> {
        let out = self.allocate(Storage::Temporary, shape);
        self.write(op, inputs, out.view);
        out
    }

    /// Declares a parameter. Every graph of a model declares the same ones in the same order.
    pub fn parameter(&self, name: &str, shape: &[usize], init: Init) -> Tensor<'_> {
        let start = self.recording.borrow().parameters.last().map_or(0, |last| last.range.end);
        let range = start..start + shape.iter().product::<usize>();
        let parameter = Parameter { name: name.into(), shape: shape.into(), init, range };
        self.recording.borrow_mut().parameters.push(parameter);
        self.allocate(Storage::Parameter(start), shape)
    }

    /// The matrix `name.weight`, stored as inputs x outputs.
    pub fn weight(&self, name: &str, inputs: usize, outputs: usize) -> Tensor<'_> {
        self.parameter(&format!("{name}.weight"), &[inputs, outputs], Init::FanIn(inputs))
    }

    /// The matrix `name.weight` and the row `name.bias`.
    pub fn layer(&self, name: &str, inputs: usize, outputs: usize) -> (Tensor<'_>, Tensor<'_>) {
        let weight = self.weight(name, inputs, outputs);
        (weight, self.parameter(&format!("{name}.bias"), &[outputs], Init::FanIn(inputs)))
    }

    pub fn constant(&self, shape: &[usize], values: impl IntoIterator<Item = f32>) -> Tensor<'_> {
        let values: Vec<f32> = values.into_iter().collect();
        assert_eq!(values.len(), shape.iter().product::<usize>());
        self.allocate(Storage::Constant(values), shape)
    }

    pub fn scalar(&self, value: f32) -> Tensor<'_> {
        self.constant(&[1], [value])
    }

    /// The batch's rows of a table, each row in the given shape.
    pub fn rows(&self, table: usize, shape: &[usize]) -> Tensor<'_> {
        self.compute(Op::Rows { table: Some(table) }, &[], &[&[self.batch], shape].concat())
    }

    /// The batch's rows of the fit's own targets.
    pub fn targets(&self, width: usize) -> Tensor<'_> {
        self.compute(Op::Rows { table: None }, &[], &[self.batch, width])
    }

    /// A number that the host sets for each fit and epoch.
    pub fn control(&self) -> Tensor<'_> {
        self.allocate(Storage::Control, &[1])
    }

    /// Adds a number to the total that the host reads after each epoch.
    pub fn tally(&self, value: Tensor) {
        let out = self.allocate(Storage::Tally, &[1]).view;
        let op = Op::map(super::op::Function::Copy, 1.0);
        let instruction = Instruction { op, inputs: vec![value.view], out, accumulate: true };
        self.recording.borrow_mut().instructions.push(instruction);
    }

    /// Marks a tensor, whose first axis is the batch, as one that the host reads.
    pub fn output(&self, tensor: Tensor) {
        let view = tensor.dense().view;
        self.recording.borrow_mut().outputs.push(view);
    }
}
