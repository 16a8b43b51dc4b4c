//! Ridge and logistic regression in the eigenbasis of the people's Gram matrix.
//!
//! Targets are rows, one or more for each task. No row's result depends on the rows beside it.

use ndarray::{Array1, Array2, Axis, s};

use crate::base::linalg::{double, eigen, gram, orthonormal, product, project_out, single};
use crate::base::{Result, Run, memory};
use crate::stats::hypothesis::with_intercept;

/// Penalties to choose among, as powers of two times the mean squared length of a person.
const POWERS: std::ops::RangeInclusive<i32> = -5..=7;

/// `inputs inputs' = vectors diag(values) vectors'`, once the nuisance is projected out.
pub struct Basis {
    inputs: Array2<f32>,
    nuisance: Array2<f64>,
    values: Array1<f64>,
    vectors: Array2<f64>,
    /// `inputs' vectors`, which comes for free where people outnumber features.
    directions: Option<Array2<f32>>,
    /// The last has an infinite penalty: it fits the nuisance alone.
    candidates: Vec<Candidate>,
}

/// A penalty, and what turns residuals into those of fits that left each family out.
struct Candidate {
    penalty: f64,
    alone: Array1<f64>,
    together: Vec<(Vec<usize>, Array2<f64>)>,
}

impl Candidate {
    fn leave_out(&self, residuals: &Array2<f64>) -> Array2<f64> {
        let mut errors = residuals * &self.alone;
        for (rows, undo) in &self.together {
            let own = residuals.select(Axis(1), rows).dot(undo);
            rows.iter()
                .zip(own.columns())
                .for_each(|(&row, own)| errors.column_mut(row).assign(&own));
        }
        errors
    }
}

pub struct Solution {
    pub coefficients: Array2<f64>,
    pub intercepts: Array1<f64>,
    /// Each training person's score from a fit without them.
    pub left_out: Array2<f64>,
    /// Ridge's, for each task.
    pub penalties: Vec<f64>,
}

impl Basis {
    /// What was removed from the features is also an unpenalised term here. Otherwise a person
    /// could be told from the others at their site, and leaving one out would favour tiny penalties.
    pub fn new(
        mut inputs: Array2<f32>,
        removed: &Array2<f64>,
        families: Vec<Vec<usize>>,
        penalty: Option<f64>,
        run: &Run,
    ) -> Result<Self> {
        let (people, features) = inputs.dim();
        memory::require(48.0 * people as f64 * people.min(features) as f64, "The linear model")?;
        let nuisance = orthonormal(with_intercept(removed.view()).view());
        project_out(single(&nuisance).view(), &mut inputs);
        let square = gram(if people <= features { inputs.view() } else { inputs.t() }, run)?;
        // The grid's least penalty leaves enough unfitted for single precision; a user's may not.
        let (values, vectors) = match penalty {
            Some(_) => eigen(double(&square).view())?,
            None => {
                eigen(square.view()).map(|(values, vectors)| (double(&values), double(&vectors)))?
            }
        };
        drop(square);
        let (total, largest) = (values.sum(), values.last().copied().unwrap_or(0.0));
        let first = values
            .iter()
            .position(|&value| value > 1e-6 * largest && value > 1e-20)
            .unwrap_or(values.len());
        let (values, mut vectors) =
            (values.slice(s![first..]).to_owned(), vectors.slice(s![.., first..]).to_owned());
        let directions = (people > features).then(|| single(&(&vectors * &values.mapv(f64::sqrt))));
        if people > features {
            let scaled = single(&(vectors / values.mapv(f64::sqrt)));
            vectors = double(&product(inputs.view(), scaled.view(), run)?);
        }
        let grid =
            || POWERS.map(|power| 2f64.powi(power) * (total / people as f64).max(1e-20)).collect();
        let mut penalties: Vec<f64> = penalty.map_or_else(grid, |penalty| vec![penalty]);
        penalties.push(f64::INFINITY);
        let kept = Array2::from_shape_fn((penalties.len(), values.len()), |(candidate, at)| {
            values[at] / (values[at] + penalties[candidate])
        });
        let free =
            1.0 - kept.dot(&vectors.pow2().t()) - nuisance.map_axis(Axis(1), |row| row.dot(&row));
        let candidate = |(at, &penalty): (usize, &f64)| {
            let (kept, free) = (kept.row(at), free.row(at));
            let block = |rows: &Vec<usize>| {
                let (own, fixed) = (vectors.select(Axis(0), rows), nuisance.select(Axis(0), rows));
                let free =
                    Array2::eye(rows.len()) - (&own * &kept).dot(&own.t()) - fixed.dot(&fixed.t());
                Ok((rows.clone(), crate::base::linalg::spectral(free.view(), undo)?))
            };
            let together =
                families.iter().filter(|rows| rows.len() > 1).map(block).collect::<Result<_>>()?;
            Ok(Candidate { penalty, alone: free.mapv(undo), together })
        };
        let candidates = penalties.iter().enumerate().map(candidate).collect::<Result<_>>()?;
        Ok(Self { inputs, nuisance, values, vectors, directions, candidates })
    }

    pub fn rank(&self) -> usize {
        self.values.len()
    }

    /// New people's rows, which times the coefficients give their scores.
    pub fn coordinates(&self, others: &Array2<f32>, run: &Run) -> Result<Array2<f64>> {
        let found = match &self.directions {
            Some(directions) => product(others.view(), directions.view(), run)?,
            None => {
                let alike = product(others.view(), self.inputs.t(), run)?;
                product(alike.view(), single(&self.vectors).view(), run)?
            }
        };
        Ok(double(&found))
    }

    /// For coefficients as columns: the features' weights, and their activation pattern, both as rows.
    /// The pattern is scaled to give scores as large as the weights do.
    pub fn weights(&self, coefficients: &Array2<f64>) -> (Array2<f32>, Array2<f32>) {
        let values = self.values.view().insert_axis(Axis(1));
        let features = |coefficients: &Array2<f64>| {
            single(&self.vectors.dot(coefficients)).t().dot(&self.inputs)
        };
        let fitted = coefficients * &values;
        let size =
            |scores: &Array2<f64>| scores.iter().map(|score| score * score).sum::<f64>().sqrt();
        let scale = size(&fitted) / size(&(&fitted * &values)).max(1e-300);
        (features(coefficients), features(&(fitted * scale)))
    }

    /// Each task has `columns` rows of `truth`, and takes the penalty with the least left-out error.
    pub fn ridge(&self, truth: &Array2<f64>, columns: usize) -> Solution {
        let own = truth - &truth.dot(&self.nuisance).dot(&self.nuisance.t());
        let (rotated, tasks) = (own.dot(&self.vectors), truth.nrows() / columns);
        let intercepts: Array1<f64> =
            truth.rows().into_iter().map(|row| crate::stats::mean(row.iter().copied())).collect();
        let (featureless, candidates) =
            self.candidates.split_last().expect("two candidates at least");
        let (mut errors, mut least, mut penalties) =
            (own.clone(), vec![f64::INFINITY; tasks], vec![candidates[0].penalty; tasks]);
        for candidate in candidates {
            let kept = self.values.mapv(|value| value / (value + candidate.penalty));
            let found = candidate.leave_out(&(&own - &(&rotated * &kept).dot(&self.vectors.t())));
            for (task, (found, mut best)) in found
                .axis_chunks_iter(Axis(0), columns)
                .zip(errors.axis_chunks_iter_mut(Axis(0), columns))
                .enumerate()
            {
                let loss: f64 = found.iter().map(|error| error * error).sum();
                if loss < least[task] {
                    (least[task], penalties[task]) = (loss, candidate.penalty);
                    best.assign(&found);
                }
            }
        }
        let coefficients = Array2::from_shape_fn(rotated.dim(), |(row, at)| {
            rotated[[row, at]] / (self.values[at] + penalties[row / columns])
        });
        let left_out =
            featureless.leave_out(&own) - errors + intercepts.view().insert_axis(Axis(1));
        Solution { coefficients, intercepts, left_out, penalties }
    }

    /// Replaces ridge's solution by the logistic one with a quarter of its penalty, which is the
    /// same amount where the loss is quadratic. Nesterov's method, scaled by a bound on the curvature.
    pub fn logistic(
        &self,
        truth: &Array2<f64>,
        emphasis: &[Array1<f64>],
        solution: &mut Solution,
        run: &Run,
    ) -> Result<()> {
        let (people, rank, columns) = (truth.ncols(), self.rank(), truth.nrows() / emphasis.len());
        let roots = self.values.mapv(f64::sqrt);
        let design =
            ndarray::concatenate![Axis(1), &self.vectors * &roots, Array2::ones((people, 1))];
        let mut current = Array2::<f64>::zeros((truth.nrows(), rank + 1));
        let (mut ahead, mut streaks) = (current.clone(), vec![0.0; emphasis.len()]);
        let mut active: Vec<usize> = (0..emphasis.len()).collect();
        for _ in 0..5000 {
            run.check()?;
            let rows: Vec<usize> =
                active.iter().flat_map(|task| task * columns..(task + 1) * columns).collect();
            let mut misses = ahead.select(Axis(0), &rows).dot(&design.t());
            for (mut own, &task) in misses.axis_chunks_iter_mut(Axis(0), columns).zip(&active) {
                match columns {
                    1 => own.mapv_inplace(|score| 1.0 / (1.0 + (-score).exp())),
                    _ => crate::stats::metrics::probabilities(own.t().to_owned())
                        .t()
                        .assign_to(&mut own),
                }
                own -= &truth.slice(s![task * columns..(task + 1) * columns, ..]);
                own *= &emphasis[task];
            }
            let gradients = misses.dot(&design);
            let mut own_gradients = gradients.axis_chunks_iter(Axis(0), columns);
            active.retain(|&task| {
                let (gradients, penalty) =
                    (own_gradients.next().expect("one for each"), solution.penalties[task] / 4.0);
                let bound = emphasis[task].fold(0.0, |most: f64, &weight| most.max(weight))
                    * if columns == 1 { 0.25 } else { 0.5 };
                let (momentum, mut uphill, mut remaining) =
                    (streaks[task] / (streaks[task] + 3.0), 0.0, 0.0);
                for ((row, at), gradient) in gradients.indexed_iter() {
                    let place = [task * columns + row, at];
                    let (size, penalty) =
                        self.values.get(at).map_or((people as f64, 0.0), |&value| (value, penalty));
                    let gradient = gradient + penalty * ahead[place];
                    let step = gradient / (bound * size + penalty);
                    let moved = ahead[place] - step - current[place];
                    (uphill, remaining) = (uphill + gradient * moved, remaining + gradient * step);
                    current[place] += moved;
                    ahead[place] = current[place] + momentum * moved;
                }
                streaks[task] = if uphill > 0.0 { 0.0 } else { streaks[task] + 1.0 };
                remaining > 1e-12 * people as f64
            });
            if active.is_empty() {
                break;
            }
        }
        // Ridge's left-out scores stand in for these, brought to the same size.
        let fitted = &solution.coefficients * &self.values;
        let coefficients = &current.slice(s![.., ..rank]) / &roots;
        for (row, mut left_out) in solution.left_out.rows_mut().into_iter().enumerate() {
            let ratio = (&coefficients.row(row) * &self.values).dot(&fitted.row(row))
                / fitted.row(row).dot(&fitted.row(row)).max(1e-300);
            left_out.mapv_inplace(|score| {
                (score - solution.intercepts[row]) * ratio + current[[row, rank]]
            });
        }
        (solution.coefficients, solution.intercepts) =
            (coefficients, current.column(rank).to_owned());
        Ok(())
    }
}

/// The reciprocal of a person's unfitted share. One alone at their site has none, and counts as no error.
fn undo(free: f64) -> f64 {
    if free > 1e-9 { free.recip() } else { 0.0 }
}
