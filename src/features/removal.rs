//! Removes covariates by least squares, and site effects by ComBat. No label is used.
//!
//! A value `y` of a person with covariates `x` at site `s` becomes
//! `(y - x slopes - grand - shift_s) * scale_s + grand`. A site that training did not see, or saw
//! too seldom, gets only the covariates removed.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, Axis, azip};

use super::combat::{self, SiteMoments};
use super::gaps;
use super::terms::{self, Term};
use crate::base::Result;
use crate::base::linalg::{Moments, column_moments, pseudo_inverse, spectral, to_f32, to_f64};
use crate::base::state::{check_shape, stored_fields};
use crate::cohort::Cohort;
use crate::cohort::column::{Levels, canonical};
use crate::stats::hypothesis::column_squares;
use crate::stats::positions_where;

/// With fewer scans, a site's variance rests on one difference.
pub const FEWEST_AT_A_SITE: usize = 3;

pub struct Removal {
    terms: Vec<Term>,
    /// Coded covariates x features.
    slopes: Array2<f32>,
    /// Each feature's mean over all sites.
    grand: Array1<f32>,
    /// The harmonised sites, in canonical spelling.
    sites: Vec<String>,
    /// Sites x features: what is subtracted.
    shifts: Array2<f32>,
    /// Sites x features: what the rest is then multiplied by.
    scales: Array2<f32>,
}
stored_fields!(Removal, notes = [terms, sites], parts = [slopes, grand, shifts, scales]);

/// The training people's values, with what the estimates are taken from.
struct Training<'a> {
    values: &'a Array2<f32>,
    /// Each feature's mean, which is taken off first to limit rounding in `f32`.
    mean: Array1<f32>,
    covariates: Array2<f64>,
    rows_by_site: Vec<Vec<usize>>,
}

impl Removal {
    /// None if there is nothing to remove.
    pub fn fit(values: &Array2<f32>, train: &Cohort, harmonise: bool) -> Result<Option<Self>> {
        // Without harmonising, everyone counts as one site, whose mean is the intercept.
        let one_site = || Levels { names: vec![String::new()], codes: vec![0; train.size()] };
        let Levels { names, codes: site_of_row } =
            if harmonise { train.sites() } else { one_site() };
        let terms = terms::learn(train, &train.roles.covariates, &train.roles.removed)?;
        if terms.is_empty() && names.len() < 2 {
            return Ok(None);
        }
        let rows_at = |site: usize| positions_where(&site_of_row, |&other| other == site);
        let mean = column_moments(values.view()).mean;
        let training = Training {
            values,
            mean,
            covariates: terms::matrix(&terms, train, &[])?,
            rows_by_site: (0..names.len()).map(rows_at).collect(),
        };
        let slopes = if terms.is_empty() {
            Array2::zeros((0, values.ncols()))
        } else {
            training.slopes(terms.iter().any(Term::is_nuisance))?
        };
        let moments: Vec<SiteMoments> =
            training.rows_by_site.iter().map(|rows| training.moments(rows, &slopes)).collect();
        let harmonised_sites = positions_where(&training.rows_by_site, |rows| {
            names.len() > 1 && rows.len() >= FEWEST_AT_A_SITE
        });
        let combat::Adjustments { grand, shifts, scales } =
            combat::fit(&moments, &harmonised_sites);
        let sites = harmonised_sites.iter().map(|&site| canonical(&names[site])).collect();
        Ok(Some(Self { terms, slopes, grand, sites, shifts, scales }))
    }

    /// Missing values stay missing.
    pub fn apply(&self, values: &mut Array2<f32>, cohort: &Cohort) -> Result<()> {
        let covariates = to_f32(&terms::matrix(&self.terms, cohort, &cohort.roles.withheld)?);
        let feature_count = values.ncols();
        check_shape("slopes", &self.slopes, &[covariates.ncols(), feature_count])?;
        check_shape("shifts", &self.shifts, &[self.sites.len(), feature_count])?;
        check_shape("scales", &self.scales, &[self.sites.len(), feature_count])?;
        check_shape("grand", &self.grand, &[feature_count])?;
        subtract_effects(values, &covariates, &self.slopes);

        let Levels { names, codes: site_of_row } = cohort.sites();
        for (row, &site) in values.rows_mut().into_iter().zip(&site_of_row) {
            let name = canonical(&names[site]);
            let Some(fitted_site) = self.sites.iter().position(|known| *known == name) else {
                continue;
            };
            let shifts = self.shifts.row(fitted_site);
            let scales = self.scales.row(fitted_site);
            azip!((value in row, &grand in &self.grand, &shift in shifts, &scale in scales) {
                *value = (*value - grand - shift) * scale + grand;
            });
        }
        Ok(())
    }

    /// The columns of a new cohort that are removed from it. Fails unless it has the covariates,
    /// coded as in training. A nuisance that it cannot supply is removed from nobody.
    pub fn columns_in(&self, cohort: &mut Cohort) -> Result<Vec<usize>> {
        let mut columns = Vec::new();
        for term in &self.terms {
            match term.position_in(cohort) {
                Ok(column) => columns.push(column),
                Err(error) if !term.is_nuisance() => return Err(error),
                Err(_) => {
                    let name = term.heading();
                    cohort.roles.withheld.extend(cohort.find_column(name).ok());
                    cohort.warn(format!(
                        "The model removes the effect of '{name}', which this cohort lacks or \
                         writes in other words. It is removed from nobody."
                    ));
                }
            }
        }
        Ok(columns)
    }

    /// A new cohort's sites that would be left as they are while others are harmonised.
    pub fn unknown_sites(&self, cohort: &Cohort) -> Vec<String> {
        if self.sites.is_empty() {
            return Vec::new();
        }
        let mut names = cohort.sites().names;
        names.retain(|name| !self.sites.contains(&canonical(name)));
        names
    }
}

/// `values -= covariates slopes`, in place.
fn subtract_effects(values: &mut Array2<f32>, covariates: &Array2<f32>, slopes: &Array2<f32>) {
    general_mat_mul(-1.0, covariates, slopes, 1.0, values);
}

impl Training<'_> {
    fn centred(&self, rows: &[usize]) -> Array2<f32> {
        self.values.select(Axis(0), rows) - &self.mean
    }

    /// The covariates less their site's mean, which has the effect of one intercept for each site.
    fn covariates_within_sites(&self) -> Array2<f64> {
        let mut within = self.covariates.clone();
        for rows in &self.rows_by_site {
            let centre =
                self.covariates.select(Axis(0), rows).sum_axis(Axis(0)) / rows.len() as f64;
            for &row in rows {
                within.row_mut(row).scaled_add(-1.0, &centre);
            }
        }
        within
    }

    /// `(X'X)^-1 X'` for the covariates within sites, `X`: coded covariates x people.
    fn least_squares_operator(&self, has_nuisances: bool) -> Result<Array2<f32>> {
        // Scaled by its whole length, no covariate is lost to the pseudo-inverse because of its
        // units, while one that is constant within sites stays the rounding noise that it is.
        let to_unit_length = column_squares(&self.covariates)
            .mapv(|squares| if squares > 0.0 { squares.sqrt().recip() } else { 0.0 });
        let scaled = self.covariates_within_sites() * &to_unit_length;
        let gram = scaled.t().dot(&scaled);
        let inverse = if has_nuisances {
            // Scan length may differ much between sites and, in one scan, a little within them.
            // A slope from less than one scan's worth of the variance would be noise, magnified.
            let least = 1.0 / scaled.nrows() as f64;
            spectral(gram.view(), |share| if share > least { share.recip() } else { 0.0 })?
        } else {
            pseudo_inverse(gram.view())?
        };
        let for_scaled = inverse.dot(&scaled.t());
        Ok(to_f32(&(for_scaled * to_unit_length.insert_axis(Axis(1)))))
    }

    /// Coded covariates x features: the operator times the values, summed site by site.
    fn slopes(&self, has_nuisances: bool) -> Result<Array2<f32>> {
        let operator = self.least_squares_operator(has_nuisances)?;
        let mut slopes = Array2::zeros((self.covariates.ncols(), self.values.ncols()));
        for rows in &self.rows_by_site {
            // A missing value counts as its site's mean, and where the whole site lacks it, as
            // everyone's.
            let mut site_values = self.centred(rows);
            let site_mean = column_moments(site_values.view()).mean;
            gaps::fill(&mut site_values, &site_mean);
            general_mat_mul(1.0, &operator.select(Axis(1), rows), &site_values, 1.0, &mut slopes);
        }
        Ok(slopes)
    }

    /// The moments of what the covariates leave at one site.
    fn moments(&self, rows: &[usize], slopes: &Array2<f32>) -> SiteMoments {
        let mut residuals = self.centred(rows);
        let covariates = to_f32(&self.covariates.select(Axis(0), rows));
        subtract_effects(&mut residuals, &covariates, slopes);
        let Moments { mean: residual_mean, spread } = column_moments(residuals.view());
        SiteMoments {
            size: rows.len() as f64,
            means: to_f64(&(residual_mean + &self.mean)),
            variances: to_f64(&spread).mapv(|spread| spread * spread),
        }
    }
}
