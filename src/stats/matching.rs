//! Chooses sets of people, one of each class, who are alike in some numbers.
//!
//! Each person of the smallest class gets the nearest free partner in every other. Sets are then
//! dropped, the most harmful first, until the classes' means agree.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::{largest_first, mean, variance};

/// Partners differ by at most so many standard deviations in each number.
pub const CALIPER: f64 = 1.0;
/// Every standardised difference must be under the first. Up to a further share of the sets are
/// dropped to bring them under the second.
pub const MOST_DIFFERENCE: f64 = 0.1;
const AIMED_DIFFERENCE: f64 = 0.05;
const SHARE_FOR_THE_AIM: f64 = 0.05;

/// For each class, some rows.
pub type ByClass = Vec<Vec<usize>>;
/// One row for each class.
pub type Set = Vec<usize>;

/// The gap between two groups' means, over the root of their mean variance. Of more groups, the
/// largest; and for two, the second less the first.
pub fn standardised_difference(groups: &[Vec<f64>]) -> f64 {
    let moments: Vec<Moments> = groups.iter().map(|values| Moments::of(values)).collect();
    largest_difference(&moments)
}

/// `values` is people x numbers, and sets are made within each of the `strata`. There may be none.
pub fn matched_sets(values: ArrayView2<f64>, strata: &[ByClass]) -> Vec<Set> {
    let spreads = values.std_axis(Axis(0), 0.0).mapv(|spread| spread.max(f64::MIN_POSITIVE));
    let centres = values.sum_axis(Axis(0)) / values.nrows() as f64;
    let standard = (&values - &centres) / spreads;
    let sets = strata.iter().flat_map(|classes| nearest_sets(standard.view(), classes)).collect();
    balanced(standard.view(), sets)
}

/// The squared distance, if it is within the caliper.
fn distance(first: ArrayView1<f64>, second: ArrayView1<f64>) -> Option<f64> {
    let add = |sum: f64, (a, b): (&f64, &f64)| {
        ((a - b).abs() <= CALIPER).then(|| sum + (a - b) * (a - b))
    };
    first.iter().zip(second).try_fold(0.0, add)
}

/// Those who have the closest partners choose first.
fn nearest_sets(values: ArrayView2<f64>, classes: &ByClass) -> Vec<Set> {
    // In each class, the nearest one's position and distance. An anchor's own is the anchor, or
    // someone just the same.
    let nearest = |anchor: usize, free: &ByClass| -> Option<Vec<(usize, f64)>> {
        let in_class = |rows: &Vec<usize>| {
            let distances = rows.iter().map(|&row| distance(values.row(anchor), values.row(row)));
            let within = distances.enumerate().filter_map(|(at, distance)| Some((at, distance?)));
            within.min_by(|a, b| a.1.total_cmp(&b.1))
        };
        free.iter().map(in_class).collect()
    };
    // A tie goes by the first person, so that the classes' names do not matter.
    let smallest = classes.iter().min_by_key(|rows| (rows.len(), rows.first()));
    let Some(anchors) = smallest else { return Vec::new() };
    let closeness = |&anchor: &usize| match nearest(anchor, classes) {
        Some(partners) => -partners.iter().map(|&(_, distance)| distance).sum::<f64>(),
        None => f64::NAN,
    };
    let mut free = classes.clone();
    let mut sets = Vec::new();
    for position in largest_first(&anchors.iter().map(closeness).collect::<Vec<_>>()) {
        if let Some(partners) = nearest(anchors[position], &free) {
            sets.push(
                free.iter_mut().zip(partners).map(|(rows, (at, _))| rows.remove(at)).collect(),
            );
        }
    }
    sets
}

#[derive(Clone, Copy)]
struct Moments {
    mean: f64,
    variance: f64,
}

impl Moments {
    fn of(values: &[f64]) -> Self {
        Self { mean: mean(values.iter().copied()), variance: variance(values) }
    }
}

fn largest_difference(groups: &[Moments]) -> f64 {
    let mut largest = 0.0_f64;
    for (position, second) in groups.iter().enumerate() {
        for first in &groups[..position] {
            let gap = second.mean - first.mean;
            let spread = ((first.variance + second.variance) / 2.0).sqrt();
            let difference = if gap.abs() < f64::EPSILON { 0.0 } else { gap / spread };
            if difference.abs() > largest.abs() || difference.is_nan() {
                largest = difference;
            }
        }
    }
    largest
}

/// None are left if no two sets are balanced.
fn balanced(values: ArrayView2<f64>, mut sets: Vec<Set>) -> Vec<Set> {
    let mut fewest_for_the_aim = None;
    while sets.len() > 1 {
        let moments = moments_by_number(values, &sets);
        let differences = moments.iter().map(|by_class| largest_difference(by_class).abs());
        let worst = differences.fold(0.0, f64::max);
        if worst < MOST_DIFFERENCE {
            let affordable = (SHARE_FOR_THE_AIM * sets.len() as f64) as usize;
            let fewest = *fewest_for_the_aim.get_or_insert(sets.len() - affordable);
            if worst < AIMED_DIFFERENCE || sets.len() <= fewest {
                return sets;
            }
        }
        sets.remove(most_harmful(values, &sets, &moments));
    }
    Vec::new()
}

/// For each number, each class's.
fn moments_by_number(values: ArrayView2<f64>, sets: &[Set]) -> Vec<Vec<Moments>> {
    let by_class = |column: ArrayView1<f64>| {
        let of_class = |class: usize| sets.iter().map(|set| column[set[class]]).collect::<Vec<_>>();
        (0..sets[0].len()).map(|class| Moments::of(&of_class(class))).collect()
    };
    values.columns().into_iter().map(by_class).collect()
}

/// The set without which the classes' means lie closest together.
fn most_harmful(values: ArrayView2<f64>, sets: &[Set], moments: &[Vec<Moments>]) -> usize {
    let shape = (moments.len(), sets[0].len());
    let sums = Array2::from_shape_fn(shape, |(number, class)| {
        moments[number][class].mean * sets.len() as f64
    });
    let weight = |by_class: &Vec<Moments>| {
        mean(by_class.iter().map(|own| own.variance)).max(f64::EPSILON).recip()
    };
    let weights: Array1<f64> = moments.iter().map(weight).collect();
    let imbalance_without = |set: &Set| -> f64 {
        let of_number = |number: usize| {
            let rest = |class: usize| sums[[number, class]] - values[[set[class], number]];
            let centre = mean((0..set.len()).map(rest));
            weights[number]
                * (0..set.len()).map(|class| (rest(class) - centre).powi(2)).sum::<f64>()
        };
        (0..moments.len()).map(of_number).sum()
    };
    let imbalances = sets.iter().map(imbalance_without).enumerate();
    imbalances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(position, _)| position)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Key;

    #[test]
    fn sets_are_disjoint_within_strata_and_balanced() {
        for seed in 0..20 {
            let mut normal = Key(seed).normals();
            let class_count = 2 + seed as usize % 2;
            let class_of = |row: usize| row % 5 % class_count;
            let values =
                Array2::from_shape_fn((300, 2), |(row, _)| normal() + 0.5 * class_of(row) as f64);
            let stratum = |first: usize| -> ByClass {
                let rows_of =
                    |class| (first..first + 150).filter(|&row| class_of(row) == class).collect();
                (0..class_count).map(rows_of).collect()
            };
            let sets = matched_sets(values.view(), &[stratum(0), stratum(150)]);

            assert!(sets.len() >= 25, "seed {seed}: {}", sets.len());
            let mut rows = sets.concat();
            rows.sort_unstable();
            rows.dedup();
            assert_eq!(rows.len(), class_count * sets.len());
            for set in &sets {
                assert!(set.iter().map(|&row| class_of(row)).eq(0..class_count));
                assert!(set.iter().all(|row| row / 150 == set[0] / 150));
            }
            for column in values.columns() {
                let of_class = |class: usize| sets.iter().map(|set| column[set[class]]).collect();
                let groups: Vec<Vec<f64>> = (0..class_count).map(of_class).collect();
                assert!(standardised_difference(&groups).abs() < MOST_DIFFERENCE, "seed {seed}");
            }
        }
    }
}
