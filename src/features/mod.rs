//! From a cohort to a matrix of people x features. Each step is fitted on training people, with no
//! label, and then applied to anyone.

pub mod design;
mod harmonise;
pub mod networks;
mod positive;
mod tangent;

use std::sync::{Arc, Mutex};

use ndarray::{Array1, Array2};

pub use harmonise::check_newcomers;

use crate::base::linalg::column_moments;
use crate::base::{Opt, Options, Result, Run, State, Type, bad_data, bad_usage, memory};
use crate::cohort::Cohort;

pub const KINDS: &[&str] = &["pearson", "fisher", "ledoit_wolf", "partial", "tangent", "regional"];

/// The options of this folder, with a model's tuned and reference connectivity.
pub const fn options(tuned: &'static str, reference: &'static str) -> [Opt; 5] {
    [
        Opt::new("connectivity", Type::List(&Type::Choice(KINDS)), tuned, "The measures to use. regional is not connectivity but each region's lag-1 autocorrelation and relative amplitude, for linear only").reference(reference),
        Opt::new("estimator", Type::Choice(&["fixed", "ledoit_wolf"]), "fixed", "How far partial and tangent shrink correlations: by 'shrinkage', or by Ledoit and Wolf's estimate where there are time series").reference("ledoit_wolf"),
        Opt::new("shrinkage", Type::Real(0.0, 0.99), "0.5", "The weight of the identity matrix where shrinkage is fixed").reference("0.1"),
        Opt::new("tangent_mean", Type::Choice(&["arithmetic", "geometric"]), "arithmetic", "The reference point of the tangent space").reference("geometric"),
        Opt::new("harmonise", Type::Flag, "false", "Remove site effects with ComBat, fitted on the training people without their labels"),
    ]
}

/// One kind of feature, and how it is made.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    /// One of [`KINDS`], or `confounds`.
    pub kind: &'static str,
    ledoit_wolf: bool,
    shrinkage: f32,
    geometric: bool,
    pub harmonise: bool,
}

impl Spec {
    /// Site, age, sex and motion in place of the brain.
    pub const CONFOUNDS: Self = Self {
        kind: "confounds",
        ledoit_wolf: false,
        shrinkage: 0.0,
        geometric: false,
        harmonise: false,
    };

    pub fn all(options: &Options) -> Result<Vec<Self>> {
        let spec = |name: &&str| {
            let kind = KINDS.iter().find(|kind| *kind == name)?;
            Some(Self {
                kind,
                ledoit_wolf: *kind == "ledoit_wolf" || options.is("estimator", "ledoit_wolf"),
                shrinkage: options.real("shrinkage") as f32,
                geometric: options.is("tangent_mean", "geometric"),
                harmonise: options.flag("harmonise"),
            })
        };
        let specs: Vec<Self> = options.texts("connectivity").iter().filter_map(spec).collect();
        match specs.len() {
            1..=6 => Ok(specs),
            _ => Err(bad_usage!("'connectivity' must name from one to six measures.")),
        }
    }

    /// Like `all`, for a user that needs a value for each edge.
    pub fn on_edges(options: &Options) -> Result<Vec<Self>> {
        let specs = Self::all(options)?;
        match specs.iter().all(Self::is_edges) {
            true => Ok(specs),
            false => {
                Err(bad_usage!("connectivity=regional has no edges; use it with the model linear."))
            }
        }
    }

    /// Like `on_edges`, for a user of exactly one measure.
    pub fn single(options: &Options) -> Result<Self> {
        let specs = <[Self; 1]>::try_from(Self::on_edges(options)?);
        specs.map(|[spec]| spec).map_err(|_| bad_usage!("Name only one measure in 'connectivity'."))
    }

    pub fn is_edges(&self) -> bool {
        !["regional", "confounds"].contains(&self.kind)
    }

    /// Each person's shrinkage. A model that was fitted with estimates needs them ever after.
    fn shrinkages(&self, cohort: &Cohort, state: &State) -> Result<Vec<f32>> {
        if !state.note::<bool>("estimated")? {
            return Ok(vec![self.shrinkage; cohort.size()]);
        }
        let estimates: Option<_> =
            cohort.scans.iter().map(|scan| Some(scan.data.signal.as_ref()?.shrinkage)).collect();
        estimates.ok_or_else(needs_series)
    }

    /// The measure itself, with NaN where it is missing.
    fn measure(&self, cohort: &Cohort, state: &State, run: &Run) -> Result<Array2<f32>> {
        Ok(match self.kind {
            "pearson" => cohort.edges(),
            "fisher" => cohort.edges().mapv_into(|r| r.clamp(-0.999_999, 0.999_999).atanh()),
            "ledoit_wolf" => {
                cohort.edges()
                    * (1.0 - Array1::from(self.shrinkages(cohort, state)?))
                        .insert_axis(ndarray::Axis(1))
            }
            "partial" => tangent::partial(cohort, &self.shrinkages(cohort, state)?, run)?,
            "tangent" => {
                let root = state.matrix("root", cohort.regions(), cohort.regions())?;
                let reference = positive::Reference::from_root(root);
                tangent::embed(cohort, &self.shrinkages(cohort, state)?, &reference, run)?.edges
            }
            "regional" => {
                let rows: Option<Vec<_>> = cohort
                    .scans
                    .iter()
                    .map(|scan| Some(&scan.data.signal.as_ref()?.regional[..]))
                    .collect();
                Array2::from_shape_vec(
                    (cohort.size(), 2 * cohort.regions()),
                    rows.ok_or_else(needs_series)?.concat(),
                )
                .expect("equal sizes")
            }
            _ => {
                design::matrix(&state.note::<Vec<_>>("terms")?, cohort)?.mapv(|value| value as f32)
            }
        })
    }

    /// The measure for the people that it is fitted on, before anything is filled or removed.
    pub fn fit_measure(&self, train: &Cohort, run: &Run) -> Result<(State, Array2<f32>)> {
        memory::require(
            8.0 * train.size() as f64 * train.edge_count() as f64,
            "Connectivity for this cohort",
        )?;
        if train.record.scale == crate::cohort::Scale::Raw
            && self.is_edges()
            && self.kind != "pearson"
        {
            return Err(bad_usage!(
                "connectivity={} needs correlations, and values=raw says that these are none. Set connectivity=pearson to use the values as they are.",
                self.kind
            ));
        }
        let mut state =
            State::default().noting("estimated", self.ledoit_wolf && train.has_signals());
        if self.kind == "tangent" {
            let (reference, edges) =
                tangent::fit(train, &self.shrinkages(train, &state)?, self.geometric, run)?;
            return Ok((state.with("root", reference.root), edges));
        }
        if self.kind == "confounds" {
            state = state.noting("terms", design::terms(train, &design::confounds(train))?);
        }
        let values = self.measure(train, &state, run)?;
        Ok((state, values))
    }

    pub fn fit(&self, train: &Cohort, run: &Run) -> Result<Features> {
        let (mut state, mut values) = self.fit_measure(train, run)?;
        let removal = if self.kind == "confounds" {
            None
        } else {
            harmonise::fit(&values, train, self.harmonise)?
        };
        if let Some(removal) = &removal {
            harmonise::apply(&mut values, removal, train)?;
            state = state.holding("removal", removal);
        }
        // Gaps are filled last. A site's shift, taken from a filled value, would set those people apart.
        let (mean, mut spread) = column_moments(values.view());
        if fill(&mut values, &mean) {
            spread = column_moments(values.view()).1;
        }
        Ok(Features {
            state: state.with("mean", mean.clone()).with("spread", spread.clone()),
            values,
            mean,
            spread,
        })
    }

    pub fn apply(&self, state: &State, cohort: &Cohort, run: &Run) -> Result<Features> {
        memory::require(
            8.0 * cohort.size() as f64 * cohort.edge_count() as f64,
            "Connectivity for this cohort",
        )?;
        let mut values = self.measure(cohort, state, run)?;
        let vector = |name| state.vector(name, values.ncols());
        let (mean, spread) = (vector("mean")?, vector("spread")?);
        if state.notes.contains_key("removal.sites") {
            harmonise::apply(&mut values, &state.part("removal"), cohort)?;
        }
        fill(&mut values, &mean);
        Ok(Features { state: state.clone(), values, mean, spread })
    }
}

fn needs_series() -> crate::base::Error {
    bad_data!(
        "These features need time series, and this cohort has only matrices. Load the time series, or fit the model on matrices."
    )
}

/// Replaces missing values, and tells whether there were any.
fn fill(values: &mut Array2<f32>, typical: &Array1<f32>) -> bool {
    let mut any = false;
    for row in values
        .rows_mut()
        .into_iter()
        .filter(|row| row.fold(false, |found, value| found | value.is_nan()))
    {
        any = true;
        ndarray::azip!((value in row, &typical in typical) if value.is_nan() { *value = typical });
    }
    any
}

pub struct Features {
    pub state: State,
    pub values: Array2<f32>,
    /// Of the training people.
    pub mean: Array1<f32>,
    pub spread: Array1<f32>,
}

/// People whose features are remembered, so that the models of one fold make each kind once.
pub struct People {
    pub cohort: Cohort,
    made: Mutex<Vec<(Spec, Arc<Features>)>>,
}

impl People {
    pub fn new(cohort: Cohort) -> Self {
        Self { cohort, made: Mutex::default() }
    }

    /// Features by a fitted state, or with `None` fitted on these people.
    pub fn features(&self, spec: &Spec, state: Option<&State>, run: &Run) -> Result<Arc<Features>> {
        let mut made = self.made.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if let Some((_, features)) = made.iter().find(|(known, _)| known == spec) {
            return Ok(Arc::clone(features));
        }
        let features = Arc::new(state.map_or_else(
            || spec.fit(&self.cohort, run),
            |state| spec.apply(state, &self.cohort, run),
        )?);
        made.push((spec.clone(), Arc::clone(&features)));
        Ok(features)
    }

    /// The features of several kinds, whose states were stored by [`store`].
    pub fn channels(
        &self,
        specs: &[Spec],
        state: Option<&State>,
        run: &Run,
    ) -> Result<Vec<Arc<Features>>> {
        let own = |number: usize| state.map(|state| state.part(&format!("features.{number}")));
        specs
            .iter()
            .enumerate()
            .map(|(number, spec)| self.features(spec, own(number).as_ref(), run))
            .collect()
    }
}

pub fn store(channels: &[Arc<Features>]) -> State {
    channels.iter().enumerate().fold(State::default(), |all, (number, own)| {
        all.holding(&format!("features.{number}"), &own.state)
    })
}
