//! Checks a model against the PyTorch cases in `tests/oracle`, on every device.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayD, Axis, Ix2};
use serde_json::Value;

use super::neural::{self, Details, MemberWeights, Tables};
use super::{CommonOptions, targets};
use crate::base::linalg::to_f32;
use crate::base::options::{Options, Settings};
use crate::base::{Key, Run};
use crate::cohort::{Cohort, Network};
use crate::engine::tests::{assert_close, devices, train};
use crate::engine::{Device, Fit, Graph, Optimiser, Parameter, Table, Tensor, Trainer};
use crate::features::{FeatureState, Features};
use crate::io::archive::Archive;
use crate::io::{Arrays, MemoryOptions, from_memory};
use crate::stats::positions_where;

/// The size of every case.
pub const PEOPLE: usize = 11;
pub const REGIONS: usize = 19;
const TOLERANCE: f64 = 1e-4;
/// With so large a step of plain SGD, the change of a weight is its gradient to full precision.
const HUGE_RATE: f32 = 1e9;

/// A model's options from what a user would give.
pub fn options<T: Options>(given: Value) -> T {
    let declared = [CommonOptions::declarations(), T::declarations()].concat();
    Settings::parse(&declared, &given).unwrap().read().unwrap()
}

/// The array that `forward` would show under this key.
pub fn named(details: &Details, key: &str) -> ArrayD<f32> {
    let (_, array) = details.arrays.iter().find(|(name, _)| *name == key).unwrap();
    array.clone()
}

/// One case's arrays, by their names in `benches/peers/oracle.py`.
pub struct Oracle(BTreeMap<String, ArrayD<f64>>);

/// Some steps of training from the oracle's weights.
struct Trained {
    parameters: Vec<Parameter>,
    start: Vec<f32>,
    end: Vec<f32>,
    losses: Vec<f32>,
}

impl Oracle {
    pub fn open(case: &str) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/oracle/{case}.npz"));
        let mut archive = Archive::open(&path).unwrap();
        let names: Vec<String> = archive.entries.iter().map(|entry| entry.name.clone()).collect();
        let mut arrays = BTreeMap::new();
        for name in names {
            let array = archive.read(&name).unwrap().numbers().unwrap().clone();
            arrays.insert(name, array);
        }
        Self(arrays)
    }

    pub fn get(&self, name: &str) -> &ArrayD<f64> {
        &self.0[name]
    }

    pub fn matrix(&self, name: &str) -> Array2<f32> {
        let matrix = to_f32(self.get(name)).into_dimensionality::<Ix2>().unwrap();
        matrix.as_standard_layout().into_owned()
    }

    pub fn networks(&self) -> Vec<Network> {
        let membership = self.matrix("in.networks");
        let network = |row| Network {
            name: String::new(),
            regions: positions_where(row, |&is: &f32| is > 0.0),
        };
        membership.rows().into_iter().map(network).collect()
    }

    /// The cohort, and its edges times `scale` as one channel.
    pub fn cohort(&self, scale: f32) -> (Cohort, Vec<Arc<Features>>) {
        let matrices = Arrays::Double(self.get("in.fc").view());
        let cohort = from_memory(matrices, MemoryOptions::default(), &Run::new(1)).unwrap();
        let mut state = FeatureState::default();
        state.mean = Array1::zeros(cohort.edge_count());
        let features = Features { state: state.into(), values: cohort.edges().unwrap() * scale };
        (cohort, vec![features.into()])
    }

    /// One parameter's `weight`, `grad` or `final` values. PyTorch keeps a layer's matrix as
    /// outputs x inputs, and bnkit the other way.
    fn parameter(&self, kind: &str, Parameter { name, .. }: &Parameter) -> Vec<f64> {
        let values = self.get(&format!("{kind}.{name}"));
        if name.ends_with("weight") {
            values.t().iter().copied().collect()
        } else {
            values.iter().copied().collect()
        }
    }

    /// The starting weights, flat. Every one of the oracle's must be among the parameters.
    pub fn weights(&self, parameters: &[Parameter]) -> Vec<f32> {
        let stored = self.0.keys().filter(|key| key.starts_with("weight."));
        assert_eq!(parameters.len(), stored.count());
        let values = parameters.iter().flat_map(|parameter| self.parameter("weight", parameter));
        values.map(|value| value as f32).collect()
    }

    /// What a network shows of the cohort, with the oracle's weights.
    pub fn details(&self, network: &dyn neural::Network, tables: &Tables, control: f32) -> Details {
        let wiring = neural::Wiring { network, sizes: tables.sizes(2), person_count: PEOPLE };
        let flat = self.weights(wiring.smallest_plan().unwrap().parameters());
        wiring.details(&tables.views(), &MemberWeights { flat, control }).unwrap()
    }

    pub fn check_output(&self, name: &str, values: impl IntoIterator<Item = f32>) {
        let values: Vec<f32> = values.into_iter().collect();
        let expected: Vec<f64> = self.get(name).iter().copied().collect();
        assert_close(name, &values, &expected, TOLERANCE);
    }

    /// Checks the loss, every gradient and ten steps of AdamW.
    pub fn check_training(
        &self,
        tables: &[Table],
        control: f32,
        loss: impl Fn(&Graph) -> Tensor<'_>,
    ) {
        for device in devices().iter() {
            let check = |kind: &str, parameter: &Parameter, values: &[f32]| {
                let what = format!("{kind}.{} on {}", parameter.name, device.name());
                assert_close(&what, values, &self.parameter(kind, parameter), TOLERANCE);
            };
            let sgd = Optimiser { rate: HUGE_RATE, weight_decay: 0.0, momentum: Some(0.0) };
            let one_step = self.train(tables, control, &loss, device, sgd, 1);
            self.check_output("loss", one_step.losses);
            let changes = one_step.start.iter().zip(&one_step.end).map(|(start, end)| start - end);
            let gradients: Vec<f32> = changes.map(|change| change / HUGE_RATE).collect();
            for parameter in &one_step.parameters {
                check("grad", parameter, &gradients[parameter.range.clone()]);
            }

            let adamw = Optimiser { rate: 1e-3, weight_decay: 0.01, momentum: None };
            let ten_steps = self.train(tables, control, &loss, device, adamw, 10);
            self.check_output("losses", ten_steps.losses);
            for parameter in &ten_steps.parameters {
                check("final", parameter, &ten_steps.end[parameter.range.clone()]);
            }
        }
    }

    /// The batch must keep the oracle's order in every step, since AFMDD pairs neighbours. So all
    /// people travel as one row, which the graph then sees as its batch.
    fn train(
        &self,
        tables: &[Table],
        control: f32,
        loss: &impl Fn(&Graph) -> Tensor<'_>,
        device: &Device,
        optimiser: Optimiser,
        steps: usize,
    ) -> Trained {
        let as_one_row = |table: &Table| {
            table.to_owned().into_shape_with_order(table.len()).unwrap().insert_axis(Axis(0))
        };
        let labels: Vec<f64> = self.get("in.labels").iter().copied().collect();
        let targets = as_one_row(&to_f32(&targets(&labels, 2)).view());
        let tables: Vec<Array2<f32>> = tables.iter().map(as_one_row).collect();
        let views: Vec<Table> = tables.iter().map(|table| table.view()).collect();
        let trainer = Trainer::of_one_batch(&views, PEOPLE, optimiser, |graph| {
            let loss = loss(graph);
            graph.tally(loss);
            loss
        });
        let trainer = trainer.unwrap();
        let start = self.weights(trainer.parameters());
        let fit = |_| Fit {
            key: Key(0),
            rows: vec![0],
            targets: targets.clone(),
            weights: start.clone(),
            own_tables: &[],
        };
        let (losses, end) = train(&trainer, device, fit, (1, steps, control)).remove(0);
        Trained { parameters: trainer.parameters().to_vec(), start, end, losses }
    }
}
