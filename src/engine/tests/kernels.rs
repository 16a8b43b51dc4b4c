//! Every kernel of both back ends against the reference, on odd sizes.

use std::sync::Arc;

use ndarray::Array2;
use proptest::prelude::*;

use super::helpers::{assert_close, devices, noise, train};
use super::reference;
use crate::base::{Key, Run};
use crate::engine::Layer;
use crate::engine::cpu::SingleFit;
use crate::engine::graph::Graph;
use crate::engine::op::Sparse;
use crate::engine::optimiser::Optimiser;
use crate::engine::recording::Init;
use crate::engine::tensor::Tensor;
use crate::engine::train::Trainer;
use crate::engine::training::{Fit, Session, Table};

/// The rows of every table.
const PEOPLE: usize = 7;
const EPOCHS: usize = 2;
const CONTROL: f32 = 2.0;

/// Trains two fits in batches of 3 and 2, on every device and without SIMD, and compares the second
/// with the reference.
fn check(tables: &[Array2<f32>], momentum: Option<f32>, build: impl Fn(&Graph) -> Tensor<'_>) {
    let views: Vec<Table> = tables.iter().map(|table| table.view()).collect();
    let optimiser = Optimiser { rate: 0.05, weight_decay: 0.1, momentum };
    let trainer = Trainer::new(&views, (5, 3), optimiser, 1, |graph, _| {
        let loss = build(graph);
        graph.tally(loss);
        loss
    })
    .unwrap();
    let fit = |number: usize| Fit {
        key: Key(9).at(number),
        rows: vec![6, 0, 2, 3, 5],
        targets: noise(PEOPLE, 2, Key(2).at(number)),
        weights: trainer.initial_weights(Key(3).at(number)),
        own_tables: &[],
    };
    let start = fit(1).weights;
    let expected = reference::train(&trainer.training, &fit(1), EPOCHS, CONTROL);

    for device in devices() {
        let (tallies, weights) = train(&trainer, device, fit, (2, EPOCHS, CONTROL)).remove(1);
        compare(device.name(), &tallies, &weights, &start, &expected);
    }

    let run = Run::new(1);
    let mut scalar = SingleFit::new(&trainer.training, fit(1), &run).unwrap().without_simd();
    let tallies: Vec<f32> = (0..EPOCHS).map(|_| scalar.epoch(0, &[CONTROL]).unwrap()[0]).collect();
    compare("scalar", &tallies, &scalar.weights().unwrap()[0], &start, &expected);
}

/// Compares the last tally, and how far each weight has moved from its start.
fn compare(
    name: &str,
    tallies: &[f32],
    weights: &[f32],
    start: &[f32],
    expected: &reference::Trained,
) {
    assert_close(name, &tallies[EPOCHS - 1..], &[expected.last_tally], 1e-4);
    let change: Vec<f32> =
        weights.iter().zip(start).map(|(after, before)| after - before).collect();
    let expected_change: Vec<f64> = expected
        .weights
        .iter()
        .zip(start)
        .map(|(after, &before)| after - f64::from(before))
        .collect();
    assert_close(name, &change, &expected_change, 2e-4);
}

/// A parameter of the given shape whose last two axes are stored in either order.
fn matrices<'g>(graph: &'g Graph, name: &str, shape: [usize; 3], transposed: bool) -> Tensor<'g> {
    let [count, rows, columns] = shape;
    let init = Init::Normal((rows.max(columns) as f32).powf(-0.25));
    if transposed {
        graph.parameter(name, &[count, columns, rows], init).t()
    } else {
        graph.parameter(name, &shape, init)
    }
}

#[derive(Default)]
struct Variant {
    transpose_a: bool,
    transpose_b: bool,
    biased: bool,
}

/// Checks `count` products of `m x k` and `k x n`.
fn check_product([count, m, k, n]: [usize; 4], variant: Variant) {
    check(&[], Some(0.5), |graph| {
        let a = matrices(graph, "a", [count, m, k], variant.transpose_a);
        let b = matrices(graph, "b", [count, k, n], variant.transpose_b);
        let product = if variant.biased {
            a.affine(
                Layer { weight: b, bias: graph.parameter("bias", &[n], Init::Normal(1.0)) },
                0.3,
            )
        } else {
            a.matmul(b)
        };
        // A second use makes each gradient accumulate.
        product.sum_of_products(product + a.matmul(b), 0.5 / (count * m * n) as f32)
    });
}

/// Checks a loss that uses every function, on tensors of the given shape.
fn check_functions(shape: [usize; 3], axis: usize) {
    let [count, rows, columns] = shape;
    check(&[noise(PEOPLE, columns, Key(1))], Some(0.0), |graph| {
        let x = matrices(graph, "x", shape, true);
        let y = graph.parameter("y", &[count, 1, columns], Init::Normal(1.0));
        let data =
            graph.rows(0, &[columns]).dropout(0.3).mean(&[0]) + graph.targets(2).sum(&[0, 1]);
        let numerator = (x.tanh() * y.sigmoid() - data).softplus();
        let mixed = numerator / ((x * x + 1.0).sqrt().log() + y.abs().exp());
        let with_ties = (0..rows * columns).map(|cell| (cell * 7 % 5) as f32);
        let chosen = graph.constant(&[rows, columns], with_ties).top(graph.control());
        let parts = [(mixed + x).mask(chosen).softmax(1), mixed.log_softmax(axis).leaky(0.2)];
        let joined = Tensor::concat(&parts, axis);
        joined.sum_of_products(joined, 1.0 / (count * rows * columns) as f32)
    });
}

proptest! {
    #![proptest_config(crate::base::property_cases(24))]

    #[test]
    fn products_of_any_shape_and_layout(
        count in 1..4_usize,
        m in 1..40_usize,
        k in 1..150_usize,
        n in 1..80_usize,
        flags: [bool; 3],
    ) {
        let [transpose_a, transpose_b, biased] = flags;
        check_product([count, m, k, n], Variant { transpose_a, transpose_b, biased });
    }

    #[test]
    fn every_function_with_broadcasting_and_reduction(
        count in 2..5_usize,
        rows in 2..20_usize,
        columns in 2..40_usize,
        axis in 0..3_usize,
    ) {
        check_functions([count, rows, columns], axis);
    }
}

#[test]
fn large_and_long_products() {
    check_product([1, 193, 195, 197], Variant { transpose_b: true, ..Variant::default() });
    check_product([1, 5, 79_800, 3], Variant { transpose_b: true, ..Variant::default() });
    check_product([1, 11, 40_001, 11], Variant { biased: true, ..Variant::default() });
    check_product([301, 8, 8, 33], Variant { transpose_a: true, transpose_b: false, biased: true });
}

#[test]
fn a_reduction_over_79_800_values() {
    // The edges of an atlas of 400 regions.
    const EDGES: usize = 79_800;
    check(&[noise(PEOPLE, EDGES, Key(1))], Some(0.0), |graph| {
        let gaps =
            graph.rows(0, &[EDGES]) * graph.parameter("scale", &[1], Init::Normal(1.0)) + 1.0;
        gaps.sum_of_products(gaps, 1e-6) + gaps.log_sum_exp(1).mean(&[0]).reshape(&[1])
    });
}

#[test]
fn taking_rows_sparse_products_and_adamw() {
    let picks =
        Array2::from_shape_fn((PEOPLE, 9), |(row, slot)| ((row * 3 + slot * slot) % 5) as f32);
    let ring = |node: u32| vec![((node + 12) % 13, -1.0), (node, 2.5), ((node + 1) % 13, -1.0)];
    let matrix = Arc::new(Sparse::from_rows(&(0..13).map(ring).collect::<Vec<_>>()));
    check(&[noise(PEOPLE, 5, Key(1)), picks], None, |graph| {
        let source = graph.rows(0, &[5, 1]) * graph.parameter("row", &[5, 11], Init::Normal(1.0));
        let taken = source.take(graph.rows(1, &[9]));
        taken.sum_of_products(taken, 0.01)
            + graph.parameter("wide", &[10, 13], Init::Normal(1.0)).quadratic_form(&matrix, 0.1)
    });
}
