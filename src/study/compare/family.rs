//! Tests of many columns, corrected in two ways. Each column is tested on the people who have it.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2, Axis};

use crate::base::linalg::single;
use crate::base::{Node, Result, Run, tree};
use crate::stats::hypothesis::{Effect, Regression, column_squares, fdr};
use crate::stats::{pick, ranking, rows_where};

const COLUMNS_AT_ONCE: usize = 256;

pub struct Family {
    pub effects: Vec<Effect>,
    pub q: Vec<f64>,
    /// From the permutation distribution of the largest statistic; NaN without permutations.
    pub family_wise: Vec<f64>,
}

impl Family {
    /// Permutes what the nuisance leaves of the variable and removes the nuisance again (Smith's
    /// method), so that all permutations of all columns are one matrix product.
    pub fn new(
        values: &Array2<f32>,
        regression: &Regression,
        orders: &(dyn Fn(usize) -> Vec<usize> + Sync),
        permutations: usize,
        run: &Run,
    ) -> Result<Self> {
        let tested = run.map(values.ncols().div_ceil(COLUMNS_AT_ONCE), |block| {
            let (people, start) = (values.nrows(), block * COLUMNS_AT_ONCE);
            let columns = start..values.ncols().min(start + COLUMNS_AT_ONCE);
            let mut absent = vec![Vec::new(); columns.len()];
            for (row, own) in
                values.slice(ndarray::s![.., columns.clone()]).rows().into_iter().enumerate()
            {
                own.iter()
                    .zip(&mut absent)
                    .filter(|(value, _)| value.is_nan())
                    .for_each(|(_, rows)| rows.push(row));
            }
            let mut patterns: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
            absent
                .into_iter()
                .enumerate()
                .for_each(|(at, rows)| patterns.entry(rows).or_default().push(at));
            let (mut effects, mut unit) =
                (vec![None; columns.len()], Array2::zeros((columns.len(), people)));
            for (absent, own) in patterns {
                let rows = rows_where(0..people, |row| absent.binary_search(&row).is_err());
                // Everyone's basis spans the nuisance among any of them.
                let among_these = (!absent.is_empty()).then(|| {
                    Regression::new(
                        &pick(&regression.variable.to_vec(), &rows),
                        regression.basis.select(Axis(0), &rows).view(),
                    )
                });
                let regression = among_these.as_ref().unwrap_or(regression);
                let present = Array2::from_shape_fn((rows.len(), own.len()), |(row, at)| {
                    f64::from(values[[rows[row], start + own[at]]])
                });
                let left = Regression::residuals(&regression.basis, present);
                own.iter()
                    .zip(regression.effects_on_residuals(&left))
                    .for_each(|(&at, effect)| effects[at] = Some(effect));
                for ((row, at), &value) in to_unit_length(left).indexed_iter() {
                    unit[[own[at], rows[row]]] = value as f32;
                }
            }
            Ok((effects, unit))
        })?;
        let effects: Vec<Effect> =
            tested.iter().flat_map(|(effects, _)| effects.iter().flatten().copied()).collect();
        // The statistic that is permuted: r, or for a column with gaps somewhat less.
        let variable = single(&to_unit_length(regression.variable.clone().insert_axis(Axis(1))));
        let observed = tested.iter().flat_map(|(_, unit)| unit.dot(&variable));
        let mut peaks = run
            .each(permutations.div_ceil(250), |block, _| {
                let orders: Vec<_> =
                    (250 * block..permutations.min(250 * (block + 1))).map(orders).collect();
                let permuted =
                    Array2::from_shape_fn((values.nrows(), orders.len()), |(row, at)| {
                        regression.variable[orders[at][row]]
                    });
                let permuted =
                    single(&to_unit_length(Regression::residuals(&regression.basis, permuted)));
                let mut peaks = Array1::<f32>::zeros(orders.len());
                for (_, unit) in &tested {
                    run.check()?;
                    unit.dot(&permuted).rows().into_iter().for_each(|row| {
                        peaks.zip_mut_with(&row, |peak, r| *peak = peak.max(r.abs()))
                    });
                }
                Ok(peaks.to_vec())
            })?
            .concat();
        peaks.sort_unstable_by(f32::total_cmp);
        let family_wise = effects.iter().zip(observed).map(|(effect, r)| {
            match effect.r.is_nan() || permutations == 0 {
                true => f64::NAN,
                false => {
                    (1 + permutations - peaks.partition_point(|&peak| peak < r.abs() - 1e-6)) as f64
                        / (1 + permutations) as f64
                }
            }
        });
        Ok(Self {
            family_wise: family_wise.collect(),
            q: fdr(&effects.iter().map(|effect| effect.p).collect::<Vec<_>>()),
            effects,
        })
    }

    /// The strongest, as lines of a table.
    pub fn table<'a>(&self, most: usize, names: impl Fn(usize) -> [&'a str; 2]) -> Node {
        let order = ranking(&self.effects.iter().map(|effect| effect.t.abs()).collect::<Vec<_>>());
        Node::list(order.into_iter().take(most).map(|at| {
            let (Effect { slope, r, t, p, size }, [from, to]) = (self.effects[at], names(at));
            tree! { "from": from, "to": to, "difference": slope, "effect_size": size, "r": r, "t": t, "p_value": p, "q_value": self.q[at], "p_fwe": self.family_wise[at] }
        }))
    }

    pub fn counts(&self) -> Node {
        let below = |values: &[f64]| values.iter().filter(|&&p| p <= 0.05).count();
        tree! { "tests": self.effects.len(), "significant_fdr": below(&self.q), "significant_fwe": self.family_wise.iter().any(|p| !p.is_nan()).then(|| below(&self.family_wise)) }
    }
}

fn to_unit_length(columns: Array2<f64>) -> Array2<f64> {
    let scale =
        column_squares(&columns).mapv(|sum| if sum > 0.0 { sum.sqrt().recip() } else { 0.0 });
    columns * scale
}
