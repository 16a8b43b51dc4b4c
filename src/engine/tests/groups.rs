//! Many fits on a GPU: in groups of any size, with own and split tables, and from several threads.

use std::ops::Range;
use std::sync::Arc;

use ndarray::Array2;

use super::helpers::{assert_close, devices, noise};
use crate::base::{Key, Kind, Run};
use crate::engine::gpu::Gpu;
use crate::engine::{
    Case, Device, Fit, Graph, Inference, Init, Optimiser, Session, Tensor, Trainer,
};

const PEOPLE: usize = 75;
const FITS: usize = 7;
/// So many neighbours have the same own table.
const SHARERS: usize = 3;
const OWN_WIDTH: usize = 5;
const SHARED_WIDTH: usize = 4001;
const ADAMW: Optimiser = Optimiser { rate: 0.01, weight_decay: 0.1, momentum: None };

/// A device of its own, which binds no more than so many values. None where there is no adapter.
fn gpu_binding(most_values: usize) -> Option<Device> {
    devices().get(1)?;
    let mut gpu = Gpu::open().unwrap();
    gpu.largest_binding = gpu.largest_binding.min(most_values);
    Some(Device::Gpu(Arc::new(gpu)))
}

fn scores(graph: &Graph) -> Tensor<'_> {
    let own = graph.rows(0, &[OWN_WIDTH]).matmul(graph.weight("own", OWN_WIDTH, 2));
    let shared = graph.rows(1, &[SHARED_WIDTH]).matmul(graph.weight("shared", SHARED_WIDTH, 2));
    (own + shared).dropout(0.2) * graph.control()
}

/// Each fit's scores for everyone after two epochs, and the number of fits in its group.
fn train_and_score(device: &Device) -> Vec<(Vec<f32>, usize)> {
    let run = Run::new(2);
    let shared = noise(PEOPLE, SHARED_WIDTH, Key(1));
    let tables = [shared.view()];
    let own_table = |number| [noise(PEOPLE, OWN_WIDTH, Key(2).at(number))];
    let own: Vec<_> = (0..FITS.div_ceil(SHARERS)).map(own_table).collect();
    let control = |fit: usize| 1.0 + fit as f32;
    let trainer = Trainer::new(&tables, (20, 8), ADAMW, 1, |graph, _| {
        let gaps = scores(graph) - graph.targets(2);
        gaps.sum_of_products(gaps, 0.1)
    })
    .unwrap();
    let plan = Inference::new(PEOPLE, |graph| graph.output(scores(graph))).unwrap();
    let start = |fit: usize| Fit {
        key: Key(3).at(fit),
        rows: Key(4).at(fit).shuffled(0..PEOPLE as u32)[..20].to_vec(),
        targets: noise(PEOPLE, 2, Key(5).at(fit)),
        weights: trainer.initial_weights(Key(6).at(fit)),
        own_tables: &own[fit / SHARERS],
    };
    let drive = |mut session: Box<dyn Session + '_>, group: Range<usize>, run: &Run| {
        let controls: Vec<f32> = group.clone().map(control).collect();
        session.epoch(0, &vec![1.0; group.len()])?;
        session.epoch(0, &controls)?;
        let fitted = session.weights()?;
        drop(session);
        let mut cases = Vec::new();
        for (fit, weights) in group.clone().zip(&fitted) {
            cases.push(Case { weights, control: control(fit), own_tables: &own[fit / SHARERS] });
        }
        let outputs = plan.run_each((device, run), &tables, &cases)?;
        Ok(outputs.into_iter().map(|scores| (scores.into_iter().collect(), group.len())).collect())
    };
    trainer.train((device, &run), FITS, start, drive).unwrap()
}

#[test]
fn a_fit_gives_the_same_bits_in_any_group_and_the_cpus_scores() {
    let Some(roomy) = gpu_binding(usize::MAX) else { return };
    // Room for three fits, and for less than the shared table.
    let mut cramped = gpu_binding(55 * SHARED_WIDTH).unwrap();
    let Device::Gpu(gpu) = &mut cramped else { unreachable!() };
    // So little that a large call takes its fits one at a time.
    Arc::get_mut(gpu).unwrap().most_cost = 1_000_000;
    let on_cpu = train_and_score(&Device::Cpu);
    let together = train_and_score(&roomy);
    let from_threads = Run::new(3).map(3, |_| Ok(train_and_score(&cramped))).unwrap();
    for fit in 0..FITS {
        let (scores, group_size) = &together[fit];
        assert_eq!(*group_size, FITS);
        let expected: Vec<f64> = on_cpu[fit].0.iter().map(|&score| score.into()).collect();
        assert_close("scores", scores, &expected, 1e-3);
        for apart in &from_threads {
            assert!(apart[fit].1 <= 3);
            assert_eq!(&apart[fit].0, scores);
        }
    }
}

/// Trains one weight for an epoch, after `interfere`.
fn kind_of_failure(device: &Device, interfere: impl Fn() + Sync) -> Kind {
    let trainer = Trainer::new(&[], (2, 2), ADAMW, 1, |graph, _| {
        graph.parameter("w", &[1], Init::Zero).exp()
    })
    .unwrap();
    let fit = |_| Fit {
        key: Key(0),
        rows: vec![0, 1],
        targets: Array2::zeros((2, 1)),
        weights: vec![0.0],
        own_tables: &[],
    };
    let outcome = trainer.train((device, &Run::new(1)), 1, fit, |mut session, _, _| {
        interfere();
        session.epoch(0, &[0.0])?;
        session.weights()
    });
    outcome.unwrap_err().kind
}

#[test]
fn a_lost_device_is_an_error() {
    let Some(device) = gpu_binding(usize::MAX) else { return };
    let Device::Gpu(gpu) = &device else { unreachable!() };
    assert_eq!(kind_of_failure(&device, || gpu.device.destroy()), Kind::Device);
}

#[test]
fn a_fit_that_cannot_be_bound_is_an_error() {
    let Some(device) = gpu_binding(100) else { return };
    assert_eq!(kind_of_failure(&device, || ()), Kind::Device);
}
