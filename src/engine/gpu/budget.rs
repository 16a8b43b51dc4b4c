//! Shares the device's memory among the threads that use it. Sizes count values.
//!
//! Several groups of fits may be resident at once, so that the device works on one while the host
//! loads or reads another.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

struct Account {
    total: usize,
    held: usize,
}

pub struct Budget {
    account: Mutex<Account>,
    released: Condvar,
}

/// A part of the budget, which returns to it when this is dropped.
pub struct Grant<'a> {
    budget: &'a Budget,
    size: usize,
}

impl Budget {
    pub fn new(total: usize) -> Self {
        Self { account: Mutex::new(Account { total, held: 0 }), released: Condvar::new() }
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn total(&self) -> usize {
        self.account().total
    }

    /// Waits until there is room, or until nobody else holds anything.
    pub fn take(&self, size: usize) -> Grant<'_> {
        let is_full =
            |account: &mut Account| account.held > 0 && account.held + size > account.total;
        let waited = self.released.wait_while(self.account(), is_full);
        waited.unwrap_or_else(PoisonError::into_inner).held += size;
        Grant { budget: self, size }
    }
}

impl Grant<'_> {
    /// Lowers the budget to what others hold, or to `least`, since the device could not supply
    /// this. Returns whether others hold some.
    pub fn refused(self, least: usize) -> bool {
        let mut account = self.budget.account();
        let of_others = account.held - self.size;
        account.total = account.total.min(of_others.max(least));
        of_others > 0
    }
}

impl Drop for Grant<'_> {
    fn drop(&mut self) {
        self.budget.account().held -= self.size;
        self.budget.released.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Run;

    #[test]
    fn threads_never_hold_more_than_the_total() {
        let budget = Budget::new(10);
        let held = Run::new(4).map(200, |number| {
            let _grant = budget.take(1 + number % 7);
            std::thread::yield_now();
            Ok(budget.account().held)
        });
        assert!(held.unwrap().into_iter().all(|held| (1..=10).contains(&held)));
    }

    #[test]
    fn a_refusal_lowers_the_total_to_what_the_device_did_supply() {
        let budget = Budget::new(100);
        let granted = budget.take(40);
        assert!(budget.take(50).refused(25));
        assert_eq!(budget.total(), 40);
        drop(granted);
        assert!(!budget.take(40).refused(20));
        assert_eq!(budget.total(), 20);
    }
}
