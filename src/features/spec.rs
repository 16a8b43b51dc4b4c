//! One kind of feature: measured, cleared of site and covariates, and with its gaps filled.
//!
//! *Measuring* turns each scan into values, such as Fisher's z of each edge. *Removal* takes site
//! and covariates out of those, and a *gap* is a missing value.

use std::collections::BTreeSet;
use std::sync::Arc;

use ndarray::{Array1, Array2, Axis};

use super::options::{Estimator, FeatureOptions, Harmonise, Measure, TangentMean};
use super::positive::Reference;
use super::removal::Removal;
use super::terms::{self, Term};
use super::{gaps, tangent};
use crate::base::linalg::{Moments, column_moments, to_f32};
use crate::base::state::{check_shape, damaged, stored_fields};
use crate::base::{Error, Result, Run, bad_data, bad_usage, list, memory};
use crate::cohort::{Cohort, Scale};

/// There are no more different measures than this.
const MOST_MEASURES: usize = 6;
/// For uniqueness. It is high, so that the inverse is steady even for a short scan.
const UNIQUENESS_SHRINKAGE: f32 = 0.5;
/// Keeps Fisher's z finite, at 7.25.
const LARGEST_R: f32 = 0.999_999;
/// A thread transforms so many scans at a time.
const SCANS_AT_ONCE: usize = 64;

#[derive(Clone, Debug, PartialEq)]
enum Source {
    Brain(Measure),
    /// See [`tangent::uniqueness`].
    Uniqueness,
    /// Columns of the table, such as site and age.
    Confounds(Vec<usize>),
}

/// One kind of feature, and how it is made.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    source: Source,
    estimator: Estimator,
    shrinkage: f32,
    tangent_mean: TangentMean,
    harmonise: bool,
}

/// What measuring learned from the training people.
#[derive(Default)]
struct MeasureState {
    /// Whether shrinkage was estimated for each person, which then needs time series ever after.
    estimated: bool,
    /// The square root of the tangent space's reference matrix.
    root: Option<Array2<f32>>,
    /// How the confounds are coded.
    terms: Option<Vec<Term>>,
}
stored_fields!(MeasureState, notes = [estimated, terms], parts = [root]);

/// All that making one kind of feature learned from the training people.
#[derive(Default)]
pub struct FeatureState {
    measure: MeasureState,
    removal: Option<Removal>,
    /// Each feature's mean and standard deviation.
    pub mean: Array1<f32>,
    pub spread: Array1<f32>,
}
stored_fields!(FeatureState, notes = [], parts = [removal, mean, spread], inline = [measure]);

pub struct Features {
    pub state: Arc<FeatureState>,
    /// People x features, with no gaps.
    pub values: Array2<f32>,
}

impl Spec {
    /// These columns of the table in place of the brain.
    pub fn of_confounds(columns: Vec<usize>) -> Self {
        Self {
            source: Source::Confounds(columns),
            estimator: Estimator::Fixed,
            shrinkage: 0.0,
            tangent_mean: TangentMean::Arithmetic,
            harmonise: false,
        }
    }

    /// How little of each region the others explain.
    pub fn uniqueness(harmonise: Harmonise) -> Self {
        Self {
            source: Source::Uniqueness,
            estimator: Estimator::Fixed,
            shrinkage: UNIQUENESS_SHRINKAGE,
            tangent_mean: TangentMean::Arithmetic,
            harmonise: harmonise.is_on(),
        }
    }

    /// People x the coded columns whose effect is taken out of these features.
    pub fn removed_columns(&self, train: &Cohort) -> Result<Array2<f64>> {
        let mut columns = Vec::new();
        if !matches!(self.source, Source::Confounds(_)) {
            columns.extend(&train.roles.covariates);
            columns.extend(train.roles.site.filter(|_| self.harmonise));
        }
        terms::coded(train, &columns, &[])
    }

    /// One for each measure that the options name.
    pub fn all(FeatureOptions { measures, harmonise }: &FeatureOptions) -> Result<Vec<Self>> {
        if !(1..=MOST_MEASURES).contains(&measures.connectivity.len()) {
            return Err(bad_usage!("'connectivity' must name from one to six measures."));
        }
        let spec = |&measure: &Measure| Self {
            source: Source::Brain(measure),
            estimator: match measure {
                Measure::LedoitWolf => Estimator::LedoitWolf,
                _ => measures.estimator,
            },
            shrinkage: measures.shrinkage as f32,
            tangent_mean: measures.tangent_mean,
            harmonise: harmonise.is_on(),
        };
        Ok(measures.connectivity.iter().map(spec).collect())
    }

    /// Like `all`, for a caller that needs a value for each edge.
    pub fn on_edges(options: &FeatureOptions) -> Result<Vec<Self>> {
        let specs = Self::all(options)?;
        if !specs.iter().all(Self::is_edges) {
            return Err(bad_usage!(
                "connectivity=regional has no edges; use it with the model linear."
            ));
        }
        Ok(specs)
    }

    /// Like `on_edges`, for a caller that needs exactly one measure.
    pub fn single(options: &FeatureOptions) -> Result<Self> {
        match &Self::on_edges(options)?[..] {
            [spec] => Ok(spec.clone()),
            _ => Err(bad_usage!("Name only one measure in 'connectivity'.")),
        }
    }

    /// Whether there is one feature for each edge.
    pub fn is_edges(&self) -> bool {
        matches!(self.source, Source::Brain(measure) if measure != Measure::Regional)
    }

    /// Learns every step from these people, and gives their features.
    pub fn fit(&self, train: &Cohort, run: &Run) -> Result<Features> {
        let (measure, mut values) = self.fit_measure(train, run)?;
        let removal = match self.source {
            Source::Brain(_) | Source::Uniqueness => Removal::fit(&values, train, self.harmonise)?,
            Source::Confounds(_) => None,
        };
        if let Some(removal) = &removal {
            removal.apply(&mut values, train)?;
        }
        // Gaps are filled last. A site's shift, taken from a filled value, would set those people
        // apart.
        let Moments { mean, mut spread } = column_moments(values.view());
        let had_gaps = gaps::fill(&mut values, &mean);
        if had_gaps {
            spread = column_moments(values.view()).spread;
        }
        let state = Arc::new(FeatureState { measure, removal, mean, spread });
        Ok(Features { state, values })
    }

    /// Anyone's features, by what was learned from the training people.
    pub fn apply(&self, state: &Arc<FeatureState>, cohort: &Cohort, run: &Run) -> Result<Features> {
        require_memory(cohort)?;
        let mut values = self.measure(cohort, &state.measure, run)?;
        check_shape("mean", &state.mean, &[values.ncols()])?;
        check_shape("spread", &state.spread, &[values.ncols()])?;
        if let Some(removal) = &state.removal {
            removal.apply(&mut values, cohort)?;
        }
        gaps::fill(&mut values, &state.mean);
        let state = Arc::clone(state);
        Ok(Features { state, values })
    }

    /// Like `apply`, with nothing removed.
    pub fn unadjusted(
        &self,
        state: &FeatureState,
        cohort: &Cohort,
        run: &Run,
    ) -> Result<Array2<f32>> {
        let mut values = self.measure(cohort, &state.measure, run)?;
        check_shape("mean", &state.mean, &[values.ncols()])?;
        gaps::fill(&mut values, &state.mean);
        Ok(values)
    }

    /// The measure alone, fitted on these people: nothing is removed, and gaps stay NaN.
    pub fn measured(&self, cohort: &Cohort, run: &Run) -> Result<Array2<f32>> {
        self.fit_measure(cohort, run).map(|(_, values)| values)
    }

    fn fit_measure(&self, train: &Cohort, run: &Run) -> Result<(MeasureState, Array2<f32>)> {
        require_memory(train)?;
        self.check_scale(train)?;
        let estimated = self.estimator == Estimator::LedoitWolf && train.has_signals();
        let mut state = MeasureState { estimated, root: None, terms: None };
        if self.source == Source::Brain(Measure::Tangent) {
            let shrinkages = self.shrinkages(train, &state)?;
            let (reference, values) = tangent::fit(train, &shrinkages, self.tangent_mean, run)?;
            state.root = Some(reference.root);
            return Ok((state, values));
        }
        if let Source::Confounds(columns) = &self.source {
            state.terms = Some(terms::learn(train, &[], columns)?);
        }
        let values = self.measure(train, &state, run)?;
        Ok((state, values))
    }

    /// Fails if the measure needs correlations, and the cohort's values are raw.
    fn check_scale(&self, cohort: &Cohort) -> Result<()> {
        let Source::Brain(measure) = self.source else { return Ok(()) };
        let name = match measure {
            Measure::Pearson | Measure::Regional => return Ok(()),
            Measure::Fisher => "fisher",
            Measure::LedoitWolf => "ledoit_wolf",
            Measure::Partial => "partial",
            Measure::Tangent => "tangent",
        };
        if cohort.record.scale == Scale::Raw {
            return Err(bad_usage!(
                "connectivity={name} needs correlations, and values=raw says that these are none. \
                 Set connectivity=pearson to use the values as they are."
            ));
        }
        Ok(())
    }

    /// People x features, with NaN where a value is missing.
    fn measure(&self, cohort: &Cohort, state: &MeasureState, run: &Run) -> Result<Array2<f32>> {
        let measure = match self.source {
            Source::Brain(measure) => measure,
            Source::Uniqueness => return tangent::uniqueness(cohort, self.shrinkage, run),
            Source::Confounds(_) => {
                let coding = state.terms.as_ref().ok_or_else(|| damaged("terms"))?;
                return Ok(to_f32(&terms::matrix(coding, cohort, &[])?));
            }
        };
        match measure {
            Measure::Pearson => cohort.edges(),
            Measure::Fisher => {
                let mut values = cohort.edges()?;
                run.map_owned(
                    values.axis_chunks_iter_mut(Axis(0), SCANS_AT_ONCE),
                    |_, mut scans| {
                        scans.mapv_inplace(|r| r.clamp(-LARGEST_R, LARGEST_R).atanh());
                        Ok(())
                    },
                )?;
                Ok(values)
            }
            Measure::LedoitWolf => {
                let kept = 1.0 - Array1::from(self.shrinkages(cohort, state)?);
                Ok(cohort.edges()? * kept.insert_axis(Axis(1)))
            }
            Measure::Partial => tangent::partial(cohort, &self.shrinkages(cohort, state)?, run),
            Measure::Tangent => {
                let root = state.root.as_ref().ok_or_else(|| damaged("root"))?;
                check_shape("root", root, &[cohort.regions(); 2])?;
                let reference = Reference::from_root(root.clone());
                Ok(tangent::embed(cohort, &self.shrinkages(cohort, state)?, &reference, run)?.edges)
            }
            Measure::Regional => regional(cohort),
        }
    }

    /// For each person, the weight of the identity matrix.
    fn shrinkages(&self, cohort: &Cohort, state: &MeasureState) -> Result<Vec<f32>> {
        if !state.estimated {
            return Ok(vec![self.shrinkage; cohort.size()]);
        }
        let signals = cohort.scans.iter().map(|scan| scan.data.signal.as_ref());
        signals.map(|signal| Ok(signal.ok_or_else(needs_series)?.shrinkage)).collect()
    }
}

/// People x (each region's autocorrelation, then each region's amplitude).
fn regional(cohort: &Cohort) -> Result<Array2<f32>> {
    let mut values = Vec::new();
    for scan in &cohort.scans {
        values.extend_from_slice(&scan.data.signal.as_ref().ok_or_else(needs_series)?.regional);
    }
    Ok(Array2::from_shape_vec((cohort.size(), 2 * cohort.regions()), values).expect("equal sizes"))
}

/// For the features and one working copy, in single precision.
fn require_memory(cohort: &Cohort) -> Result<()> {
    let bytes_per_value = 2.0 * size_of::<f32>() as f64;
    let bytes = bytes_per_value * cohort.size() as f64 * cohort.edge_count() as f64;
    memory::require(bytes, "Connectivity for this cohort")
}

fn needs_series() -> Error {
    bad_data!(
        "These features need time series, and this cohort has only matrices. Load the time \
         series, or fit the model on matrices."
    )
}

/// The columns that a saved model removes from a new cohort. Fails if that lacks a covariate, and
/// adds to its warnings any gaps in those columns and any sites that the model does not know.
pub fn check_newcomers(states: &[&FeatureState], cohort: &mut Cohort) -> Result<Vec<usize>> {
    let mut removed = BTreeSet::new();
    let mut unknown_sites = BTreeSet::new();
    for removal in states.iter().filter_map(|state| state.removal.as_ref()) {
        removed.extend(removal.columns_in(cohort)?);
        unknown_sites.extend(removal.unknown_sites(cohort));
    }
    for &column in &removed {
        cohort.warn_of_gaps(column);
    }
    if !unknown_sites.is_empty() {
        let names = unknown_sites.iter().map(|name| if name.is_empty() { "no site" } else { name });
        cohort.warn(format!(
            "The model harmonises only the sites that it was fitted on. Left as they are: {}.",
            list(names)
        ));
    }
    Ok(Vec::from_iter(removed))
}
