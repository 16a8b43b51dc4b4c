//! Counter-based random numbers, in the 32-bit arithmetic that `shaders/common.wgsl` repeats.

use crate::base::Key;

/// The stream that orders an epoch's rows; dropout layers use small numbers.
const SHUFFLE: u32 = u32::MAX;

/// Chris Wellons's "lowbias32" integer hash.
#[inline(always)]
fn mix(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x7FEB_352D);
    x = (x ^ (x >> 15)).wrapping_mul(0x846C_A68B);
    x ^ (x >> 16)
}

pub fn seed(fit: Key, time: u32, stream: u32) -> u32 {
    mix(mix(mix(fit.0 as u32 ^ mix(time)) ^ (fit.0 >> 32) as u32) ^ stream)
}

#[inline(always)]
pub fn draw(seed: u32, counter: u32) -> u32 {
    mix(counter.wrapping_mul(0x9E37_79B9) ^ seed)
}

/// Draws below this value are dropped.
pub fn dropout_threshold(rate: f32) -> u32 {
    (f64::from(rate) * 2f64.powi(32)) as u32
}

/// The epoch's random permutation of `0..count` at one position, by a Feistel network that walks
/// its cycle until it lands in range. It needs no table, so every GPU thread can ask for its own.
pub fn shuffled(fit: Key, epoch: u32, position: u32, count: u32) -> u32 {
    let seed = seed(fit, epoch, SHUFFLE);
    let half = (32 - count.leading_zeros()).div_ceil(2);
    let mask = (1 << half) - 1;
    let mut value = position;
    loop {
        let (mut left, mut right) = (value >> half, value & mask);
        for round in 0..6 {
            (left, right) = (right, left ^ (draw(seed, right * 8 + round) & mask));
        }
        value = (left << half) | right;
        if value < count {
            return value;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_epoch_visits_every_row_once() {
        for count in [1, 2, 3, 16, 17, 140, 1025] {
            let mut order: Vec<_> =
                (0..count).map(|at| shuffled(Key(7), count, at, count)).collect();
            order.sort_unstable();
            assert!(order.into_iter().eq(0..count));
        }
    }

    #[test]
    fn every_row_comes_first_about_equally_often() {
        let mut firsts = [0; 10];
        (0..10_000).for_each(|epoch| firsts[shuffled(Key(1), epoch, 0, 10) as usize] += 1);
        assert!(firsts.iter().all(|count| (880..1120).contains(count)), "{firsts:?}");
    }
}
