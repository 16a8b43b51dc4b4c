//! The operations that a back end supplies. Gradients are written in the same few.

use std::ops::Range;
use std::sync::Arc;

use super::view::View;

/// Stands for minus infinity in a softmax, without its NaNs.
pub const MASKED: f32 = -1e30;

/// The slope with which a product leaves values below zero as they are.
pub const NO_ACTIVATION: f32 = 1.0;

/// A function of up to three elements `a`, `b` and `c`, and a fixed `slope`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Function {
    One,
    Copy,
    /// `a`, reduced by maximum where others are summed.
    Max,
    Add,
    Sub,
    Mul,
    Div,
    /// `a * b / c`
    MulDiv,
    /// `exp(a - b)`
    Exp,
    Log,
    Sqrt,
    Sigmoid,
    Tanh,
    /// `log(1 + exp(a))`
    Softplus,
    /// `a` where `b > 0`, else `slope * a`.
    Gate,
    /// `a` where `b > 0`, else [`MASKED`].
    Mask,
    /// 1 where `a > b`, `c` where they are equal, else 0.
    Greater,
    /// `a * b * (1 - b)`
    SigmoidSlope,
    /// `a * (1 - b * b)`
    TanhSlope,
}

impl Function {
    /// In the order of declaration, so that `ALL[function as usize] == function`.
    pub const ALL: [Function; 19] = {
        use Function::*;
        [
            One,
            Copy,
            Max,
            Add,
            Sub,
            Mul,
            Div,
            MulDiv,
            Exp,
            Log,
            Sqrt,
            Sigmoid,
            Tanh,
            Softplus,
            Gate,
            Mask,
            Greater,
            SigmoidSlope,
            TanhSlope,
        ]
    };

    /// How many of `a`, `b` and `c` it reads.
    pub const fn arity(self) -> usize {
        use Function::*;
        match self {
            One => 0,
            Copy | Max | Log | Sqrt | Sigmoid | Tanh | Softplus => 1,
            MulDiv | Greater => 3,
            Add | Sub | Mul | Div | Exp | Gate | Mask | SigmoidSlope | TanhSlope => 2,
        }
    }
}

/// A square matrix in compressed rows.
#[derive(Debug, Default)]
pub struct Sparse {
    /// Where each row starts in `columns` and `values`, and where the last one ends.
    pub(super) starts: Vec<u32>,
    pub(super) columns: Vec<u32>,
    pub(super) values: Vec<f32>,
}

impl Sparse {
    /// Rows are padded with zeros to whole groups, which a kernel sums independently.
    pub(super) const GROUP: usize = 4;

    /// From each row's `(column, value)` entries.
    pub fn from_rows(rows: &[Vec<(u32, f32)>]) -> Self {
        let mut matrix = Self { starts: vec![0], ..Self::default() };
        for row in rows {
            let padding = row.len().next_multiple_of(Self::GROUP) - row.len();
            let zeros = std::iter::repeat_n((0, 0.0), padding);
            for (column, value) in row.iter().copied().chain(zeros) {
                assert!((column as usize) < rows.len());
                matrix.columns.push(column);
                matrix.values.push(value);
            }
            matrix.starts.push(matrix.columns.len() as u32);
        }
        matrix
    }

    /// The number of rows, and of columns.
    pub(super) fn size(&self) -> usize {
        self.starts.len() - 1
    }

    /// Where a row lies in `columns` and `values`.
    #[inline(always)]
    pub(super) fn entries(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }
}

#[derive(Clone, Debug)]
pub enum Op {
    /// `factor * function(inputs)`, reduced along each axis on which the output's stride is 0.
    Map { function: Function, factor: f32, slope: f32 },
    /// Batched `inputs[0] x inputs[1]`, plus the row `inputs[2]` if given; then values below zero
    /// are multiplied by `slope`.
    Product { slope: f32 },
    /// The batch's rows of a shared table, or with `None` of the fit's own targets.
    Rows { table: Option<usize> },
    /// `out[b, i, :] = inputs[0][b, inputs[1][b, i], :]`
    Take,
    /// `out[b, inputs[1][b, i], :] += inputs[0][b, i, :]`, in the order of `i`.
    Spread,
    /// The matrix times each row of the input.
    Sparse(Arc<Sparse>),
    /// Dropout's multipliers: 0 at the given rate, else what keeps the mean at 1.
    Dropout { stream: u32, rate: f32 },
}

impl Op {
    /// `factor * function(inputs)`, for a function without a slope.
    pub fn map(function: Function, factor: f32) -> Self {
        Op::Map { function, factor, slope: 0.0 }
    }

    /// `a` where `b > 0`, else `slope * a`: a leaky ReLU, and also its gradient.
    pub fn gate(slope: f32) -> Self {
        Op::Map { function: Function::Gate, factor: 1.0, slope }
    }
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub inputs: Vec<View>,
    pub out: View,
    /// Add to the output, where otherwise it is overwritten.
    pub accumulate: bool,
}

impl Instruction {
    /// Sets the output to zero.
    pub fn zero(out: View) -> Self {
        Self { op: Op::map(Function::One, 0.0), inputs: Vec::new(), out, accumulate: false }
    }

    /// The inputs, and then the output.
    pub fn views(&self) -> impl Iterator<Item = &View> {
        self.inputs.iter().chain([&self.out])
    }
}
