//! The vocabulary of models: tensors and what can be done with them. Binary operations broadcast.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Range, Sub};
use std::sync::Arc;

use super::op::{Function, NO_ACTIVATION, Op, Sparse};
use super::recording::{Recording, Storage};
use super::view::{RANK, View, padded};

/// Values that a graph will compute. An operation on them only records an instruction.
#[derive(Clone, Copy)]
pub struct Tensor<'g> {
    pub(super) recording: &'g RefCell<Recording>,
    pub(super) view: View,
}

/// What [`Tensor::affine`] multiplies by and adds.
#[derive(Clone, Copy)]
pub struct Layer<'g> {
    pub weight: Tensor<'g>,
    pub bias: Tensor<'g>,
}

/// Other tensors of the same graph.
impl<'g> Tensor<'g> {
    fn viewed(self, view: View) -> Self {
        Self { view, ..self }
    }

    fn allocate(self, shape: &[usize]) -> Self {
        self.viewed(self.recording.borrow_mut().allocate(Storage::Temporary, shape))
    }

    fn constant(self, shape: &[usize], values: Vec<f32>) -> Self {
        self.viewed(self.recording.borrow_mut().constant(shape, values))
    }

    fn scalar(self, value: f32) -> Self {
        self.constant(&[1], vec![value])
    }

    pub(super) fn compute(self, op: Op, inputs: &[View], shape: &[usize]) -> Self {
        self.viewed(self.recording.borrow_mut().compute(op, inputs, shape))
    }
}

/// Views, which move no data unless they say so.
impl Tensor<'_> {
    pub fn shape(&self) -> &[usize] {
        self.view.dims()
    }

    /// Copies first if the elements are not in row-major order.
    pub fn reshape(self, shape: &[usize]) -> Self {
        self.viewed(self.dense().view.reshaped(shape).expect("a dense view takes any shape"))
    }

    /// Axis `i` of the result is axis `order[i]` of this tensor.
    pub fn permute(self, order: &[usize]) -> Self {
        self.viewed(self.view.permuted(order))
    }

    /// Swaps the last two axes.
    pub fn t(self) -> Self {
        self.viewed(self.view.transposed())
    }

    pub fn slice(self, axis: usize, range: Range<usize>) -> Self {
        self.viewed(self.view.sliced(axis, range))
    }

    /// Inserts an axis of length 1.
    pub fn expand(self, axis: usize) -> Self {
        self.viewed(self.view.expanded(axis))
    }

    /// Repeats each axis of length 1 to the length that `shape` gives it.
    pub fn broadcast(self, shape: &[usize]) -> Self {
        self.viewed(View { rank: shape.len(), ..self.view.broadcast(padded(shape)) })
    }

    /// The same values, as a constant for differentiation.
    pub fn detach(self) -> Self {
        self.viewed(View { detached: true, ..self.view })
    }
}

/// Element by element, and reductions, which keep their axes with length 1.
impl Tensor<'_> {
    /// Applies an `Op::Map` to this tensor and the others, and reduces along the given axes.
    pub(super) fn map_reduce(self, op: Op, others: &[Self], reduced_axes: &[usize]) -> Self {
        let inputs: Vec<View> = [&self].into_iter().chain(others).map(|input| input.view).collect();
        let rank = inputs.iter().map(|view| view.rank).max().unwrap_or(1);
        let longest = |axis: usize| inputs.iter().map(|view| view.shape[axis]).max().unwrap_or(1);
        let full: [usize; RANK] = std::array::from_fn(longest);
        let mut shape = full[RANK - rank..].to_vec();
        for &axis in reduced_axes {
            shape[axis] = 1;
        }
        let out = self.allocate(&shape);
        let broadcast: Vec<View> = inputs.iter().map(|view| view.broadcast(full)).collect();
        self.recording.borrow_mut().write(op, &broadcast, out.view.broadcast(full));
        out
    }

    pub(super) fn apply(self, function: Function, others: &[Self]) -> Self {
        self.map_reduce(Op::map(function, 1.0), others, &[])
    }

    /// The same values in row-major order. Kernels are fastest along a long last axis.
    pub fn dense(self) -> Self {
        if self.view.is_dense() { self } else { self.apply(Function::Copy, &[]) }
    }

    pub fn exp(self) -> Self {
        let shift = self.scalar(0.0);
        self.apply(Function::Exp, &[shift])
    }

    pub fn log(self) -> Self {
        self.apply(Function::Log, &[])
    }

    pub fn sqrt(self) -> Self {
        self.apply(Function::Sqrt, &[])
    }

    pub fn sigmoid(self) -> Self {
        self.apply(Function::Sigmoid, &[])
    }

    pub fn tanh(self) -> Self {
        self.apply(Function::Tanh, &[])
    }

    pub fn softplus(self) -> Self {
        self.apply(Function::Softplus, &[])
    }

    /// A leaky ReLU: multiplies the values below zero by `slope`.
    pub fn leaky(self, slope: f32) -> Self {
        self.map_reduce(Op::gate(slope), &[self], &[])
    }

    pub fn abs(self) -> Self {
        self.leaky(-1.0)
    }

    /// Hides from a softmax or ranking each element where `allowed` is zero.
    pub fn mask(self, allowed: Self) -> Self {
        self.apply(Function::Mask, &[allowed])
    }

    /// 1 where this is greater, else 0.
    pub fn above(self, other: Self) -> Self {
        let if_equal = self.scalar(0.0);
        self.apply(Function::Greater, &[other, if_equal])
    }

    pub fn sum(self, axes: &[usize]) -> Self {
        self.map_reduce(Op::map(Function::Copy, 1.0), &[], axes)
    }

    pub fn mean(self, axes: &[usize]) -> Self {
        let count: usize = axes.iter().map(|&axis| self.shape()[axis]).product();
        self.map_reduce(Op::map(Function::Copy, 1.0 / count as f32), &[], axes)
    }

    /// The sum of products along the axes, with no tensor of products in between.
    pub fn dot(self, other: Self, axes: &[usize]) -> Self {
        self.map_reduce(Op::map(Function::Mul, 1.0), &[other], axes)
    }

    /// `factor` times the sum of all products, as one number.
    pub fn sum_of_products(self, other: Self, factor: f32) -> Self {
        let axes: Vec<_> = (0..self.view.rank.max(other.view.rank)).collect();
        self.map_reduce(Op::map(Function::Mul, factor), &[other], &axes).reshape(&[1])
    }

    /// The maximum along an axis. It has no gradient rule: detach it to use it in a loss.
    pub fn max(self, axis: usize) -> Self {
        self.map_reduce(Op::map(Function::Max, 1.0), &[], &[axis])
    }

    pub fn softmax(self, axis: usize) -> Self {
        // Any shift gives the same result, so the maximum may count as a constant.
        let maximum = self.max(axis).detach();
        let exponentials = self.apply(Function::Exp, &[maximum]);
        exponentials / exponentials.sum(&[axis])
    }

    pub fn log_sum_exp(self, axis: usize) -> Self {
        let maximum = self.max(axis).detach();
        self.apply(Function::Exp, &[maximum]).sum(&[axis]).log() + maximum
    }

    pub fn log_softmax(self, axis: usize) -> Self {
        self - self.log_sum_exp(axis)
    }

    /// 1 for the `keep` largest elements of each column of a matrix; a tie goes to the first.
    pub fn top(self, keep: Self) -> Self {
        let count = self.shape()[0];
        let pairs = (0..count).flat_map(|other| (0..count).map(move |own| f32::from(other < own)));
        let is_earlier = self.constant(&[count, count, 1], pairs.collect());
        // An element's rank is the number of others that are greater, or equal and earlier.
        let rank =
            self.expand(1).map_reduce(Op::map(Function::Greater, 1.0), &[self, is_earlier], &[0]);
        keep.above(rank.reshape(self.shape()))
    }

    /// In training, zeroes elements at the given rate and scales up the rest.
    pub fn dropout(self, rate: f32) -> Self {
        if !self.recording.borrow().training || rate == 0.0 {
            return self;
        }
        // Its place among the instructions gives each dropout a random stream of its own.
        let stream = self.recording.borrow().instructions.len() as u32;
        self * self.compute(Op::Dropout { stream, rate }, &[], self.shape())
    }

    pub fn concat(parts: &[Self], axis: usize) -> Self {
        let mut shape = parts[0].shape().to_vec();
        shape[axis] = parts.iter().map(|part| part.shape()[axis]).sum();
        let out = parts[0].allocate(&shape);
        let mut start = 0;
        for part in parts {
            let end = start + part.shape()[axis];
            let place = out.view.sliced(axis, start..end);
            let values = part.view.broadcast(place.shape);
            out.recording.borrow_mut().write(Op::map(Function::Copy, 1.0), &[values], place);
            start = end;
        }
        out
    }
}

/// Products of matrices, or of equally long batches of matrices.
impl<'g> Tensor<'g> {
    fn product(self, other: Self, bias: Option<Self>, slope: f32) -> Self {
        let a = self.view;
        let b = other.view;
        assert!(
            a.rank <= 3 && a.shape[..2] == b.shape[..2] && a.shape[3] == b.shape[2],
            "{a:?} x {b:?}"
        );
        let mut shape = self.shape().to_vec();
        shape[a.rank - 1] = b.shape[3];
        let mut inputs = vec![a, b];
        if let Some(bias) = bias {
            inputs.push(bias.reshape(&[b.shape[3]]).view);
        }
        self.compute(Op::Product { slope }, &inputs, &shape)
    }

    pub fn matmul(self, other: Self) -> Self {
        let no_bias = None;
        self.product(other, no_bias, NO_ACTIVATION)
    }

    /// `leaky(self x weight + bias)` in one pass. A slope of 0 is a ReLU, and of 1 no activation.
    pub fn affine(self, Layer { weight, bias }: Layer<'g>, slope: f32) -> Self {
        self.product(weight, Some(bias), slope)
    }

    /// Picks rows of each matrix of a batch; `rows` is batch x picks.
    pub fn take(self, rows: Self) -> Self {
        let shape = [self.shape()[0], rows.shape()[1], self.shape()[2]];
        self.compute(Op::Take, &[self.dense().view, rows.dense().view], &shape)
    }

    /// `factor` times the sum over this matrix's rows `x` of `x' M x`, for a symmetric `M`.
    pub fn quadratic_form(self, matrix: &Arc<Sparse>, factor: f32) -> Self {
        let fixed = self.dense().detach();
        let product = self.compute(Op::Sparse(Arc::clone(matrix)), &[fixed.view], self.shape());
        // With `Mx` held fixed, `2 x'Mx - x'Mx` has the right value, and its first term alone has
        // the right gradient, `2Mx`. So one sparse product serves both.
        product.sum_of_products(self, 2.0 * factor) - product.sum_of_products(fixed, factor)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Tensor<'_> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                self.apply(Function::$name, &[other])
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl Mul<f32> for Tensor<'_> {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        self.map_reduce(Op::map(Function::Copy, factor), &[], &[])
    }
}

impl Add<f32> for Tensor<'_> {
    type Output = Self;
    fn add(self, value: f32) -> Self {
        self + self.scalar(value)
    }
}
