//! Checks a model against the PyTorch cases in `tests/oracle`, on every device.

use std::path::Path;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayD, Axis, Ix2};

use super::neural::{self, Details, Tables};
use crate::base::linalg::single;
use crate::base::{Key, Run, State};
use crate::cohort::{Cohort, Network};
use crate::engine::tests::{assert_close, devices, train};
use crate::engine::{Fit, Graph, Inference, Optimiser, Parameter, Table, Tensor, Trainer};
use crate::features::Features;
use crate::io::archive::Archive;
use crate::io::{Arrays, MemoryOptions, from_memory};

const TOLERANCE: f64 = 1e-4;

pub struct Oracle(std::collections::BTreeMap<String, ArrayD<f64>>);

impl Oracle {
    pub fn open(name: &str) -> Self {
        let mut archive = Archive::open(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/oracle/{name}.npz")),
        )
        .unwrap();
        let names: Vec<String> = archive.entries.iter().map(|entry| entry.name.clone()).collect();
        Self(
            names
                .into_iter()
                .map(|name| (name.clone(), archive.read(&name).unwrap().numbers().unwrap().clone()))
                .collect(),
        )
    }

    pub fn get(&self, name: &str) -> &ArrayD<f64> {
        &self.0[name]
    }

    pub fn matrix(&self, name: &str) -> Array2<f32> {
        single(self.get(name))
            .into_dimensionality::<Ix2>()
            .unwrap()
            .as_standard_layout()
            .into_owned()
    }

    pub fn networks(&self) -> Vec<Network> {
        let regions = |row| crate::stats::rows_where(row, |&member: &f32| member > 0.0);
        self.matrix("in.networks")
            .rows()
            .into_iter()
            .map(|row| Network { name: String::new(), regions: regions(row) })
            .collect()
    }

    /// The cohort, and its edges as one channel.
    pub fn cohort(&self) -> (Cohort, Vec<Arc<Features>>) {
        let options = MemoryOptions::default();
        let cohort =
            from_memory(Arrays::Double(self.get("in.fc").view()), options, &Run::new(1)).unwrap();
        let unused = Array1::zeros(cohort.edge_count());
        let features = Features {
            state: State::default(),
            values: cohort.edges(),
            mean: unused.clone(),
            spread: unused,
        };
        (cohort, vec![features.into()])
    }

    /// PyTorch keeps a layer's matrix as outputs x inputs, and bnkit the other way.
    fn parameter(&self, kind: &str, Parameter { name, .. }: &Parameter) -> Vec<f64> {
        let values = self.get(&format!("{kind}.{name}"));
        if name.ends_with("weight") {
            values.t().iter().copied().collect()
        } else {
            values.iter().copied().collect()
        }
    }

    pub fn weights(&self, parameters: &[Parameter]) -> Vec<f32> {
        assert_eq!(
            parameters.len(),
            self.0.keys().filter(|key| key.starts_with("weight.")).count()
        );
        parameters
            .iter()
            .flat_map(|parameter| self.parameter("weight", parameter))
            .map(|value| value as f32)
            .collect()
    }

    /// What a network shows of the cohort, with the oracle's weights.
    pub fn details(&self, network: &dyn neural::Network, tables: &Tables, control: f32) -> Details {
        let forward = |graph: &Graph| graph.output(network.forward(graph, tables.sizes(2)).scores);
        let weights = self.weights(Inference::new(1, forward).unwrap().parameters());
        neural::details(network, tables, 2, &(weights, control)).unwrap()
    }

    pub fn check_output(&self, name: &str, found: impl IntoIterator<Item = f32>) {
        assert_close(
            name,
            &found.into_iter().collect::<Vec<_>>(),
            &self.get(name).iter().copied().collect::<Vec<_>>(),
            TOLERANCE,
        );
    }

    /// The loss, every gradient and ten steps of AdamW.
    pub fn check_training(
        &self,
        tables: &[Table],
        control: f32,
        loss: impl Fn(&Graph) -> Tensor<'_>,
    ) {
        // The batch must keep the oracle's order in every epoch, since AFMDD pairs neighbours.
        // So all people travel as one row, which the graph then sees as its batch.
        let labels: Vec<f64> = self.get("in.labels").iter().copied().collect();
        let (people, targets) = (labels.len(), single(&super::targets(&labels, 2)));
        let whole = |table: &Table| {
            table.to_owned().into_shape_with_order(table.len()).unwrap().insert_axis(Axis(0))
        };
        let tables: Vec<Array2<f32>> = tables.iter().map(whole).collect();
        let views: Vec<Table> = tables.iter().map(|table| table.view()).collect();
        // With so large a step of plain SGD, the change of a weight is its gradient to full precision.
        const LEAP: f32 = 1e9;
        let optimisers = [
            (Optimiser { rate: LEAP, weight_decay: 0.0, momentum: Some(0.0) }, 1),
            (Optimiser { rate: 1e-3, weight_decay: 0.01, momentum: None }, 10),
        ];
        for (device, (optimiser, steps)) in
            devices().iter().flat_map(|device| optimisers.map(|pair| (device, pair)))
        {
            let trainer = Trainer::of_one_batch(&views, people, optimiser, |graph| {
                let loss = loss(graph);
                graph.tally(loss);
                loss
            });
            let start = self.weights(trainer.parameters());
            let fit = |_| Fit {
                key: Key(0),
                rows: vec![0],
                targets: whole(&targets.view()),
                weights: start.clone(),
            };
            let (losses, weights) = train(&trainer, device, fit, (1, steps, control)).remove(0);
            self.check_output(if steps == 1 { "loss" } else { "losses" }, losses);
            for parameter in trainer.parameters() {
                let (before, after) =
                    (&start[parameter.range.clone()], &weights[parameter.range.clone()]);
                let (kind, found) = if steps == 1 {
                    ("grad", before.iter().zip(after).map(|(a, b)| (a - b) / LEAP).collect())
                } else {
                    ("final", after.to_vec())
                };
                assert_close(
                    &format!("{kind}.{} on {}", parameter.name, device.name()),
                    &found,
                    &self.parameter(kind, parameter),
                    TOLERANCE,
                );
            }
        }
    }
}
