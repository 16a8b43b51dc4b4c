//! The threads, progress and cancellation of one call. No thread outlives the call.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use super::{Error, Kind, Result, memory};

/// Hears the stage and the finished fraction of it, on the calling thread. `false` cancels.
pub type Observer<'a> = &'a mut dyn FnMut(&str, f64) -> bool;

/// A stage's progress is counted in this many parts, few enough for an `f64` to hold exactly.
const WHOLE: u64 = 1 << 52;
/// How often the observer hears, and so how soon it can cancel.
const TICK: Duration = Duration::from_millis(100);
/// The usual stack of a main thread on Linux, for which the worker stands in.
const WORKER_STACK_BYTES: usize = 8 << 20;

/// What all pieces of one call have in common.
#[derive(Default)]
struct Shared {
    /// Found when first needed, since asking the system takes as long as a small call.
    threads: OnceLock<usize>,
    wanted_threads: usize,
    idle_threads: AtomicIsize,
    cancelled: AtomicBool,
    /// The stage's progress, out of `WHOLE`.
    done: AtomicU64,
    stage: Mutex<&'static str>,
}

/// A piece of the call's work. Its share of the progress counts as done when it is dropped.
pub struct Run {
    shared: Arc<Shared>,
    /// Out of `WHOLE`: the progress that this run stands for and has not handed on.
    share: AtomicU64,
}

impl Run {
    /// A run that nobody watches. Zero threads means all that this process may use.
    pub fn new(threads: usize) -> Self {
        let shared = Arc::new(Shared { wanted_threads: threads, ..Shared::default() });
        Self { shared, share: AtomicU64::new(0) }
    }

    /// Does the work on another thread while this one reports to the observer.
    pub fn observed<T: Send>(
        threads: usize,
        observer: Option<Observer>,
        work: impl FnOnce(&Run) -> Result<T> + Send,
    ) -> Result<T> {
        let run = Self::new(threads);
        // Settling the threads first lets every later check see the memory that they take.
        let work = |run: &Run| {
            if memory::has_address_limit() {
                memory::require(0.0, "Any call")?;
                run.threads();
            }
            work(run)
        };
        let Some(observer) = observer else { return work(&run) };
        let mut report = || {
            let stage = run.shared.stage.lock().map_or("", |stage| *stage);
            let fraction = run.shared.done.load(Relaxed) as f64 / WHOLE as f64;
            if run.check().is_ok() && !observer(stage, fraction.min(1.0)) {
                run.shared.cancelled.store(true, Relaxed);
            }
        };
        run.stage("Starting");
        report();
        run.check()?;
        let (finished, waiting) = mpsc::channel::<()>();
        let outcome = thread::scope(|scope| {
            let builder = thread::Builder::new().stack_size(WORKER_STACK_BYTES);
            let worker = builder.spawn_scoped(scope, || {
                let _closes_when_done = finished;
                work(&run)
            });
            let worker = worker.map_err(|cause| {
                let message = format!("Cannot start a thread: {cause}. Free some memory.");
                Error::new(Kind::Memory, message)
            })?;
            while waiting.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
                report();
            }
            worker.join().unwrap_or_else(|panic| resume_unwind(panic))
        });
        run.check().and(outcome)
    }

    /// The most threads that work at once, the calling one included.
    pub fn threads(&self) -> usize {
        *self.shared.threads.get_or_init(|| {
            let mut threads = match self.shared.wanted_threads {
                0 => thread::available_parallelism().map_or(1, usize::from),
                given => given,
            };
            if memory::has_address_limit() {
                threads = memory::prepare_threads(threads);
            }
            self.shared.idle_threads.store(threads as isize - 1, Relaxed);
            threads
        })
    }

    /// Starts the progress again from zero, under a new name.
    pub fn stage(&self, name: &'static str) {
        if let Ok(mut stage) = self.shared.stage.lock() {
            *stage = name;
        }
        self.shared.done.store(0, Relaxed);
        self.share.store(WHOLE, Relaxed);
    }

    /// Fails once the call has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.shared.cancelled.load(Relaxed) {
            return Err(Error::new(Kind::Cancelled, "Cancelled."));
        }
        Ok(())
    }

    /// Splits off a fraction of the progress that is still to be made.
    pub fn part(&self, fraction: f64) -> Run {
        let amount = (self.share.load(Relaxed) as f64 * fraction.min(1.0)) as u64;
        let taken = self.share.try_update(Relaxed, Relaxed, |share| share.checked_sub(amount));
        self.with_share(taken.map_or(0, |_| amount))
    }

    fn with_share(&self, share: u64) -> Run {
        Run { shared: Arc::clone(&self.shared), share: AtomicU64::new(share) }
    }

    /// Splits the progress that is still to be made into so many equal parts.
    pub fn parts(&self, count: usize) -> impl Iterator<Item = Run> {
        let share = self.share.swap(0, Relaxed) / count.max(1) as u64;
        (0..count).map(move |_| self.with_share(share))
    }

    /// Like `map`, and each item carries an equal part of the remaining progress.
    pub fn each<T: Send>(
        &self,
        count: usize,
        work: impl Fn(usize, &Run) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.map_owned(self.parts(count), |item, run| work(item, &run))
    }

    /// Maps over `0..count` on whichever threads are or become idle, so nested maps balance.
    /// The error returned is that of the lowest item, whatever the timing.
    pub fn map<T: Send>(
        &self,
        count: usize,
        work: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let idle = &self.shared.idle_threads;
        let next = AtomicUsize::new(0);
        let help = || {
            let mut start_no_helpers = || ();
            let done = self.work_through(&next, count, &work, &mut start_no_helpers);
            idle.fetch_add(1, Relaxed);
            done
        };
        let mut outcomes = thread::scope(|scope| {
            let mut helpers = Vec::new();
            let mut start_helpers = || {
                while next.load(Relaxed) < count && helpers.len() + 1 < count && self.claim_thread()
                {
                    // If the system refuses a thread, the others do its share.
                    if let Ok(helper) = thread::Builder::new().spawn_scoped(scope, help) {
                        helpers.push(helper);
                    }
                }
            };
            let mut done = self.work_through(&next, count, &work, &mut start_helpers);
            if !helpers.is_empty() {
                // This thread only waits from here, so a nested map may start another.
                idle.fetch_add(1, Relaxed);
                for helper in helpers {
                    done.extend(helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
                }
                idle.fetch_sub(1, Relaxed);
            }
            done
        });
        outcomes.sort_unstable_by_key(|(item, _)| *item);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }

    /// One thread's part of a `map`: takes items until none remain, and returns each with its
    /// outcome. After an error no thread takes another.
    fn work_through<T>(
        &self,
        next: &AtomicUsize,
        count: usize,
        work: &impl Fn(usize) -> Result<T>,
        before_each: &mut dyn FnMut(),
    ) -> Vec<(usize, Result<T>)> {
        let mut done = Vec::new();
        loop {
            let item = next.fetch_add(1, Relaxed);
            if item >= count {
                return done;
            }
            before_each();
            let outcome = self.check().and_then(|()| work(item));
            if outcome.is_err() {
                next.fetch_max(count, Relaxed);
            }
            done.push((item, outcome));
        }
    }

    /// Takes one from the count of idle threads; false if none is idle.
    fn claim_thread(&self) -> bool {
        let one_fewer = |idle: isize| (idle > 0).then_some(idle - 1);
        self.threads() > 1
            && self.shared.idle_threads.try_update(Relaxed, Relaxed, one_fewer).is_ok()
    }

    /// Like `map`, but `work` gets each item's position and the item by value, as is needed for
    /// disjoint mutable pieces of an array.
    pub fn map_owned<I: Send, T: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        work: impl Fn(usize, I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let slots: Vec<_> = items.into_iter().map(|item| Mutex::new(Some(item))).collect();
        self.map(slots.len(), |number| {
            let item = slots[number].lock().ok().and_then(|mut slot| slot.take());
            work(number, item.expect("each number is visited once"))
        })
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.shared.done.fetch_add(*self.share.get_mut(), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::bad_data;

    #[test]
    fn nested_maps_keep_order_and_report_the_first_error() {
        let run = Run::new(3);
        let sums = run.map(7, |a| Ok(run.map(5, |b| Ok(a * b))?.iter().sum::<usize>()));
        assert_eq!(sums.unwrap(), [0, 10, 20, 30, 40, 50, 60]);
        let failed = run.map(50, |n| if n >= 9 { Err(bad_data!("{n}")) } else { Ok(n) });
        assert_eq!(failed.unwrap_err().message, "9");
    }

    #[test]
    fn the_observer_is_called_on_the_calling_thread_and_can_cancel() {
        let caller = thread::current().id();
        let mut calls = 0;
        let mut observer = |_: &str, _| {
            assert_eq!(thread::current().id(), caller);
            calls += 1;
            calls < 2
        };
        let outcome: Result<()> = Run::observed(2, Some(&mut observer), |run| {
            loop {
                run.check()?;
                thread::yield_now();
            }
        });
        assert_eq!(outcome.unwrap_err().kind, Kind::Cancelled);
    }
}
