//! What writing a model leaves behind: buffers, and the instructions that fill them.

use std::ops::Range;

use super::op::{Instruction, Op};
use super::view::View;

/// How a parameter starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Init {
    Zero,
    /// Uniform within `1 / sqrt(fan_in)`, as in PyTorch's linear layers.
    FanIn(usize),
    /// Normal, with this standard deviation.
    Normal(f32),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub shape: Vec<usize>,
    pub init: Init,
    /// Where it lies in the flat vector of all parameters.
    pub range: Range<usize>,
}

/// Where a buffer's values live.
#[derive(Clone, Debug)]
pub enum Storage {
    Temporary,
    Constant(Vec<f32>),
    /// From this position on in the flat vector of parameters.
    Parameter(usize),
    /// From this position on in the flat vector of their gradients.
    Gradient(usize),
    /// The number that the host sets for each epoch.
    Control,
    /// The total that the host reads after each epoch.
    Tally,
}

pub struct Buffer {
    pub storage: Storage,
    pub size: usize,
}

#[derive(Default)]
pub struct Recording {
    /// Whether dropout is on.
    pub training: bool,
    pub buffers: Vec<Buffer>,
    pub instructions: Vec<Instruction>,
    pub parameters: Vec<Parameter>,
    pub outputs: Vec<View>,
    /// The name of an operation whose gradient was needed, though it has none.
    pub missing_gradient: Option<String>,
}

impl Recording {
    /// A view of the whole of a new buffer.
    pub fn allocate(&mut self, storage: Storage, shape: &[usize]) -> View {
        assert!(!shape.contains(&0), "empty tensor {shape:?}");
        self.buffers.push(Buffer { storage, size: shape.iter().product() });
        View::dense(self.buffers.len() - 1, shape)
    }

    pub fn constant(&mut self, shape: &[usize], values: Vec<f32>) -> View {
        assert_eq!(values.len(), shape.iter().product::<usize>());
        self.allocate(Storage::Constant(values), shape)
    }

    /// Records `out = op(inputs)`.
    pub fn write(&mut self, op: Op, inputs: &[View], out: View) {
        self.instructions.push(Instruction { op, inputs: inputs.to_vec(), out, accumulate: false });
    }

    /// Records `out += op(inputs)`.
    pub fn accumulate(&mut self, op: Op, inputs: &[View], out: View) {
        self.instructions.push(Instruction { op, inputs: inputs.to_vec(), out, accumulate: true });
    }

    /// Records `op(inputs)` into a new buffer.
    pub fn compute(&mut self, op: Op, inputs: &[View], shape: &[usize]) -> View {
        let out = self.allocate(Storage::Temporary, shape);
        self.write(op, inputs, out);
        out
    }
}

/// The number of values in the flat vector of these parameters.
pub fn weight_count(parameters: &[Parameter]) -> usize {
    parameters.last().map_or(0, |last| last.range.end)
}
