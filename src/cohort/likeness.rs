//! Finds scans of one person that no ID gives away. Connectivity is like a fingerprint: a person's
//! departures from the mean are far more alike between their scans than between two people.
//!
//! No label is looked at, and scans are only ever brought into one fold.

use std::collections::BTreeMap;

use ndarray::{Array2, ArrayView1, Axis};

use super::{RawScan, ids};
use crate::stats::{mean, variance};

/// So many edges tell people apart.
const MOST_EDGES: usize = 1000;
/// How much more alike one person's scans are than two people's, at the least. Sites and families
/// stay below it.
const LEAST_GAIN: f64 = 0.15;
const LEAST_STANDARD_ERRORS: f64 = 4.0;
const FEWEST_PEOPLE: usize = 5;
/// So many show whether two sources share people at all.
const MOST_SCANS_TRIED: usize = 100;
/// More IDs with one stem are a site's or a group's.
const MOST_SCANS_EACH: usize = 8;
/// How many of an ID's numbers may be the person's.
const MOST_NUMBERS: usize = 3;

/// Scans x edges: each scan's departure from their mean, with a length of 1.
fn fingerprints<'a>(scans: impl Iterator<Item = &'a RawScan>) -> Array2<f32> {
    let scans: Vec<&[f32]> = scans.map(|scan| &scan.data.edges[..]).collect();
    let step = scans[0].len().div_ceil(MOST_EDGES);
    let shape = (scans.len(), scans[0].len() / step);
    let mut prints = Array2::from_shape_fn(shape, |(scan, edge)| scans[scan][edge * step]);
    for mut edge in prints.columns_mut() {
        let typical = mean(edge.iter().map(|&value| value.into())) as f32;
        edge.mapv_inplace(|value| if value.is_nan() { 0.0 } else { value - typical });
    }
    for mut print in prints.rows_mut() {
        // A level that is higher on every edge, as motion gives, is nobody's own.
        print -= print.mean().unwrap_or(0.0);
        print /= print.dot(&print).sqrt().max(f32::MIN_POSITIVE);
    }
    prints
}

/// Whether the scans of some pairs are far more alike than those of neighbouring pairs.
fn are_one_person_each(pairs: &[(ArrayView1<f32>, ArrayView1<f32>)]) -> bool {
    let next_pairs = pairs.iter().cycle().skip(1);
    let gain = |((first, second), (_, other)): (&(ArrayView1<f32>, ArrayView1<f32>), &(_, _))| {
        f64::from(first.dot(second) - first.dot(other as &ArrayView1<f32>))
    };
    let gains: Vec<f64> = pairs.iter().zip(next_pairs).map(gain).collect();
    let standard_error = (variance(&gains) / gains.len() as f64).sqrt();
    gains.len() >= FEWEST_PEOPLE
        && mean(gains.iter().copied()) > LEAST_GAIN.max(LEAST_STANDARD_ERRORS * standard_error)
}

/// Sets of scans whose people have one stem, as `P07_rest` and `P07_nback` do, and which are alike
/// enough to be one person's. `people` has each scan's person so far.
pub fn sets_with_one_stem(scans: &[&RawScan], people: &[&str]) -> Vec<Vec<usize>> {
    let tokens: Vec<Vec<String>> = people.iter().map(|person| ids::tokens(person)).collect();
    let mut prints = None;
    for stem in Stem::all() {
        let mut sets: BTreeMap<&[String], Vec<usize>> = BTreeMap::new();
        for (scan, tokens) in tokens.iter().enumerate() {
            if let Some(stem) = stem.of(tokens) {
                sets.entry(stem).or_default().push(scan);
            }
        }
        let other_person =
            |set: &[usize]| set.iter().copied().find(|&scan| people[scan] != people[set[0]]);
        let mut sets: Vec<Vec<usize>> = sets.into_values().collect();
        sets.retain(|set| set.len() <= MOST_SCANS_EACH && other_person(set).is_some());
        if sets.len() < FEWEST_PEOPLE {
            continue;
        }
        let prints: &Array2<f32> =
            prints.get_or_insert_with(|| fingerprints(scans.iter().copied()));
        let pair = |set: &Vec<usize>| Some((prints.row(set[0]), prints.row(other_person(set)?)));
        if are_one_person_each(&sets.iter().filter_map(pair).collect::<Vec<_>>()) {
            return sets;
        }
    }
    Vec::new()
}

/// The part of an ID that may name the person, by the position of a number among its numbers.
#[derive(Clone, Copy)]
enum Stem {
    UpTo(usize),
    /// That number alone, counted from the end.
    Only(usize),
}

impl Stem {
    /// The most telling first.
    fn all() -> impl Iterator<Item = Self> {
        (0..MOST_NUMBERS).rev().map(Self::UpTo).chain((0..MOST_NUMBERS).map(Self::Only))
    }

    fn of(self, tokens: &[String]) -> Option<&[String]> {
        let mut numbers = (0..tokens.len()).filter(|&position| ids::is_number(&tokens[position]));
        match self {
            Self::UpTo(number) => numbers.nth(number).map(|position| &tokens[..=position]),
            Self::Only(number) => {
                numbers.nth_back(number).map(|position| &tokens[position..=position])
            }
        }
    }
}

/// Pairs of positions in two sources without IDs that are one person's, as in a study's first and
/// second scans. Each is the other's best match, provided that many such matches are clear.
pub fn pairs_between(first: &[RawScan], second: &[RawScan]) -> Vec<(usize, usize)> {
    if first.len().min(second.len()) < FEWEST_PEOPLE {
        return Vec::new();
    }
    let first = fingerprints(first.iter());
    let second = fingerprints(second.iter());
    // With few edges, two strangers may be very alike by chance.
    let least_lead = LEAST_GAIN.max(2.0 / (first.ncols() as f64).sqrt());
    let best_in = |prints: &Array2<f32>, print: ArrayView1<f32>| {
        let mut likenesses: Vec<(usize, f32)> =
            prints.dot(&print).into_iter().enumerate().collect();
        likenesses.select_nth_unstable_by(1, |(_, a), (_, b)| b.total_cmp(a));
        let [(best, likeness), (_, next)] = [likenesses[0], likenesses[1]];
        (best, f64::from(likeness - next))
    };
    // Strangers have best matches too, but seldom clear ones.
    let fewer = if first.nrows() <= second.nrows() { [&first, &second] } else { [&second, &first] };
    let step = fewer[0].nrows().div_ceil(MOST_SCANS_TRIED);
    let tried = fewer[0].axis_iter(Axis(0)).step_by(step);
    let tried_count = tried.len();
    let clear_count = tried.filter(|print| best_in(fewer[1], print.view()).1 > least_lead).count();
    if clear_count < FEWEST_PEOPLE.max(tried_count / 5) {
        return Vec::new();
    }
    let pairs = first.axis_iter(Axis(0)).map(|print| best_in(&second, print).0).enumerate();
    pairs.filter(|&(position, best)| best_in(&first, second.row(best)).0 == position).collect()
}
