//! Removes covariates by least squares, and site effects by parametric ComBat (Johnson et al. 2007).
//!
//! No label is used. A site that training did not see, or saw fewer than three times, is left as it is.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, Axis, azip, s};

use super::design::{self, Term};
use crate::base::linalg::{column_moments, double, inverse, single};
use crate::base::{Result, State, list};
use crate::cohort::Cohort;
use crate::cohort::column::canonical;
use crate::stats::{mean, rows_where, variance};

const FEWEST_AT_A_SITE: usize = 3;

/// None if there is nothing to remove. Missing values stay missing.
pub fn fit(values: &Array2<f32>, train: &Cohort, with_sites: bool) -> Result<Option<State>> {
    let (names, sites) =
        if with_sites { train.sites() } else { (vec![String::new()], vec![0; train.size()]) };
    let terms = design::terms(train, &train.roles.covariates)?;
    if terms.is_empty() && names.len() < 2 {
        return Ok(None);
    }
    let members: Vec<Vec<usize>> =
        (0..names.len()).map(|site| rows_where(&sites, |&own| own == site)).collect();
    let covariates = design::matrix(&terms, train)?;
    // Centring within sites gives the slopes of a model with one intercept for each site.
    let mut within = covariates.clone();
    for rows in &members {
        let centre = covariates.select(Axis(0), rows).sum_axis(Axis(0)) / rows.len() as f64;
        rows.iter().for_each(|&row| within.row_mut(row).scaled_add(-1.0, &centre));
    }
    let lengths = crate::stats::hypothesis::column_squares(&covariates)
        .mapv(|sum| if sum > 0.0 { sum.sqrt().recip() } else { 0.0 });
    let within = within * &lengths;
    let solver = if terms.is_empty() {
        within.t().to_owned()
    } else {
        inverse(within.t().dot(&within).view())?.dot(&within.t())
    };
    let (solver, overall) =
        (single(&(solver * lengths.insert_axis(Axis(1)))), column_moments(values.view()).0);
    // A gap counts as its site's mean, and where the whole site has it, as everyone's.
    let without_gaps = |rows: &[usize]| {
        let mut own = values.select(Axis(0), rows) - &overall;
        let typical = column_moments(own.view()).0;
        super::fill(&mut own, &typical);
        own
    };
    let mut slopes = Array2::zeros((covariates.ncols(), values.ncols()));
    for rows in members.iter().filter(|_| !terms.is_empty()) {
        general_mat_mul(1.0, &solver.select(Axis(1), rows), &without_gaps(rows), 1.0, &mut slopes);
    }
    let moments = |rows: &Vec<usize>| {
        let mut own = values.select(Axis(0), rows) - &overall;
        general_mat_mul(-1.0, &single(&covariates.select(Axis(0), rows)), &slopes, 1.0, &mut own);
        let (centre, spread) = column_moments(own.view());
        (
            rows.len() as f64,
            double(&(centre + &overall)),
            double(&spread).mapv(|spread| spread * spread),
        )
    };
    let moments: Vec<Moments> = members.iter().map(moments).collect();
    let pooled = |of: fn(&Moments) -> &Array1<f64>| {
        moments.iter().fold(Array1::zeros(values.ncols()), |sum, site| {
            sum + of(site) * (site.0 / train.size() as f64)
        })
    };
    let (grand, noise) = (pooled(|site| &site.1), pooled(|site| &site.2));
    let adjusted = rows_where(&members, |rows| names.len() > 1 && rows.len() >= FEWEST_AT_A_SITE);
    let (mut shifts, mut scales) = (
        Array2::zeros((adjusted.len(), values.ncols())),
        Array2::ones((adjusted.len(), values.ncols())),
    );
    for (row, &site) in adjusted.iter().enumerate() {
        for (feature, shift, spread) in empirical_bayes(&moments[site], &grand, &noise) {
            (shifts[[row, feature]], scales[[row, feature]]) =
                ((shift * noise[feature].sqrt()) as f32, spread.sqrt().recip() as f32);
        }
    }
    let state = State::default()
        .noting("terms", terms)
        .noting("sites", adjusted.iter().map(|&site| canonical(&names[site])).collect::<Vec<_>>());
    Ok(Some(
        state
            .with("slopes", slopes)
            .with("grand", single(&grand))
            .with("shifts", shifts)
            .with("scales", scales),
    ))
}

/// A site's size, and each feature's mean and variance there.
type Moments = (f64, Array1<f64>, Array1<f64>);

/// A site's standardised shift and variance for each feature that varies there.
fn empirical_bayes(
    (count, means, variances): &Moments,
    grand: &Array1<f64>,
    noise: &Array1<f64>,
) -> Vec<(usize, f64, f64)> {
    let features = rows_where(variances, |&variance| variance > 0.0);
    let shifts: Vec<f64> =
        features.iter().map(|&at| (means[at] - grand[at]) / noise[at].sqrt()).collect();
    let spreads: Vec<f64> =
        features.iter().map(|&at| variances[at] / noise[at] * count / (count - 1.0)).collect();
    let (prior_shift, prior_variance) = (mean(shifts.iter().copied()), variance(&shifts));
    let (typical, scatter) = (mean(spreads.iter().copied()), variance(&spreads));
    let (shape, scale) = (2.0 + typical * typical / scatter, typical + typical.powi(3) / scatter);
    let posterior = |((&feature, &own_shift), &own_spread): ((&usize, &f64), &f64)| {
        let (mut shift, mut spread) = (own_shift, own_spread);
        // With too few features to estimate priors from, the site's own figures stand.
        for _ in (0..100).filter(|_| shape.is_finite()) {
            shift = (prior_variance * count * own_shift + spread * prior_shift)
                / (prior_variance * count + spread);
            let squares = (count - 1.0) * own_spread + count * (own_shift - shift).powi(2);
            let before = std::mem::replace(
                &mut spread,
                (0.5 * squares + scale) / (count / 2.0 + shape - 1.0),
            );
            if (spread - before).abs() < 1e-7 * before {
                break;
            }
        }
        (feature, shift, spread)
    };
    features.iter().zip(&shifts).zip(&spreads).map(posterior).collect()
}

pub fn apply(values: &mut Array2<f32>, state: &State, cohort: &Cohort) -> Result<()> {
    let covariates = single(&design::matrix(&state.note::<Vec<Term>>("terms")?, cohort)?);
    let (known, width): (Vec<String>, _) = (state.note("sites")?, values.ncols());
    general_mat_mul(
        -1.0,
        &covariates,
        &state.matrix("slopes", covariates.ncols(), width)?,
        1.0,
        values,
    );
    let (shifts, scales) =
        (state.matrix("shifts", known.len(), width)?, state.matrix("scales", known.len(), width)?);
    let (grand, (names, sites)) = (state.vector("grand", width)?, cohort.sites());
    for (row, &site) in values.rows_mut().into_iter().zip(&sites) {
        if let Some(site) = known.iter().position(|name| *name == canonical(&names[site])) {
            azip!((value in row, &grand in &grand, &shift in shifts.slice(s![site, ..]), &scale in scales.slice(s![site, ..])) {
                *value = (*value - grand - shift) * scale + grand;
            });
        }
    }
    Ok(())
}

/// Checks a new cohort against the removals anywhere in a saved model.
pub fn check_newcomers(model: &State, cohort: &mut Cohort) -> Result<()> {
    let mut unknown_sites = std::collections::BTreeSet::new();
    for prefix in model.notes.keys().filter_map(|key| key.strip_suffix("removal.sites")) {
        let removal = model.part(&format!("{prefix}removal"));
        for term in removal.note::<Vec<Term>>("terms")? {
            term.check(cohort)?;
        }
        let known: Vec<String> = removal.note("sites")?;
        let names = cohort.sites().0.into_iter().filter(|_| !known.is_empty());
        unknown_sites.extend(names.filter(|name| !known.contains(&canonical(name))));
    }
    if !unknown_sites.is_empty() {
        let names = unknown_sites.iter().map(|name| if name.is_empty() { "no site" } else { name });
        cohort.warn(format!(
            "The model harmonises only the sites that it was fitted on. Left as they are: {}.",
            list(names)
        ));
    }
    Ok(())
}
