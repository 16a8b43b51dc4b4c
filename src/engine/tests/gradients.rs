//! Every gradient rule against finite differences, and the error where there is no rule.
//!
//! Both sides run on the reference back end, whose `f64` allows a tight tolerance.

use std::sync::Arc;

use ndarray::array;

use super::helpers::{assert_close, noise};
use super::reference;
use crate::base::{Error, Key, Kind, Result};
use crate::engine::Layer;
use crate::engine::cpu::Batch;
use crate::engine::graph::Graph;
use crate::engine::inference::Inference;
use crate::engine::op::{Function, Op, Sparse};
use crate::engine::optimiser::Optimiser;
use crate::engine::program::Program;
use crate::engine::recording::{Init, Recording};
use crate::engine::tensor::Tensor;
use crate::engine::train::Trainer;

const BATCH: usize = 2;
const ROWS: usize = 3;
const COLUMNS: usize = 4;
/// How far a weight is moved either way. A central difference is then right to about 1e-9.
const STEP: f64 = 1e-6;
const TOLERANCE: f64 = 1e-6;

/// The parameters that a case may use.
#[derive(Clone, Copy)]
struct Operands<'g> {
    graph: &'g Graph,
    /// Batch x rows x columns.
    a: Tensor<'g>,
    /// Batch x 1 x columns, so it is broadcast when combined with `a`.
    b: Tensor<'g>,
    /// Batch x columns x rows.
    c: Tensor<'g>,
    /// As long as `a` has rows.
    bias: Tensor<'g>,
}

impl<'g> Operands<'g> {
    fn new(graph: &'g Graph) -> Self {
        let parameter = |name, shape: &[usize]| graph.parameter(name, shape, Init::Normal(1.0));
        Self {
            graph,
            a: parameter("a", &[BATCH, ROWS, COLUMNS]),
            b: parameter("b", &[BATCH, 1, COLUMNS]),
            c: parameter("c", &[BATCH, COLUMNS, ROWS]),
            bias: parameter("bias", &[ROWS]),
        }
    }

    /// Three of `a`'s rows for each matrix, with repeats and omissions.
    fn picks(self) -> Tensor<'g> {
        self.graph.constant(&[BATCH, 3], [2.0, 0.0, 2.0, 1.0, 1.0, 1.0])
    }

    /// `a` as one matrix.
    fn stacked(self) -> Tensor<'g> {
        self.a.reshape(&[BATCH * ROWS, COLUMNS])
    }
}

type Expression = for<'g> fn(Operands<'g>) -> Tensor<'g>;

enum Case {
    /// Each has a gradient that agrees with finite differences.
    Agrees(&'static [Expression]),
    /// Asking for its gradient is an error.
    HasNoRule(Expression),
}

fn positive(x: Tensor) -> Tensor {
    x * x + 0.5
}

/// A symmetric matrix for rows of `a`.
fn ring() -> Arc<Sparse> {
    let size = COLUMNS as u32;
    let row = |node| vec![((node + size - 1) % size, -1.0), (node, 2.5), ((node + 1) % size, -1.0)];
    Arc::new(Sparse::from_rows(&(0..size).map(row).collect::<Vec<_>>()))
}

/// Records the expression as the graph's output, and the gradient of a random weighting of it.
///
/// With `twice` it is added to a second copy, so that its rule must accumulate as well as write.
fn record(expression: Expression, twice: bool) -> Result<Recording> {
    let graph = Graph::for_training(BATCH);
    let operands = Operands::new(&graph);
    let mut output = expression(operands);
    if twice {
        output = output + expression(operands) * 0.5;
    }
    graph.output(output);
    let weighting = graph.constant(output.shape(), weighting(output.view.size()));
    graph.differentiate(output.sum_of_products(weighting, 1.0));
    graph.finish()
}

fn weighting(count: usize) -> Vec<f32> {
    noise(1, count, Key(1)).into_iter().collect()
}

/// The arena after one run, with one of the random weights shifted.
fn run_shifted(program: &Program, weight: usize, shift: f64) -> Vec<f64> {
    let table = noise(BATCH, COLUMNS, Key(2));
    let batch =
        Batch { tables: &[table.view()], targets: None, rows: &[1, 0], key: Key(3), step: 0 };
    let mut arena = reference::arena(program, &program.initial_weights(Key(4)));
    arena[weight] += shift;
    reference::run(program, 0, &mut arena, &batch);
    arena
}

/// The derivative of the weighted output with respect to one weight.
fn central_difference(program: &Program, weight: usize) -> f64 {
    let above = run_shifted(program, weight, STEP);
    let below = run_shifted(program, weight, -STEP);
    let output = program.routines[0].outputs[0];
    // Elements are subtracted before they are summed, so that a masked one drowns no other.
    let mut change = 0.0;
    for (position, factor) in (output.offset..).zip(weighting(output.size())) {
        change += f64::from(factor) * (above[position] - below[position]);
    }
    change / (2.0 * STEP)
}

fn assert_agrees(name: &str, expression: Expression) {
    for twice in [false, true] {
        let program = Program::plan(vec![record(expression, twice).unwrap()]);
        let arena = run_shifted(&program, 0, 0.0);
        for parameter in &program.parameters {
            let by_rule = |weight| arena[program.padded_weight_count + weight] as f32;
            let by_difference = |weight| central_difference(&program, weight);
            let actual: Vec<f32> = parameter.range.clone().map(by_rule).collect();
            let expected: Vec<f64> = parameter.range.clone().map(by_difference).collect();
            assert_close(&format!("{name}, d/d{}", parameter.name), &actual, &expected, TOLERANCE);
        }
    }
}

fn assert_lacks_rule(fault: Option<Error>, operation: &str) {
    let fault = fault.unwrap_or_else(|| panic!("no error for {operation}"));
    assert_eq!(fault.kind, Kind::Internal);
    assert!(fault.message.contains(&format!("through {operation}")), "{fault}");
}

/// Checks a case, and that each of its expressions does use the operation that it stands for.
fn check(name: &str, is_operation: fn(&Op) -> bool, case: Case) {
    let expressions = match &case {
        Case::Agrees(expressions) => expressions,
        Case::HasNoRule(expression) => std::slice::from_ref(expression),
    };
    assert!(!expressions.is_empty(), "{name}");
    for &expression in expressions {
        let graph = Graph::for_training(BATCH);
        expression(Operands::new(&graph));
        let instructions = graph.finish().unwrap().instructions;
        assert!(instructions.iter().any(|step| is_operation(&step.op)), "{name} is not used");
        match case {
            Case::Agrees(_) => assert_agrees(name, expression),
            Case::HasNoRule(_) => assert_lacks_rule(record(expression, false).err(), name),
        }
    }
}

/// Checks a case for every function and every other operation. The names must make up an
/// exhaustive match, so a new function or operation does not compile until it has a case.
macro_rules! check_all {
    (
        functions { $($function:ident => $function_case:expr,)* }
        operations { $($op:ident => $op_case:expr,)* }
    ) => {
        let _exhaustive = |op: Op| match op {
            $(Op::Map { function: Function::$function, .. } => {})*
            $(Op::$op { .. } => {})*
        };
        $(check(
            stringify!($function),
            |op| matches!(op, Op::Map { function: Function::$function, .. }),
            $function_case,
        );)*
        $(check(stringify!($op), |op| matches!(op, Op::$op { .. }), $op_case);)*
    };
}

#[test]
fn every_operation_has_the_right_gradient_or_is_refused() {
    use Case::{Agrees, HasNoRule};
    check_all! {
        functions {
            One => Agrees(&[|x| x.a * x.a.compute(Op::map(Function::One, 2.0), &[], &[1])]),
            Copy => Agrees(&[|x| x.a * -2.5, |x| x.a.sum(&[1]), |x| x.a.mean(&[0, 2])]),
            Max => HasNoRule(|x| x.a.max(1)),
            Add => Agrees(&[|x| x.a + x.b, |x| x.a + x.a]),
            Sub => Agrees(&[|x| x.a - x.b]),
            Mul => Agrees(&[
                |x| x.a * x.b,
                |x| x.a.dot(x.a, &[2]),
                |x| x.a.sum_of_products(x.b, 0.3),
            ]),
            Div => Agrees(&[|x| x.a / positive(x.b), |x| x.b / positive(x.a)]),
            MulDiv => HasNoRule(|x| x.a.apply(Function::MulDiv, &[x.b, x.b])),
            Exp => Agrees(&[|x| x.a.exp(), |x| x.a.apply(Function::Exp, &[x.b])]),
            Log => Agrees(&[|x| positive(x.a).log()]),
            Sqrt => Agrees(&[|x| positive(x.a).sqrt()]),
            Sigmoid => Agrees(&[|x| x.a.sigmoid()]),
            Tanh => Agrees(&[|x| x.a.tanh()]),
            Softplus => Agrees(&[|x| x.a.softplus(), |x| x.a.t().softplus()]),
            Gate => Agrees(&[|x| x.a.leaky(0.2), |x| x.a.leaky(0.0), |x| x.a.abs()]),
            Mask => Agrees(&[|x| x.a.mask(x.b)]),
            Greater => Agrees(&[
                |x| x.a * x.a.above(x.b),
                |x| x.stacked() * x.stacked().top(x.graph.scalar(2.0)),
            ]),
            SigmoidSlope => HasNoRule(|x| x.a.apply(Function::SigmoidSlope, &[x.b])),
            TanhSlope => HasNoRule(|x| x.a.apply(Function::TanhSlope, &[x.b])),
        }
        operations {
            Product => Agrees(&[
                |x| x.a.matmul(x.c),
                |x| x.a.matmul(x.a.t()),
                |x| x.a.affine(Layer { weight: x.c, bias: x.bias }, 1.0),
                |x| x.a.affine(Layer { weight: x.c, bias: x.bias }, 0.3),
                |x| x.a.affine(Layer { weight: x.c, bias: x.bias }, 0.0),
            ]),
            Rows => Agrees(&[|x| x.a * x.graph.rows(0, &[1, COLUMNS])]),
            Take => Agrees(&[|x| x.a.take(x.picks())]),
            Spread => HasNoRule(|x| {
                x.a.compute(Op::Spread, &[x.a.view, x.picks().view], x.a.shape())
            }),
            Sparse => HasNoRule(|x| {
                x.a.compute(Op::Sparse(ring()), &[x.stacked().view], x.stacked().shape())
            }),
            Dropout => Agrees(&[|x| x.a.dropout(0.4)]),
        }
    }
}

#[test]
fn gradients_pass_through_views() {
    assert_agrees("reshape", |x| x.a.t().reshape(&[COLUMNS, BATCH * ROWS]));
    assert_agrees("permute", |x| x.a.permute(&[2, 0, 1]).tanh());
    assert_agrees("slice", |x| x.a.slice(2, 0..3) * x.a.slice(2, 1..4));
    assert_agrees("expand", |x| x.a.expand(1) * x.a.expand(2));
    assert_agrees("broadcast", |x| x.b.broadcast(&[BATCH, ROWS, COLUMNS]));
    assert_agrees("concat", |x| Tensor::concat(&[x.a, x.b, x.c.t()], 1));
}

/// These detach a part, which must not change their gradient.
#[test]
fn gradients_of_composed_operations() {
    assert_agrees("softmax", |x| x.a.softmax(2));
    assert_agrees("log_softmax", |x| x.a.log_softmax(1));
    assert_agrees("log_sum_exp", |x| x.a.log_sum_exp(0));
    assert_agrees("quadratic_form", |x| x.stacked().quadratic_form(&ring(), 0.3));
}

#[test]
fn a_factor_that_a_rule_would_ignore_is_refused() {
    let scaled: Expression = |x| x.a.map_reduce(Op::map(Function::Tanh, 2.0), &[], &[]);
    assert_lacks_rule(record(scaled, false).err(), "Tanh times 2");
}

/// The error, if any, from planning to train on the sum of the expression.
fn training_fault(expression: Expression) -> Option<Error> {
    let optimiser = Optimiser { rate: 0.1, weight_decay: 0.0, momentum: None };
    let trainer = Trainer::of_one_batch(&[], BATCH, optimiser, |graph| {
        expression(Operands::new(graph)).sum_of_products(graph.scalar(1.0), 1.0)
    });
    trainer.err()
}

#[test]
fn training_fails_only_if_it_needs_a_missing_gradient() {
    assert_lacks_rule(training_fault(|x| x.a - x.a.max(1)), "Max");
    let harmless: [Expression; 5] = [
        |x| x.a - x.a.max(1).detach(),
        |x| x.a - x.a.detach().max(1),
        |x| x.a * x.a.max(1).above(x.b),
        |x| x.a * x.graph.rows(0, &[1, COLUMNS]).max(2),
        |x| {
            x.graph.tally(x.bias.max(0));
            x.a
        },
    ];
    for expression in harmless {
        assert!(training_fault(expression).is_none());
    }
}

/// Plans the gradient of `sum(x * scale(x))` with respect to a table `x` of 2 x 2.
fn input_gradient(scale: fn(Tensor) -> Tensor) -> Result<Inference> {
    Inference::new(2, |graph| {
        let x = graph.rows(0, &[2]);
        graph.output(graph.gradient(x.sum_of_products(scale(x), 1.0), &[x])[0]);
    })
}

#[test]
fn inference_fails_only_if_it_needs_a_missing_gradient() {
    assert_lacks_rule(input_gradient(|x| x.max(1)).err(), "Max");

    let table = array![[1.0, 3.0], [-2.0, -5.0]];
    let gradient =
        |scale| input_gradient(scale).unwrap().run(&[table.view()], None, &[], 0.0).unwrap();
    assert_eq!(gradient(|x| x), [(&table * 2.0).into_dyn()]);
    assert_eq!(gradient(|x| x.max(1).detach()), [array![[3.0, 3.0], [-2.0, -2.0]].into_dyn()]);
}
