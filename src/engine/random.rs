//! Counter-based random numbers, in the 32-bit arithmetic that `shaders/random.wgsl` repeats.
//!
//! A stream is the numbers for one purpose in one training: a dropout layer, or the shuffling.

use crate::base::Key;

/// The stream that orders an epoch's rows; dropout layers use small numbers.
pub const SHUFFLE: u32 = u32::MAX;

/// 2^32 divided by the golden ratio, which spreads consecutive counters evenly.
const GOLDEN_STEP: u32 = 0x9E37_79B9;

/// At most 8, since a round's number takes the lowest three bits of its counter.
const FEISTEL_ROUNDS: u32 = 6;

/// Chris Wellons's "lowbias32" integer hash.
#[inline(always)]
fn mix(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x7FEB_352D);
    x = (x ^ (x >> 15)).wrapping_mul(0x846C_A68B);
    x ^ (x >> 16)
}

/// The low and the high 32 bits of a key.
pub fn halves(key: Key) -> [u32; 2] {
    [key.0 as u32, (key.0 >> 32) as u32]
}

/// The seed of one of a fit's streams; `time` is the step or the epoch.
pub fn seed(fit: Key, time: u32, stream: u32) -> u32 {
    let [low, high] = halves(fit);
    mix(mix(mix(low ^ mix(time)) ^ high) ^ stream)
}

/// The stream's number at `counter`, uniform over all 32-bit values.
#[inline(always)]
pub fn draw(seed: u32, counter: u32) -> u32 {
    mix(counter.wrapping_mul(GOLDEN_STEP) ^ seed)
}

/// Draws below this value are dropped.
pub fn dropout_threshold(rate: f32) -> u32 {
    (f64::from(rate) * 2f64.powi(32)) as u32
}

/// The epoch's random permutation of `0..count` at one position, by a Feistel network that walks
/// its cycle until it lands in range. It needs no table, so every GPU thread can ask for its own.
pub fn shuffled(fit: Key, epoch: u32, position: u32, count: u32) -> u32 {
    let seed = seed(fit, epoch, SHUFFLE);
    let half_bits = (u32::BITS - count.leading_zeros()).div_ceil(2);
    let mask = (1 << half_bits) - 1;
    let mut value = position;
    loop {
        for round in 0..FEISTEL_ROUNDS {
            let high = value >> half_bits;
            let low = value & mask;
            let scramble = draw(seed, low * 8 + round) & mask;
            value = (low << half_bits) | (high ^ scramble);
        }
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
                (0..count).map(|position| shuffled(Key(7), count, position, count)).collect();
            order.sort_unstable();
            assert!(order.into_iter().eq(0..count));
        }
    }

    #[test]
    fn every_row_comes_first_about_equally_often() {
        let mut firsts = [0; 10];
        for epoch in 0..10_000 {
            firsts[shuffled(Key(1), epoch, 0, 10) as usize] += 1;
        }
        assert!(firsts.iter().all(|count| (880..1120).contains(count)), "{firsts:?}");
    }
}
