//! Every kernel of both back ends against a plain twin, on odd sizes.

use std::sync::{Arc, OnceLock};

use ndarray::Array2;
use proptest::prelude::*;

use super::gpu::Gpu;
use super::op::{Function, Instruction, MASKED, Op};
use super::view::View;
use super::*;
use crate::base::{Key, Kind, Run};

/// The CPU, and any adapter. CI must have one.
pub fn devices() -> &'static [Device] {
    static DEVICES: OnceLock<Vec<Device>> = OnceLock::new();
    DEVICES.get_or_init(|| {
        let gpu = Device::choose("gpu", 1).inspect_err(|fault| {
            assert!(std::env::var_os("CI").is_none(), "{fault}");
            eprintln!("skipped on the GPU: {fault}");
        });
        [Device::Cpu].into_iter().chain(gpu).collect()
    })
}

/// Each epoch's tally, and the final weights.
pub fn train(
    trainer: &Trainer,
    device: &Device,
    fit: impl Fn(usize) -> Fit + Sync,
    (fits, epochs, control): (usize, usize, f32),
) -> Vec<(Vec<f32>, Vec<f32>)> {
    let drive = |session: &mut dyn Session, group: std::ops::Range<usize>, _: &Run| {
        let tallies: Vec<_> =
            (0..epochs).map(|_| session.epoch(0, &vec![control; group.len()]).unwrap()).collect();
        Ok(session
            .weights()?
            .into_iter()
            .enumerate()
            .map(|(at, weights)| (tallies.iter().map(|all| all[at]).collect(), weights))
            .collect())
    };
    trainer.train((device, &Run::new(2)), fits, fit, drive).unwrap()
}

pub fn assert_close(name: &str, found: &[f32], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len(), "{name}");
    let error =
        found.iter().zip(expected).map(|(&a, b)| (f64::from(a) - b).powi(2)).sum::<f64>().sqrt();
    let norm = expected.iter().map(|value| value * value).sum::<f64>().sqrt();
    assert!(error <= tolerance * norm, "{name}: error {error:e} of norm {norm:e}");
}

fn plain_function(function: Function, [a, b, c]: [f64; 3], slope: f64) -> f64 {
    let either = |test: bool, then: f64, otherwise: f64| if test { then } else { otherwise };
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
        Function::Gate => either(b > 0.0, a, a * slope),
        Function::Mask => either(b > 0.0, a, MASKED.into()),
        Function::Greater => either(a == b, c, f64::from(a > b)),
        Function::SigmoidSlope => a * b * (1.0 - b),
        Function::TanhSlope => a * (1.0 - b * b),
    }
}

/// One instruction, element by element in `f64`.
fn plain(
    Instruction { op, inputs, out, accumulate }: &Instruction,
    arena: &mut [f64],
    rows: impl Fn(Option<usize>) -> Vec<f64>,
    seed: impl Fn(u32) -> u32,
) {
    let place = |view: &View, at: [usize; 4]| {
        view.offset + (0..4).map(|axis| at[axis] * view.strides[axis]).sum::<usize>()
    };
    let all = |view: &View| ndarray::indices(view.shape).into_iter().map(<[usize; 4]>::from);
    let (old, is_max) = (arena.to_vec(), matches!(op, Op::Map { function: Function::Max, .. }));
    let read = |input: usize, at| inputs.get(input).map_or(0.0, |view| old[place(view, at)]);
    all(out)
        .filter(|_| !accumulate)
        .for_each(|at| arena[place(out, at)] = if is_max { f64::MIN } else { 0.0 });
    let table = if let Op::Rows { table } = op { rows(*table) } else { Vec::new() };
    for (number, at @ [_, batch, row, column]) in all(out).enumerate() {
        let value = match op {
            &Op::Map { function, factor, slope } => {
                f64::from(factor)
                    * plain_function(function, [0, 1, 2].map(|input| read(input, at)), slope.into())
            }
            Op::Product { slope } => {
                let sum = (0..inputs[0].shape[3])
                    .map(|k| read(0, [0, batch, row, k]) * read(1, [0, batch, k, column]))
                    .sum::<f64>()
                    + read(2, [0, 0, 0, column]);
                plain_function(Function::Gate, [sum; 3], (*slope).into())
            }
            Op::Rows { .. } => table[number],
            Op::Take => read(0, [0, batch, read(1, [0, 0, batch, row]) as usize, column]),
            Op::Spread => (0..inputs[1].shape[3])
                .filter(|&pick| read(1, [0, 0, batch, pick]) == row as f64)
                .map(|pick| read(0, [0, batch, pick, column]))
                .sum(),
            Op::Sparse(matrix) => {
                let entries = matrix.starts[column] as usize..matrix.starts[column + 1] as usize;
                entries
                    .map(|entry| {
                        f64::from(matrix.values[entry])
                            * read(0, [0, 0, row, matrix.columns[entry] as usize])
                    })
                    .sum()
            }
            &Op::Dropout { stream, rate } => {
                f64::from(
                    random::draw(seed(stream), number as u32) >= random::dropout_threshold(rate),
                ) / f64::from(1.0 - rate)
            }
        };
        let target = &mut arena[place(out, at)];
        *target = if is_max { target.max(value) } else { *target + value };
    }
}

/// Two epochs of training by the plain twins: the last tally, and the weights.
fn plain_training(trainer: &Trainer, fit: &Fit) -> (f64, Vec<f64>) {
    let (program, Optimiser { rate, weight_decay, momentum }) =
        (&trainer.program, trainer.optimiser);
    let (rate, decay, mut arena) =
        (f64::from(rate), f64::from(weight_decay), vec![0.0; program.arena]);
    fit.weights
        .iter()
        .enumerate()
        .chain((program.constants_start..).zip(&program.constants))
        .for_each(|(at, &value)| arena[at] = value.into());
    let (mut moments, mut step) = (vec![[0.0; 2]; program.weights], 0);
    for epoch in 0..2 {
        (arena[program.control], arena[program.tally]) = (2.0, 0.0);
        for (routine, positions) in trainer.steps(0) {
            let chosen: Vec<usize> = positions
                .map(|at| {
                    fit.rows[random::shuffled(fit.key, epoch, at as u32, fit.rows.len() as u32)
                        as usize] as usize
                })
                .collect();
            let rows = |table: Option<usize>| {
                table
                    .map_or(fit.targets.view(), |table| trainer.tables[table].view())
                    .select(ndarray::Axis(0), &chosen)
                    .iter()
                    .map(|&v| v.into())
                    .collect()
            };
            program.routines[routine].instructions.iter().for_each(|instruction| {
                plain(instruction, &mut arena, rows, |stream| random::seed(fit.key, step, stream))
            });
            step += 1;
            for (at, [first, second]) in moments.iter_mut().enumerate() {
                let (weight, gradient) = (arena[at], arena[program.gradients + at]);
                arena[at] -= rate
                    * match momentum {
                        Some(momentum) => {
                            *first = *first * f64::from(momentum) + gradient + decay * weight;
                            *first
                        }
                        None => {
                            (*first, *second) = (
                                0.9 * *first + 0.1 * gradient,
                                0.999 * *second + 0.001 * gradient * gradient,
                            );
                            decay * weight
                                + *first
                                    / (1.0 - 0.9_f64.powi(step as i32))
                                    / ((*second / (1.0 - 0.999_f64.powi(step as i32))).sqrt()
                                        + 1e-8)
                        }
                    };
            }
        }
    }
    (arena[program.tally], arena[..program.weights].to_vec())
}

fn noise(shape: (usize, usize), key: Key) -> Array2<f32> {
    let mut normal = key.normals();
    Array2::from_shape_simple_fn(shape, || normal() as f32)
}

/// Trains two fits in batches of 3 and 2, on every device and without SIMD, and compares all with the twins.
fn check(tables: &[Array2<f32>], momentum: Option<f32>, build: impl Fn(&Graph) -> Tensor<'_>) {
    let views: Vec<Table> = tables.iter().map(|table| table.view()).collect();
    let trainer = Trainer::new(
        &views,
        (5, 3),
        Optimiser { rate: 0.05, weight_decay: 0.1, momentum },
        1,
        |graph, _| {
            let loss = build(graph);
            graph.tally(loss);
            loss
        },
    );
    let fit = |number: usize| Fit {
        key: Key(9).at(number),
        rows: vec![6, 0, 2, 3, 5],
        targets: noise((7, 2), Key(2).at(number)),
        weights: trainer.initial_weights(Key(3).at(number)),
    };
    let run = Run::new(1);
    let mut scalar = cpu::Solo::new(&trainer, fit(1), &run).without_simd();
    let without_simd = (
        [(); 2].map(|()| scalar.epoch(0, &[2.0]).unwrap()[0]).to_vec(),
        scalar.weights().unwrap().remove(0),
    );
    let (tally, weights) = plain_training(&trainer, &fit(1));
    let moved = |weights: &[f64]| {
        weights
            .iter()
            .zip(fit(1).weights)
            .map(|(after, before)| after - f64::from(before))
            .collect::<Vec<_>>()
    };
    for (name, found) in devices()
        .iter()
        .map(|device| (device.name(), train(&trainer, device, fit, (2, 2, 2.0)).remove(1)))
        .chain([("scalar", without_simd)])
    {
        assert_close(name, &found.0[1..], &[tally], 1e-4);
        let change: Vec<f32> =
            found.1.iter().zip(fit(1).weights).map(|(after, before)| after - before).collect();
        assert_close(name, &change, &moved(&weights), 2e-4);
    }
}

/// A parameter of the given shape whose last two axes are stored in either order.
fn stored<'g>(
    graph: &'g Graph,
    name: &str,
    [count, rows, columns]: [usize; 3],
    turned: bool,
) -> Tensor<'g> {
    let init = Init::Normal((rows.max(columns) as f32).powf(-0.25));
    if turned {
        graph.parameter(name, &[count, columns, rows], init).t()
    } else {
        graph.parameter(name, &[count, rows, columns], init)
    }
}

fn check_product([count, m, k, n]: [usize; 4], [turn_a, turn_b, biased]: [bool; 3]) {
    check(&[], Some(0.5), |graph| {
        let (a, b) =
            (stored(graph, "a", [count, m, k], turn_a), stored(graph, "b", [count, k, n], turn_b));
        let product = if biased {
            a.affine((b, graph.parameter("bias", &[n], Init::Normal(1.0))), 0.3)
        } else {
            a.matmul(b)
        };
        // A second use makes each gradient accumulate.
        product.total(product + a.matmul(b), 0.5 / (count * m * n) as f32)
    });
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn products_of_any_shape_and_layout(count in 1..4_usize, m in 1..40_usize, k in 1..150_usize, n in 1..80_usize, flags: [bool; 3]) {
        check_product([count, m, k, n], flags);
    }

    #[test]
    fn every_function_with_broadcasting_and_reduction(a in 2..5_usize, b in 2..20_usize, c in 2..40_usize, axis in 0..3_usize) {
        check(&[noise((7, c), Key(1))], Some(0.0), |graph| {
            let (x, y) = (stored(graph, "x", [a, b, c], true), graph.parameter("y", &[a, 1, c], Init::Normal(1.0)));
            let data = graph.rows(0, &[c]).dropout(0.3).mean(&[0]) + graph.targets(2).sum(&[0, 1]);
            let mixed = (x.tanh() * y.sigmoid() - data).softplus() / ((x * x + 1.0).sqrt().log() + y.abs().exp());
            let chosen = graph.constant(&[b, c], (0..b * c).map(|at| (at * 7 % 5) as f32)).top(graph.control());
            let joined = Tensor::concat(&[(mixed + x).mask(chosen).softmax(1), mixed.log_softmax(axis).leaky(0.2)], axis);
            joined.total(joined, 1.0 / (a * b * c) as f32)
        });
    }
}

#[test]
fn large_and_long_products() {
    check_product([1, 193, 195, 197], [false, true, false]);
    check_product([1, 5, 79_800, 3], [false, true, false]);
    check_product([1, 11, 40_001, 11], [false, false, true]);
    check_product([301, 8, 8, 33], [true, false, true]);
}

#[test]
fn a_reduction_over_79_800_values() {
    check(&[noise((7, 79_800), Key(1))], Some(0.0), |graph| {
        let gaps =
            graph.rows(0, &[79_800]) * graph.parameter("scale", &[1], Init::Normal(1.0)) + 1.0;
        gaps.total(gaps, 1e-6) + gaps.log_sum_exp(1).mean(&[0]).reshape(&[1])
    });
}

#[test]
fn taking_rows_sparse_products_and_adamw() {
    let picks = Array2::from_shape_fn((7, 9), |(row, at)| ((row * 3 + at * at) % 5) as f32);
    let ring = |at: u32| vec![((at + 12) % 13, -1.0), (at, 2.5), ((at + 1) % 13, -1.0)];
    let matrix = Arc::new(Sparse::from_rows(&(0..13).map(ring).collect::<Vec<_>>()));
    check(&[noise((7, 5), Key(1)), picks], None, |graph| {
        let taken = (graph.rows(0, &[5, 1]) * graph.parameter("row", &[5, 11], Init::Normal(1.0)))
            .take(graph.rows(1, &[9]));
        taken.total(taken, 0.01)
            + graph.parameter("wide", &[10, 13], Init::Normal(1.0)).quadratic_form(&matrix, 0.1)
    });
}

#[test]
fn a_lost_device_is_an_error() {
    if devices().len() < 2 {
        return;
    }
    let gpu = Arc::new(Gpu::open(false).unwrap());
    let trainer = Trainer::new(
        &[],
        (2, 2),
        Optimiser { rate: 0.1, weight_decay: 0.0, momentum: None },
        1,
        |graph, _| graph.parameter("w", &[1], Init::Zero).exp(),
    );
    let fit = |_| Fit {
        key: Key(0),
        rows: vec![0, 1],
        targets: Array2::zeros((2, 1)),
        weights: vec![0.0],
    };
    let outcome =
        trainer.train((&Device::Gpu(gpu.clone()), &Run::new(1)), 1, fit, |session, _, _| {
            gpu.device.destroy();
            session.epoch(0, &[0.0])
        });
    assert_eq!(outcome.unwrap_err().kind, Kind::Device);
    assert!(Device::choose("auto", 99).is_ok_and(|device| device.name() == "cpu"));
    assert!(Device::choose("auto", 5000).is_ok_and(|device| !device.name().contains("llvmpipe")));
}
