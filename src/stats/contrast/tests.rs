//! The classical tests are special cases.

use super::*;
use crate::base::Key;
use crate::stats::{mean, pick, positions_where, variance};

fn effect(variable: Vec<f64>, families: Vec<usize>, values: &[f64]) -> Effect {
    let size = values.len();
    let nuisance = Array2::from_elem((size, 1), (size as f64).sqrt().recip());
    let column = Array1::from(values.to_vec()).insert_axis(Axis(1));
    Regressors::of_one(variable, nuisance, families).effects(column, Variance::Robust).unwrap()[0]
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

/// The test of groups numbered from 0, each but the first with an indicator.
fn omnibus(groups: &[usize], families: Vec<usize>, values: &[f64]) -> Effect {
    let size = values.len();
    let shape = (size, *groups.iter().max().unwrap());
    let regressors = Regressors {
        tested: Array2::from_shape_fn(shape, |(scan, group)| f64::from(groups[scan] == group + 1)),
        cells: groups.to_vec(),
        nuisance: Array2::from_elem((size, 1), (size as f64).sqrt().recip()),
        families,
    };
    let column = Array1::from(values.to_vec()).insert_axis(Axis(1));
    regressors.effects(column, Variance::Robust).unwrap()[0]
}

#[test]
fn several_groups_give_brown_and_forsythe_s_f() {
    for seed in 0..20 {
        let mut normal = Key(seed).normals();
        let groups: Vec<usize> = (0..40).map(|row: usize| (1 + row / 3).ilog2() as usize).collect();
        let values: Vec<f64> = groups.iter().map(|&group| normal() / (1 + group) as f64).collect();
        let mut between = 0.0;
        let mut within = 0.0;
        for group in 0..4 {
            let own = pick(&values, &positions_where(&groups, |&other| other == group));
            between += own.len() as f64 * (mean(own.clone()) - mean(values.clone())).powi(2);
            within += (1.0 - own.len() as f64 / 40.0) * variance(&own);
        }
        let found = omnibus(&groups, (0..40).collect(), &values);
        assert!((found.f - between / within).abs() < 1e-9, "seed {seed}");
    }
}

#[test]
fn three_visits_give_the_repeated_measures_f_with_greenhouse_and_geisser_s_correction() {
    for seed in 0..20 {
        let mut normal = Key(seed).normals();
        let values = Array2::from_shape_fn((9, 3), |(_, visit)| normal() * (1 + visit) as f64);
        let changes = &values - &values.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1));
        let means = changes.mean_axis(Axis(0)).unwrap();
        let errors = &changes - &means;
        let covariance = errors.t().dot(&errors) / 8.0;
        let trace = covariance.diag().sum();
        let freedom = trace * trace / covariance.pow2().sum();

        let visits: Vec<usize> = (0..27).map(|row| row % 3).collect();
        let people = (0..27).map(|row| row / 3).collect();
        let found = omnibus(&visits, people, values.as_slice().unwrap());
        assert!((found.f - 9.0 * means.dot(&means) / trace).abs() < 1e-9, "seed {seed}");
        assert!((found.test_freedom - freedom).abs() < 1e-9, "seed {seed}");
        assert!((found.freedom - 8.0 * freedom).abs() < 1e-9, "seed {seed}");
    }
}
