//! The static graph in which a model is written once, for every back end.
//!
//! The host is the code that runs the graph. A table has one row a person. Targets are each fit's
//! own, where a fit is one training of the model, and so may the first tables be.

use std::cell::RefCell;

use super::gradient;
use super::op::{Function, Op};
use super::recording::{Init, Parameter, Recording, Storage, weight_count};
use super::tensor::{Layer, Tensor};
use super::view::View;
use crate::base::{Error, Kind, Result};

/// Records the operations on one batch.
pub struct Graph {
    recording: RefCell<Recording>,
    /// The number of rows in the batch.
    pub batch: usize,
}

impl Graph {
    /// A graph with dropout.
    pub(super) fn for_training(batch: usize) -> Self {
        Self {
            recording: RefCell::new(Recording { training: true, ..Recording::default() }),
            batch,
        }
    }

    /// A graph without dropout.
    pub(super) fn for_inference(batch: usize) -> Self {
        Self { recording: RefCell::default(), batch }
    }

    /// Fails if a gradient was needed through an operation that has none.
    pub(super) fn finish(self) -> Result<Recording> {
        let recording = self.recording.into_inner();
        if let Some(operation) = &recording.missing_gradient {
            let message = format!(
                "The model needs a gradient through {operation}, which has none. \
                 Detach its result, or give it a rule in engine/gradient.rs."
            );
            return Err(Error::new(Kind::Internal, message));
        }
        Ok(recording)
    }

    fn tensor(&self, view: View) -> Tensor<'_> {
        Tensor { recording: &self.recording, view }
    }

    fn allocate(&self, storage: Storage, shape: &[usize]) -> Tensor<'_> {
        self.tensor(self.recording.borrow_mut().allocate(storage, shape))
    }

    /// Declares a parameter. Every graph of a model declares the same ones in the same order.
    pub fn parameter(&self, name: &str, shape: &[usize], init: Init) -> Tensor<'_> {
        let start = weight_count(&self.recording.borrow().parameters);
        let range = start..start + shape.iter().product::<usize>();
        let parameter = Parameter { name: name.into(), shape: shape.into(), init, range };
        self.recording.borrow_mut().parameters.push(parameter);
        self.allocate(Storage::Parameter(start), shape)
    }

    /// The matrix `name.weight`, stored as inputs x outputs.
    pub fn weight(&self, name: &str, input_count: usize, output_count: usize) -> Tensor<'_> {
        self.parameter(
            &format!("{name}.weight"),
            &[input_count, output_count],
            Init::FanIn(input_count),
        )
    }

    /// The matrix `name.weight` and the row `name.bias`.
    pub fn layer(&self, name: &str, input_count: usize, output_count: usize) -> Layer<'_> {
        let weight = self.weight(name, input_count, output_count);
        let bias =
            self.parameter(&format!("{name}.bias"), &[output_count], Init::FanIn(input_count));
        Layer { weight, bias }
    }

    /// The values come in row-major order.
    pub fn constant(&self, shape: &[usize], values: impl IntoIterator<Item = f32>) -> Tensor<'_> {
        let values = values.into_iter().collect();
        self.tensor(self.recording.borrow_mut().constant(shape, values))
    }

    pub fn scalar(&self, value: f32) -> Tensor<'_> {
        self.constant(&[1], [value])
    }

    /// The batch's rows of a table, each row in the given shape.
    pub fn rows(&self, table: usize, shape: &[usize]) -> Tensor<'_> {
        self.batch_rows(Some(table), shape)
    }

    /// The batch's rows of the fit's own targets.
    pub fn targets(&self, width: usize) -> Tensor<'_> {
        self.batch_rows(None, &[width])
    }

    fn batch_rows(&self, table: Option<usize>, row_shape: &[usize]) -> Tensor<'_> {
        let shape = [&[self.batch], row_shape].concat();
        self.tensor(self.recording.borrow_mut().compute(Op::Rows { table }, &[], &shape))
    }

    /// A number that the host sets for each fit and epoch, such as how many elements to keep.
    pub fn control(&self) -> Tensor<'_> {
        self.allocate(Storage::Control, &[1])
    }

    /// Adds a number to the total that the host reads after each epoch.
    pub fn tally(&self, value: Tensor) {
        let total = self.allocate(Storage::Tally, &[1]).view;
        self.recording.borrow_mut().accumulate(Op::map(Function::Copy, 1.0), &[value.view], total);
    }

    /// Marks a tensor, whose first axis is the batch, as one that the host reads.
    pub fn output(&self, tensor: Tensor) {
        let view = tensor.dense().view;
        self.recording.borrow_mut().outputs.push(view);
    }

    /// Fills the flat gradient vector with the derivatives of `loss`.
    pub(super) fn differentiate(&self, loss: Tensor) {
        gradient::for_parameters(&mut self.recording.borrow_mut(), loss.view);
    }

    /// The derivatives of one number with respect to tensors that came from a table.
    /// If an operation on the way has no gradient, planning the graph fails.
    pub fn gradient<'g>(&'g self, number: Tensor<'g>, inputs: &[Tensor<'g>]) -> Vec<Tensor<'g>> {
        let inputs: Vec<View> = inputs.iter().map(|input| input.view).collect();
        let gradients =
            gradient::for_inputs(&mut self.recording.borrow_mut(), number.view, &inputs);
        gradients.into_iter().map(|view| self.tensor(view)).collect()
    }
}
