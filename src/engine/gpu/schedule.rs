//! Puts calls into dispatches.
//!
//! One workgroup takes a fit through many calls in one dispatch, which spares the device a wait
//! after each. Only if the fits are too few to fill the device does a large call get a dispatch of
//! its own, in which several workgroups share each fit.

use std::ops::Range;

use super::calls::Work;
use super::kernel::{Call, THREADS};
use super::tiling::LEAST_LOOP_COST;

/// So many workgroups fill a large GPU.
const BUSY_GROUPS: usize = 1024;
/// A cheaper call is done before its own dispatch would have started.
const WORTH_A_DISPATCH: usize = 4000;
/// lavapipe silently ends a thread's loops after 65,535 passes in all.
pub const MOST_THREAD_COST: usize = 60_000 * LEAST_LOOP_COST;
/// What every adapter can dispatch along one axis.
pub const MOST_GROUPS: usize = 65_535;

#[derive(Clone)]
pub struct Dispatch {
    pub calls: Range<usize>,
    /// The workgroups that share a fit.
    pub parts: usize,
    /// The buffer of shared tables that it reads.
    pub buffer: Option<usize>,
    /// For one thread.
    pub thread_cost: usize,
}

impl Dispatch {
    /// Over all threads of one fit.
    pub fn fit_cost(&self) -> usize {
        self.thread_cost * THREADS * self.parts
    }
}

/// The calls of all routines, for a group of so many fits.
pub struct Schedule {
    pub calls: Vec<Call>,
    pub fit_count: usize,
    /// Over all threads, what one submission may cost.
    pub most_cost: usize,
    /// The highest cost for one thread of any dispatch.
    pub highest_cost: usize,
}

impl Schedule {
    pub fn new(fit_count: usize, most_cost: usize) -> Self {
        Self { calls: Vec::new(), fit_count, most_cost, highest_cost: 0 }
    }

    /// Returns the dispatches that do this work, in order.
    pub fn add(&mut self, routine: impl IntoIterator<Item = Work>) -> Vec<Dispatch> {
        let mut dispatches: Vec<Dispatch> = Vec::new();
        for work in routine {
            let next = self.alone(&work);
            self.calls.push(work.call);
            self.highest_cost = self.highest_cost.max(next.thread_cost);
            if let Some(last) = dispatches.last_mut()
                && let Some(both) = self.joined(last, &next)
            {
                *last = both;
            } else {
                dispatches.push(next);
            }
        }
        dispatches
    }

    /// The fits that go through a dispatch together: all, unless that would cost too much.
    pub fn fit_ranges(&self, dispatch: &Dispatch) -> impl Iterator<Item = Range<usize>> + use<> {
        let count = self.fit_count;
        let at_once = (self.most_cost / dispatch.fit_cost()).max(1);
        (0..count).step_by(at_once).map(move |first| first..count.min(first + at_once))
    }

    /// A dispatch for the next call.
    fn alone(&self, &Work { effort, buffer, .. }: &Work) -> Dispatch {
        let is_large = effort.total() > WORTH_A_DISPATCH;
        let to_fill = if is_large { BUSY_GROUPS / self.fit_count } else { 1 };
        let most_rounds = (MOST_THREAD_COST / effort.round_cost).max(1);
        let needed = effort.rounds.div_ceil(most_rounds);
        let parts = to_fill.max(needed).min(effort.rounds).clamp(1, MOST_GROUPS);
        let thread_cost = effort.rounds.div_ceil(parts) * effort.round_cost;
        Dispatch { calls: self.calls.len()..self.calls.len() + 1, parts, buffer, thread_cost }
    }

    fn joined(&self, first: &Dispatch, second: &Dispatch) -> Option<Dispatch> {
        let both = Dispatch {
            calls: first.calls.start..second.calls.end,
            parts: first.parts.max(second.parts),
            buffer: first.buffer.or(second.buffer),
            thread_cost: first.thread_cost + second.thread_cost,
        };
        let reads_one_buffer = second.buffer.is_none() || second.buffer == both.buffer;
        let is_short = both.thread_cost <= MOST_THREAD_COST
            && both.fit_cost() * self.fit_count <= self.most_cost;
        (both.parts == 1 && reads_one_buffer && is_short).then_some(both)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::engine::gpu::tiling::Effort;

    const MOST_COST: usize = 25_000_000_000;

    fn work(rounds: usize, round_cost: usize, buffer: Option<usize>) -> Work {
        Work { call: Call::default(), effort: Effort { rounds, round_cost }, buffer }
    }

    #[test]
    fn a_large_call_stands_alone_only_if_fits_are_few() {
        let routine = || (0..300).map(|call| work(if call == 100 { 200 } else { 1 }, 200, None));
        assert_eq!(Schedule::new(1000, MOST_COST).add(routine()).len(), 1);
        let parts =
            Schedule::new(16, MOST_COST).add(routine()).into_iter().map(|dispatch| dispatch.parts);
        assert!(parts.eq([1, BUSY_GROUPS / 16, 1]));
    }

    /// A call's rounds, the cost of each, and the buffer that it reads.
    fn any_call() -> impl Strategy<Value = (usize, usize, Option<usize>)> {
        (1..300_usize, 100..9000_usize, prop::option::of(0..2_usize))
    }

    proptest! {
        #![proptest_config(crate::base::property_cases(64))]

        #[test]
        fn calls_keep_their_order_and_share_a_dispatch_only_within_its_limits(
            fit_count in 1..5000_usize,
            calls in prop::collection::vec(any_call(), 1..80),
        ) {
            let mut schedule = Schedule::new(fit_count, MOST_COST);
            let routine = calls.iter().map(|&(rounds, cost, buffer)| work(rounds, cost, buffer));
            let dispatches = schedule.add(routine);
            assert!(dispatches.iter().flat_map(|own| own.calls.clone()).eq(0..calls.len()));
            for dispatch in &dispatches {
                let own = &calls[dispatch.calls.clone()];
                let mut buffers = own.iter().filter_map(|&(.., buffer)| buffer);
                let cost = dispatch.fit_cost() * fit_count;
                let may_share = dispatch.parts == 1 && cost <= MOST_COST;
                let mut ranges = schedule.fit_ranges(dispatch);
                assert!(dispatch.thread_cost <= MOST_THREAD_COST);
                assert!(buffers.all(|buffer| Some(buffer) == dispatch.buffer));
                assert!(own.len() == 1 || may_share);
                assert!(ranges.all(|fits| fits.len() * dispatch.fit_cost() <= MOST_COST));
                assert!(schedule.fit_ranges(dispatch).flatten().eq(0..fit_count));
            }
        }
    }
}
