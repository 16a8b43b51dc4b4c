//! Platt scaling: the slope and shifts at which `softmax(slope * scores + prior + shifts)` is
//! likeliest. As in Platt's, the labels are softened, which keeps them finite when the classes
//! separate.
//!
//! The shifts matter where a class is rare. Everyone's mean score is then that of the common class,
//! while the prior odds belong halfway between the two.

use ndarray::{Array1, Array2, s};

use crate::base::linalg::pseudo_inverse;

/// Newton's method stops once a step moves the typical logit by less than this.
const TOLERANCE: f64 = 1e-3;
/// No step moves it by more than this, since a full one can overshoot where a class is rare.
const LONGEST_STEP: f64 = 1.0;
const MOST_STEPS: usize = 40;

pub struct Platt {
    /// Never negative.
    pub slope: f64,
    /// One for each class.
    pub shifts: Array1<f64>,
}

/// The first and second derivatives of the log likelihood: by each shift, and last by the slope.
struct Derivatives {
    gradient: Array1<f64>,
    curvature: Array2<f64>,
}

/// What is calibrated, with the meanings of [`Platt::fit`].
struct Sample<'a> {
    scores: &'a Array2<f64>,
    prior: &'a Array1<f64>,
    classes: &'a [f64],
    person_weights: &'a Array1<f64>,
}

impl Platt {
    /// `scores` is people x classes, centred, and `prior` holds the classes' log shares.
    pub fn fit(
        scores: &Array2<f64>,
        prior: &Array1<f64>,
        classes: &[f64],
        person_weights: &Array1<f64>,
    ) -> Self {
        let width = prior.len();
        let flat = || Self { slope: 0.0, shifts: Array1::zeros(width) };
        let typical_score = scores.pow2().mean().unwrap_or(0.0).sqrt();
        if typical_score == 0.0 {
            return flat();
        }
        let sample = Sample { scores: &(scores / typical_score), prior, classes, person_weights };
        let mut fit = flat();
        for _ in 0..MOST_STEPS {
            let Derivatives { gradient, curvature } = sample.derivatives(&fit);
            // One number added to all shifts changes nothing, so the curvature is singular.
            let Ok(inverse) = pseudo_inverse(curvature.view()) else { return flat() };
            let mut step = inverse.dot(&gradient);
            let length = step.fold(0.0, |longest: f64, part| longest.max(part.abs()));
            step /= (length / LONGEST_STEP).max(1.0);
            fit.shifts += &step.slice(s![..width]);
            fit.slope += step[width];
            if length < TOLERANCE {
                break;
            }
        }
        if fit.slope > 0.0 { Self { slope: fit.slope / typical_score, ..fit } } else { flat() }
    }
}

impl Sample<'_> {
    fn derivatives(&self, at: &Platt) -> Derivatives {
        let width = self.prior.len();
        let by_slope = width;
        let softening = 2.0 / (self.classes.len() as f64 + 2.0);
        let shares = self.prior.exp();
        let offsets = self.prior + &at.shifts;
        let mut gradient = Array1::zeros(width + 1);
        let mut curvature = Array2::zeros((width + 1, width + 1));
        let mut chances = vec![0.0; width];
        for (person, scores) in self.scores.rows().into_iter().enumerate() {
            let weight = self.person_weights[person];
            softmax(&mut chances, |class| at.slope * scores[class] + offsets[class]);
            let expected: f64 = chances.iter().zip(scores).map(|(p, score)| p * score).sum();
            for (class, &chance) in chances.iter().enumerate() {
                let is_true = f64::from(class == self.classes[person] as usize);
                let error = (1.0 - softening) * is_true + softening * shares[class] - chance;
                gradient[class] += weight * error;
                gradient[by_slope] += weight * error * scores[class];

                let deviation = scores[class] - expected;
                curvature[[by_slope, by_slope]] += weight * chance * deviation * deviation;
                curvature[[class, by_slope]] += weight * chance * deviation;
                curvature[[by_slope, class]] += weight * chance * deviation;
                for (other, other_chance) in chances.iter().enumerate() {
                    let covariance = chance * (f64::from(class == other) - other_chance);
                    curvature[[class, other]] += weight * covariance;
                }
            }
        }
        Derivatives { gradient, curvature }
    }
}

/// Fills `chances` from each class's logit.
fn softmax(chances: &mut [f64], logit: impl Fn(usize) -> f64) {
    let largest = (0..chances.len()).map(&logit).fold(f64::MIN, f64::max);
    for (class, chance) in chances.iter_mut().enumerate() {
        *chance = (logit(class) - largest).exp();
    }
    let total: f64 = chances.iter().sum();
    for chance in chances {
        *chance /= total;
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Axis, array};

    use super::*;
    use crate::base::Key;

    #[test]
    fn a_rare_class_gets_its_true_odds() {
        const PEOPLE: usize = 20_000;
        let prior = array![0.9_f64.ln(), 0.1_f64.ln()];
        let classes: Vec<f64> = (0..PEOPLE).map(|person| f64::from(person % 10 == 0)).collect();
        for gap in [0.5, 1.5, 3.0] {
            let mut normal = Key(1).normals();
            let centred: Array1<f64> =
                classes.iter().map(|class| gap * (class - 0.1) + normal()).collect();
            let scores = centred.insert_axis(Axis(1)).dot(&array![[-0.5, 0.5]]);
            let fit = Platt::fit(&scores, &prior, &classes, &Array1::ones(PEOPLE));
            // The log likelihood ratio of unit Gaussians is the gap times the way from their
            // middle.
            let shift = fit.shifts[1] - fit.shifts[0];
            assert!((fit.slope / gap - 1.0).abs() < 0.1, "{gap}: {}", fit.slope);
            assert!((shift + 0.4 * gap * gap).abs() < 0.1 * gap, "{gap}: {shift}");
        }
    }
}
