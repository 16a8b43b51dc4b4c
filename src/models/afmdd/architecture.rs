//! What AFMDD says of itself, to studies and to the code that trains deep models.

use ndarray::Array1;

use super::network::AfmddNetwork;
use super::options::{AfmddOptions, FirstLayer};
use super::sample::{SampleCache, Sampler};
use crate::base::state::{check_shape, stored_fields};
use crate::base::{Result, bad_usage};
use crate::cohort::{Cohort, Network as Subnetwork, edges};
use crate::features::networks::mean_edges;
use crate::features::{Harmonise, MeasureOptions};
use crate::models::neural::{Architecture, DeepOptions, INTEGRATED_GRADIENTS, Network, Neural};
use crate::models::{Attribution, CommonOptions, FitFacts, Footprint, Method, Recipe};

/// The attention between subgraphs grows with the square of this.
const MOST_SUBGRAPHS: usize = 512;
/// Copies of the first layer, as measured: for training, and for each member that is kept.
const COPIES_IN_TRAINING: f64 = 10.0;
const COPIES_FOR_EACH_MEMBER: f64 = 3.0;

impl Recipe for AfmddOptions {
    fn method(&self, common: &CommonOptions) -> Result<Box<dyn Method>> {
        Neural::boxed(self.clone(), common)
    }

    fn measures(&self) -> Option<&MeasureOptions> {
        Some(&self.deep.features.measures)
    }

    fn harmonise(&self) -> Harmonise {
        self.deep.features.harmonise
    }

    /// A regional first layer has `width` weights for each end of each edge.
    fn footprint(&self) -> Footprint {
        let copies = COPIES_IN_TRAINING + COPIES_FOR_EACH_MEMBER * self.deep.ensemble as f64;
        self.deep.footprint(match self.first_layer {
            FirstLayer::Regional => 2.0 * self.width as f64 * copies,
            FirstLayer::Shared => 0.0,
        })
    }

    fn describe(&self, _: &FitFacts) -> Vec<String> {
        self.deep.describe()
    }

    fn attribution(&self) -> Attribution {
        INTEGRATED_GRADIENTS
    }
}

pub struct AfmddState {
    /// The training people's mean of each edge, which stands in for a missing one in a graph.
    fill: Array1<f32>,
}
stored_fields!(AfmddState, notes = [], parts = [fill]);

impl Architecture for AfmddOptions {
    type State = AfmddState;
    type Cache = SampleCache;

    fn deep_options(&self) -> &DeepOptions {
        &self.deep
    }

    fn standardises(&self) -> bool {
        self.standardise
    }

    fn fit(&self, train: &Cohort, _: &[Subnetwork], output_count: usize) -> Result<AfmddState> {
        if output_count == 1 {
            return Err(bad_usage!(
                "AFMDD's subgraphs vote for classes. For a continuous target use linear, kdbrain \
                 or stack."
            ));
        }
        Ok(AfmddState { fill: mean_edges(train) })
    }

    fn network<'a>(
        &'a self,
        state: &AfmddState,
        networks: &[Subnetwork],
        region_count: usize,
        cache: Option<&'a SampleCache>,
    ) -> Result<Box<dyn Network + 'a>> {
        let sampler = Sampler {
            options: self,
            networks: networks.to_vec(),
            region_count,
            fill: state.fill.clone(),
            cache,
        };
        if sampler.subgraph_count() > MOST_SUBGRAPHS {
            return Err(bad_usage!(
                "There would be {} subgraphs; the limit is {MOST_SUBGRAPHS}. Lower 'centres'.",
                sampler.subgraph_count()
            ));
        }
        check_shape("fill", &state.fill, &[edges::count(region_count)])?;
        Ok(Box::new(AfmddNetwork { options: self, sampler }))
    }
}
