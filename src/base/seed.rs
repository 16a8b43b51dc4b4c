//! Seeds. Every random choice is keyed by what it is for, never by the order of work.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

/// A position in a tree of independent random streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(pub u64);

impl Key {
    /// The numbered branch, by SplitMix64's mixing function (Steele, Lea and Flood 2014), whose
    /// multipliers and shifts these are.
    pub fn at(self, number: usize) -> Self {
        let step = (number as u64).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mut mixed = self.0.rotate_left(23).wrapping_add(step);
        mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        Self(mixed ^ (mixed >> 31))
    }

    /// The named branch.
    pub fn of(self, purpose: &str) -> Self {
        purpose.bytes().fold(self, |key, byte| key.at(byte.into()))
    }

    /// This position's stream, from its start.
    pub fn generator(self) -> Xoshiro256PlusPlus {
        Xoshiro256PlusPlus::seed_from_u64(self.0)
    }

    /// An endless stream of standard normal values.
    pub fn normals(self) -> impl FnMut() -> f64 {
        use rand_distr::{Distribution, StandardNormal};
        let mut generator = self.generator();
        move || StandardNormal.sample(&mut generator)
    }

    pub fn shuffled<T>(self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        items.shuffle(&mut self.generator());
        items
    }
}
