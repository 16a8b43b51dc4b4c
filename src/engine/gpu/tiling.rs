//! How a workgroup's threads share a map or a product, and what that costs.
//!
//! A cost estimates the machine instructions of one thread. These choices fix the order of sums, so
//! they depend on shapes alone: a fit gives the same bits in a group of any size.

use super::kernel::{LANES, STAGED, THREADS};
use crate::engine::view::RANK;

/// No pass through any loop is charged less, so a cost also bounds the number of passes.
pub const LEAST_LOOP_COST: usize = 20;
/// Finding an item's places, and writing it.
pub const ITEM_COST: usize = 120;
/// Finding four values and loading them.
pub const LOAD_COST: usize = 45;
/// A round that costs this much counts double, since only whole rounds go to other workgroups.
const LONG_ROUND: usize = 100_000;
/// What each thread of a team sums: idle threads join in down to the fewest, and busy ones too
/// above the most.
const FEWEST_TERMS: usize = 4;
const MOST_TERMS: usize = 128;

/// The work of one call for one fit.
#[derive(Clone, Copy)]
pub struct Effort {
    pub rounds: usize,
    pub round_cost: usize,
}

impl Effort {
    /// With a thread for each item.
    pub fn of_items(count: usize, item_cost: usize) -> Self {
        Self { rounds: count.div_ceil(THREADS), round_cost: item_cost }
    }

    pub fn total(self) -> usize {
        self.rounds * self.round_cost
    }

    /// The lower, the better.
    pub fn burden(self) -> usize {
        self.total() * (LONG_ROUND + self.round_cost)
    }
}

/// A map, as `map.wgsl` runs it.
pub struct Teams {
    /// The axis that the lanes cut, then the others that the output keeps, then those summed over.
    pub order: [usize; RANK],
    /// In that order: the output's shape, with the first axis cut, and the shape summed over.
    pub sizes: [usize; RANK],
    pub reduced: [usize; RANK],
    /// The first axis before it was cut.
    pub first_length: usize,
    /// The threads that share four outputs.
    pub team_size: usize,
    pub effort: Effort,
}

impl Teams {
    /// `kept` is the shape with length 1 along the axes that are summed over.
    pub fn new(shape: [usize; RANK], kept: [usize; RANK]) -> Self {
        // The outermost axis that fills most lanes, so that neighbouring threads read neighbours.
        let filling = |axis: &usize| (kept[*axis].min(LANES - 1), kept[*axis] == shape[*axis]);
        let cut_axis = (0..RANK).rev().max_by_key(filling).expect("there are axes");
        let mut order: [usize; RANK] = std::array::from_fn(|axis| axis);
        order.sort_by_key(|&axis| (axis != cut_axis, kept[axis] != shape[axis]));
        let mut sizes = order.map(|axis| kept[axis]);
        sizes[0] = sizes[0].div_ceil(LANES);
        let reduced = order.map(|axis| shape[axis] / kept[axis]);

        let outputs: usize = sizes.iter().product();
        let terms: usize = reduced.iter().product();
        let affordable = (THREADS / outputs.next_power_of_two()).min(terms / FEWEST_TERMS);
        let team_size = affordable.max(terms / MOST_TERMS).next_power_of_two().min(THREADS);
        let pooling = 2 * LEAST_LOOP_COST * team_size.ilog2() as usize;
        // Terms along several axes take divisions to find.
        let term_cost = if terms == reduced[RANK - 1] { LOAD_COST } else { 2 * LOAD_COST };
        let round_cost = ITEM_COST + term_cost * terms.div_ceil(team_size) + pooling;
        let effort = Effort::of_items(outputs * team_size, round_cost);
        Self { order, sizes, reduced, first_length: kept[cut_axis], team_size, effort }
    }
}

/// A product, as `product.wgsl` runs it. All are powers of two.
pub struct Tiles {
    /// A tile's threads down and across.
    pub down: usize,
    pub across: usize,
    /// How far along the sums is staged at once.
    pub depth: usize,
    pub effort: Effort,
}

impl Tiles {
    /// The best for `count` products of `m x k` and `k x n`.
    pub fn new(shape: [usize; RANK]) -> Self {
        let powers_up_to = |limit: usize| (0..=limit.ilog2()).map(|bits| 1 << bits);
        let of_height = |down| {
            powers_up_to(THREADS / down).map(move |across| Self::with_sides(shape, down, across))
        };
        let all = powers_up_to(THREADS).flat_map(of_height);
        all.min_by_key(|tiles| tiles.effort.burden()).expect("there is a tile of one thread")
    }

    fn with_sides([count, m, n, k]: [usize; RANK], down: usize, across: usize) -> Self {
        let slots_per_depth = down + across + 2;
        let depth = k.next_power_of_two().min(1 << (STAGED / slots_per_depth).ilog2());
        let crews = THREADS / (down * across);
        let loads = (down * depth).div_ceil(THREADS) + (across * depth).div_ceil(THREADS);
        let sums = depth.min(k).div_ceil(crews);
        // Each of a stage's three loops makes one more pass to end.
        let stage_cost = LOAD_COST * loads + LEAST_LOOP_COST * (sums + 4);
        let writing = LANES.div_ceil(crews) * (LOAD_COST + LEAST_LOOP_COST * crews);
        let effort = Effort {
            rounds: count * m.div_ceil(LANES * down) * n.div_ceil(LANES * across),
            round_cost: ITEM_COST + k.div_ceil(depth) * stage_cost + writing,
        };
        Self { down, across, depth, effort }
    }
}
