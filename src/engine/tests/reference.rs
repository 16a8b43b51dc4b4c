//! A slow and plain back end in `f64`, which works element by element.

use crate::engine::cpu::Batch;
use crate::engine::op::{Function, Instruction, MASKED, Op};
use crate::engine::optimiser::Optimiser;
use crate::engine::program::Program;
use crate::engine::random;
use crate::engine::training::{Fit, Step, Table, Training};
use crate::engine::view::{RANK, View};

type Index = [usize; RANK];

/// Every index of the view, in row-major order.
fn indices(view: &View) -> impl Iterator<Item = Index> {
    ndarray::indices(view.shape).into_iter().map(Index::from)
}

/// Where an element lies in the arena.
fn position(view: &View, index: Index) -> usize {
    view.offset + (0..RANK).map(|axis| index[axis] * view.strides[axis]).sum::<usize>()
}

fn evaluate(function: Function, [a, b, c]: [f64; 3], slope: f64) -> f64 {
    match function {
        Function::One => 1.0,
        Function::Copy | Function::Max => a,
        Function::Add => a + b,
        Function::Sub => a - b,
        Function::Mul => a * b,
        Function::Div => a / b,
        Function::MulDiv => a * b / c,
        Function::Exp => (a - b).exp(),
        Function::Log => a.ln(),
        Function::Sqrt => a.sqrt(),
        Function::Sigmoid => 1.0 / (1.0 + (-a).exp()),
        Function::Tanh => a.tanh(),
        Function::Softplus => a.exp().ln_1p(),
        Function::Gate | Function::Mask if b > 0.0 => a,
        Function::Gate => a * slope,
        Function::Mask => MASKED.into(),
        Function::Greater if a == b => c,
        Function::Greater => f64::from(a > b),
        Function::SigmoidSlope => a * b * (1.0 - b),
        Function::TanhSlope => a * (1.0 - b * b),
    }
}

/// What an instruction gives at one index of its output, which is the `number`th in order.
fn element(
    instruction: &Instruction,
    arena: &[f64],
    batch: &Batch,
    number: usize,
    index: Index,
) -> f64 {
    let inputs = &instruction.inputs;
    let read =
        |input: usize, index| inputs.get(input).map_or(0.0, |view| arena[position(view, index)]);
    let [_, matrix, row, column] = index;
    match &instruction.op {
        &Op::Map { function, factor, slope } => {
            let arguments = std::array::from_fn(|input| read(input, index));
            f64::from(factor) * evaluate(function, arguments, slope.into())
        }
        &Op::Product { slope } => {
            let term = |k| read(0, [0, matrix, row, k]) * read(1, [0, matrix, k, column]);
            let sum = (0..inputs[0].shape[3]).map(term).sum::<f64>() + read(2, [0, 0, 0, column]);
            evaluate(Function::Gate, [sum; 3], slope.into())
        }
        &Op::Rows { table } => {
            let table = batch.table(table);
            let width = table.ncols();
            table[[batch.rows[number / width] as usize, number % width]].into()
        }
        Op::Take => read(0, [0, matrix, read(1, [0, 0, matrix, row]) as usize, column]),
        Op::Spread => (0..inputs[1].shape[3])
            .filter(|&pick| read(1, [0, 0, matrix, pick]) == row as f64)
            .map(|pick| read(0, [0, matrix, pick, column]))
            .sum(),
        Op::Sparse(sparse) => {
            let input = |entry: usize| read(0, [0, 0, row, sparse.columns[entry] as usize]);
            sparse.entries(column).map(|entry| f64::from(sparse.values[entry]) * input(entry)).sum()
        }
        &Op::Dropout { stream, rate } => {
            let draw = random::draw(random::seed(batch.key, batch.step, stream), number as u32);
            f64::from(draw >= random::dropout_threshold(rate)) / f64::from(1.0 - rate)
        }
    }
}

fn run_instruction(instruction: &Instruction, arena: &mut [f64], batch: &Batch) {
    let out = &instruction.out;
    let is_max = matches!(instruction.op, Op::Map { function: Function::Max, .. });
    let before = arena.to_vec();
    if !instruction.accumulate {
        for index in indices(out) {
            arena[position(out, index)] = if is_max { f64::MIN } else { 0.0 };
        }
    }
    for (number, index) in indices(out).enumerate() {
        let value = element(instruction, &before, batch, number, index);
        let target = &mut arena[position(out, index)];
        *target = if is_max { target.max(value) } else { *target + value };
    }
}

pub fn run(program: &Program, routine: usize, arena: &mut [f64], batch: &Batch) {
    for instruction in &program.routines[routine].instructions {
        run_instruction(instruction, arena, batch);
    }
}

/// An arena that holds the weights and the program's constants.
pub fn arena(program: &Program, weights: &[f32]) -> Vec<f64> {
    let mut arena = vec![0.0; program.arena_length];
    for (place, &weight) in arena.iter_mut().zip(weights) {
        *place = weight.into();
    }
    for (place, &constant) in arena[program.constants_start..].iter_mut().zip(&program.constants) {
        *place = constant.into();
    }
    arena
}

/// What the optimiser remembers of one weight's gradients.
#[derive(Clone, Default)]
struct Moments {
    first: f64,
    second: f64,
}

impl Moments {
    /// The weight after a step counted from 0, by the formulas in PyTorch's documentation.
    fn update(&mut self, optimiser: Optimiser, step: u32, weight: f64, gradient: f64) -> f64 {
        let rate = f64::from(optimiser.rate);
        let decay = f64::from(optimiser.weight_decay) * weight;
        if let Some(momentum) = optimiser.momentum {
            self.first = self.first * f64::from(momentum) + gradient + decay;
            return weight - rate * self.first;
        }
        self.first = 0.9 * self.first + 0.1 * gradient;
        self.second = 0.999 * self.second + 0.001 * gradient * gradient;
        let first = self.first / (1.0 - 0.9_f64.powi(step as i32 + 1));
        let second = self.second / (1.0 - 0.999_f64.powi(step as i32 + 1));
        weight - rate * (decay + first / (second.sqrt() + 1e-8))
    }
}

pub struct Trained {
    pub last_tally: f64,
    pub weights: Vec<f64>,
}

pub fn train(training: &Training, fit: &Fit, epochs: usize, control: f32) -> Trained {
    let program = &training.program;
    let tables: Vec<Table> = training.tables.iter().map(|table| table.view()).collect();
    let targets = Some(fit.targets.view());
    let count = fit.rows.len() as u32;
    let mut arena = arena(program, &fit.weights);
    arena[program.control_position] = control.into();
    let mut moments = vec![Moments::default(); program.weight_count];
    let mut step = 0;
    for epoch in 0..epochs as u32 {
        arena[program.tally_position] = 0.0;
        let order: Vec<u32> = (0..count)
            .map(|position| fit.rows[random::shuffled(fit.key, epoch, position, count) as usize])
            .collect();
        for Step { routine, positions } in training.steps(0) {
            let rows = &order[positions];
            let batch = Batch { tables: &tables, targets, rows, key: fit.key, step };
            run(program, routine, &mut arena, &batch);
            for (weight, moments) in moments.iter_mut().enumerate() {
                let gradient = arena[program.padded_weight_count + weight];
                arena[weight] = moments.update(training.optimiser, step, arena[weight], gradient);
            }
            step += 1;
        }
    }
    let weights = arena[..program.weight_count].to_vec();
    Trained { last_tally: arena[program.tally_position], weights }
}
