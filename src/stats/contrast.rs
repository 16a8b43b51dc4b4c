//! The effect of one variable beside nuisances, where scans come in families and their variances
//! differ.
//!
//! The estimate is generalised least squares with one correlation between any two scans of a
//! family, their *resemblance*. Its standard error takes nothing of that on trust: it is the
//! sandwich over families, in Bell and McCaffrey's (2002) unbiased form. So two groups of unrelated
//! people give Welch's t, and complete pairs the paired t.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate, s};

use super::freedom::Freedom;
use super::hypothesis::{Effect, column_squares, residuals, t_p_value};
use super::pick;
use crate::base::Result;
use crate::base::linalg::{eigen, spectral};

/// Any more, and the differences between families would count for nothing.
const MOST_RESEMBLANCE: f64 = 0.95;
/// Of columns that were orthonormal, less than this share of a squared length is none.
const NEGLIGIBLE: f64 = 1e-9;
/// The least squared ratio of a standard error to its slope, so that a perfect fit has a finite t.
const LEAST_RELATIVE_VARIANCE: f64 = 1e-16;

/// The right-hand side of a regression. Each list has one entry for each scan.
pub struct Regressors {
    pub variable: Vec<f64>,
    /// Orthonormal columns for the intercept and the nuisances.
    pub nuisance: Array2<f64>,
    /// The number of each scan's family, whose scans are neighbours.
    pub families: Vec<usize>,
}

impl Regressors {
    /// The same regression on some of the scans, in rising order.
    pub fn among(&self, rows: &[usize]) -> Self {
        Self {
            variable: pick(&self.variable, rows),
            nuisance: self.nuisance.select(Axis(0), rows),
            families: pick(&self.families, rows),
        }
    }

    fn family_rows(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let rows = |family: &[usize]| {
            end += family.len();
            end - family.len()..end
        };
        self.families.chunk_by(|a, b| a == b).map(rows).collect()
    }

    /// The correlation of residuals within families, as a mean over scans x columns.
    pub fn resemblance(&self, columns: ArrayView2<f64>) -> Result<f64> {
        let mut families = self.family_rows();
        families.retain(|rows| rows.len() > 1);
        if families.is_empty() {
            return Ok(0.0);
        }
        let unrelated = Contrast::new(self, 0.0)?;
        let errors = unrelated.errors(&unrelated.residuals(columns.to_owned()));
        let mut products = Array1::zeros(errors.ncols());
        let mut squares = Array1::zeros(errors.ncols());
        for rows in families {
            let others = rows.len() as f64 - 1.0;
            let of_family = errors.slice(s![rows, ..]).to_owned();
            let own_squares = column_squares(&of_family);
            products += &((of_family.sum_axis(Axis(0)).pow2() - &own_squares) / others);
            squares += &own_squares;
        }
        let correlation = super::mean(products / squares);
        Ok(if correlation > 0.0 { correlation.min(MOST_RESEMBLANCE) } else { 0.0 })
    }

    /// The variable's effect on scans x columns, with the resemblance that those show.
    pub fn effects(&self, columns: Array2<f64>, variance: Variance) -> Result<Vec<Effect>> {
        let contrast = Contrast::new(self, self.resemblance(columns.view())?)?;
        Ok(contrast.effects(&contrast.residuals(columns), variance))
    }
}

/// Which variance a test takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Variance {
    Robust,
    /// The robust or the pooled one, whichever is larger. For values far from normal, such as 0
    /// and 1, where a small group may by chance show no variance at all.
    Cautious,
}

/// [`Regressors`], whitened and ready for any number of columns.
pub struct Contrast {
    families: Vec<Range<usize>>,
    resemblance: f64,
    nuisance: Array2<f64>,
    /// What the nuisance leaves of the variable, at unit length, and the length that it had.
    direction: Array1<f64>,
    length: f64,
    /// A family's errors times these are its part in the error of the estimate.
    error_weights: Array1<f64>,
    /// None if the effect or its variance cannot be estimated.
    freedom: Option<Freedom>,
}

impl Contrast {
    pub fn new(regressors: &Regressors, resemblance: f64) -> Result<Self> {
        let families = regressors.family_rows();
        let whitened = |columns| whiten(columns, &families, resemblance);
        let nuisance = orthonormal_again(&whitened(regressors.nuisance.clone()))?;
        let variable = Array1::from(regressors.variable.clone()).insert_axis(Axis(1));
        let rest = residuals(&nuisance, whitened(variable));
        let length = column_squares(&rest)[0].sqrt();
        let direction = if length > 0.0 { rest / length } else { rest };
        let fitted = concatenate![Axis(1), nuisance, direction];
        let direction = direction.remove_axis(Axis(1));
        let error_weights = inflated(&direction, &fitted, &families)?;
        let freedom = Freedom::new(&regressors.variable, &error_weights, &fitted, &families);
        Ok(Self { families, resemblance, nuisance, direction, length, error_weights, freedom })
    }

    /// The degrees of freedom if all variances were equal; NaN if nothing can be tested.
    pub fn freedom(&self) -> f64 {
        self.freedom.as_ref().map_or(f64::NAN, Freedom::if_variances_are_equal)
    }

    /// What the nuisance leaves of scans x columns, whitened.
    pub fn residuals(&self, columns: Array2<f64>) -> Array2<f64> {
        residuals(&self.nuisance, whiten(columns, &self.families, self.resemblance))
    }

    /// What the variable leaves of those residuals.
    fn errors(&self, residuals: &Array2<f64>) -> Array2<f64> {
        let direction = self.direction.view().insert_axis(Axis(1));
        residuals - &direction.dot(&direction.t().dot(residuals))
    }

    /// Families x columns: the sums of the scans' weighted values.
    fn family_sums(&self, weights: &Array1<f64>, columns: &Array2<f64>) -> Array2<f64> {
        let mut sums = Array2::zeros((self.families.len(), columns.ncols()));
        for (mut sum, rows) in sums.outer_iter_mut().zip(&self.families) {
            for row in rows.clone() {
                sum.scaled_add(weights[row], &columns.row(row));
            }
        }
        sums
    }

    /// The variable's effect on each column that [`Contrast::residuals`] gave.
    pub fn effects(&self, residuals: &Array2<f64>, variance: Variance) -> Vec<Effect> {
        let Some(freedom) = &self.freedom else {
            return vec![Effect::UNDEFINED; residuals.ncols()];
        };
        let projections = self.direction.view().insert_axis(Axis(0)).dot(residuals);
        let totals = column_squares(residuals);
        let parts = self.family_sums(&self.error_weights, &self.errors(residuals));
        let by_stratum = freedom.variances(&parts);
        let error_count = (residuals.nrows() - self.nuisance.ncols() - 1) as f64;
        let effect = |column: usize| {
            let projection = projections[[0, column]];
            let least = LEAST_RELATIVE_VARIANCE * projection * projection;
            let pooled = ((totals[column] - projection * projection) / error_count).max(least);
            let floor = if variance == Variance::Cautious { pooled } else { least };
            let t = projection / by_stratum.column(column).sum().max(floor).sqrt();
            let freedom = freedom.given(by_stratum.column(column));
            let slope = projection / self.length;
            let r = projection / totals[column].sqrt();
            Effect { slope, r, t, freedom, p: t_p_value(t, freedom), size: slope / pooled.sqrt() }
        };
        (0..residuals.ncols()).map(effect).collect()
    }

    /// Families x columns: each family's part in the estimate if the variable has no effect, in
    /// which case its sign is as likely to be the other.
    pub fn null_parts(&self, residuals: &Array2<f64>) -> Result<Array2<f64>> {
        let weights = inflated(&self.direction, &self.nuisance, &self.families)?;
        Ok(self.family_sums(&weights, residuals))
    }

    /// Each family's share of the information on the variable.
    pub fn family_shares(&self) -> Array1<f64> {
        let share = |rows: &Range<usize>| self.direction.slice(s![rows.clone()]).pow2().sum();
        self.families.iter().map(share).collect()
    }
}

/// Makes scans with this correlation within families uncorrelated, and keeps their variance.
fn whiten(mut columns: Array2<f64>, families: &[Range<usize>], resemblance: f64) -> Array2<f64> {
    let within = (1.0 - resemblance).sqrt();
    for rows in families.iter().filter(|rows| rows.len() > 1 && resemblance > 0.0) {
        let size = rows.len() as f64;
        let between = (1.0 + (size - 1.0) * resemblance).sqrt();
        let mut family = columns.slice_mut(s![rows.clone(), ..]);
        let taken = family.sum_axis(Axis(0)) * ((1.0 - within / between) / size);
        family -= &taken;
        family /= within;
    }
    columns
}

/// An orthonormal basis of columns that were orthonormal before rows were dropped or whitened. They
/// are well conditioned, so their Gram matrix serves, which is far quicker than Gram-Schmidt.
fn orthonormal_again(columns: &Array2<f64>) -> Result<Array2<f64>> {
    let (squares, axes) = eigen(columns.t().dot(columns).view())?;
    let first = squares.iter().take_while(|&&square| square < NEGLIGIBLE).count();
    Ok(columns.dot(&(&axes.slice(s![.., first..]) / &squares.slice(s![first..]).sqrt())))
}

/// `(I - H)^-1/2 weights` within each family, for the hat matrix `H` of the orthonormal columns
/// `fitted`. This makes up for residuals being smaller than the errors that they stand for.
fn inflated(
    weights: &Array1<f64>,
    fitted: &Array2<f64>,
    families: &[Range<usize>],
) -> Result<Array1<f64>> {
    let factor = |unfitted: f64| if unfitted > NEGLIGIBLE { unfitted.sqrt().recip() } else { 0.0 };
    let mut inflated = weights.clone();
    for rows in families {
        if rows.len() == 1 {
            let row = fitted.row(rows.start);
            inflated[rows.start] *= factor(1.0 - row.dot(&row));
            continue;
        }
        let of_family = fitted.slice(s![rows.clone(), ..]);
        let own = weights.slice(s![rows.clone()]);
        // `H = F F'` has the eigenvalues of `F'F`, which is the smaller for a large family.
        let own = if rows.len() <= fitted.ncols() {
            let hat = of_family.dot(&of_family.t());
            spectral(hat.view(), |leverage| factor(1.0 - leverage))?.dot(&own)
        } else {
            let gain = |leverage: f64| (factor(1.0 - leverage) - 1.0) / leverage.max(NEGLIGIBLE);
            let gains = spectral(of_family.t().dot(&of_family).view(), gain)?;
            of_family.dot(&gains.dot(&of_family.t().dot(&own))) + own
        };
        inflated.slice_mut(s![rows.clone()]).assign(&own);
    }
    Ok(inflated)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Key;
    use crate::stats::{mean, variance};

    fn effect(variable: Vec<f64>, families: Vec<usize>, values: &[f64]) -> Effect {
        let size = values.len();
        let nuisance = Array2::from_elem((size, 1), (size as f64).sqrt().recip());
        let column = Array1::from(values.to_vec()).insert_axis(Axis(1));
        Regressors { variable, nuisance, families }.effects(column, Variance::Robust).unwrap()[0]
    }

    #[test]
    fn unrelated_people_give_welch_s_test() {
        for seed in 0..20 {
            let mut normal = Key(seed).normals();
            let few: Vec<f64> = (0..5 + seed).map(|_| 1.0 + 9.0 * normal()).collect();
            let many: Vec<f64> = (0..40).map(|_| normal()).collect();
            let [a, b] = [&few, &many].map(|group| variance(group) / group.len() as f64);
            let t = (mean(few.clone()) - mean(many.clone())) / (a + b).sqrt();
            let freedom = (a + b).powi(2) / (a * a / (few.len() - 1) as f64 + b * b / 39.0);

            let values = [few.clone(), many].concat();
            let labels = (0..values.len()).map(|row| f64::from(row < few.len())).collect();
            let found = effect(labels, (0..values.len()).collect(), &values);
            assert!((found.t - t).abs() < 1e-9, "seed {seed}");
            assert!((found.freedom - freedom).abs() < 1e-9, "seed {seed}");
        }
    }

    #[test]
    fn pairs_give_the_paired_test() {
        for seed in 0..20 {
            let mut normal = Key(seed).normals();
            let pair_count = 4 + seed as usize;
            let changes: Vec<f64> = (0..pair_count).map(|_| 0.5 + normal()).collect();
            let pair = |change: &f64| {
                let before = 3.0 * normal();
                [before, before + change]
            };
            let values: Vec<f64> = changes.iter().flat_map(pair).collect();
            let rows = 0..values.len();
            let labels = rows.clone().map(|row| (row % 2) as f64).collect();
            let found = effect(labels, rows.map(|row| row / 2).collect(), &values);
            let t = mean(changes.clone()) / (variance(&changes) / pair_count as f64).sqrt();
            assert!((found.t - t).abs() < 1e-9, "seed {seed}");
            assert!((found.freedom - (pair_count - 1) as f64).abs() < 1e-9, "seed {seed}");
        }
    }

    #[test]
    fn equally_repeated_scans_give_the_test_of_the_people_s_means() {
        for scans_each in [2, 7] {
            let mut normal = Key(1).normals();
            let values: Vec<f64> = (0..12 * scans_each).map(|_| normal()).collect();
            let people: Vec<usize> = (0..values.len()).map(|row| row / scans_each).collect();
            let label = |&person: &usize| f64::from(person < 5);
            let found = effect(people.iter().map(label).collect(), people, &values);

            let means: Vec<f64> = values.chunks(scans_each).map(|own| mean(own.to_vec())).collect();
            let once: Vec<usize> = (0..12).collect();
            let expected = effect(once.iter().map(label).collect(), once, &means);
            assert!((found.t - expected.t).abs() < 1e-9 && (found.p - expected.p).abs() < 1e-9);
        }
    }

    #[test]
    fn a_group_of_one_has_no_variance_and_so_no_test() {
        let labels = vec![1.0, 0.0, 0.0, 0.0, 0.0];
        assert!(effect(labels, (0..5).collect(), &[9.0, 0.1, 0.3, 0.2, 0.0]).p.is_nan());
    }
}
