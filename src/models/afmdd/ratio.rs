//! Q-learning of how many subgraphs to keep, after SUGAR (Sun et al. 2021).
//!
//! The state is the number kept, an action keeps one fewer or one more, and the reward is the sign
//! of the change in training accuracy. The *ratio* is the share of the subgraphs that is kept.

use std::cmp::Ordering;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use crate::base::Key;
use crate::models::FitNotes;
use crate::models::neural::Controller;

/// These three are SUGAR's.
const FIRST_RATIO: f64 = 0.8;
const EXPLORATION: f64 = 0.1;
const DISCOUNT: f64 = 0.9;
/// High, since a fit has few epochs to learn from.
const LEARNING_RATE: f64 = 0.5;
/// The count freezes once it has stayed within one step for so many epochs.
const PATIENCE: usize = 10;

#[derive(Clone, Copy)]
enum Action {
    Fewer,
    More,
}

/// An action whose reward is not yet known.
#[derive(Clone, Copy)]
struct Move {
    from: usize,
    action: Action,
    accuracy_before: f64,
}

pub struct RatioSchedule {
    subgraph_count: usize,
    /// The number kept in each epoch so far, the coming one last.
    path: Vec<usize>,
    frozen: bool,
    /// For each number kept, the Q value of each action.
    q_values: Vec<[f64; 2]>,
    last_move: Option<Move>,
    random: Xoshiro256PlusPlus,
}

impl RatioSchedule {
    /// With a `ratio`, the number kept never changes.
    pub fn new(subgraph_count: usize, ratio: Option<f64>, key: Key) -> Self {
        // A product such as 0.7 * 10 may come out just above the whole number.
        let kept = (ratio.unwrap_or(FIRST_RATIO) * subgraph_count as f64 - 1e-6).ceil() as usize;
        Self {
            subgraph_count,
            path: vec![kept.max(1)],
            frozen: ratio.is_some() || subgraph_count == 1,
            q_values: vec![[0.0; 2]; subgraph_count + 1],
            last_move: None,
            random: key.of("agent").generator(),
        }
    }

    pub fn kept(&self) -> usize {
        self.path[self.path.len() - 1]
    }

    /// `Q(state, action) += rate * (reward + discount * max Q(next state) - Q(state, action))`.
    fn learn(&mut self, Move { from, action, accuracy_before }: Move, accuracy: f64) {
        let reward = match accuracy.partial_cmp(&accuracy_before) {
            Some(Ordering::Greater) => 1.0,
            Some(Ordering::Less) => -1.0,
            Some(Ordering::Equal) | None => 0.0,
        };
        let [fewer, more] = self.q_values[self.kept()];
        let q_value = &mut self.q_values[from][action as usize];
        *q_value += LEARNING_RATE * (reward + DISCOUNT * fewer.max(more) - *q_value);
    }

    fn has_settled(&self) -> bool {
        let Some(recent) = self.path.last_chunk::<PATIENCE>() else { return false };
        recent.iter().all(|a| recent.iter().all(|b| a.abs_diff(*b) <= 1))
    }

    /// The better action, or now and then, and on a tie, a random one.
    fn choose(&mut self) -> Action {
        let kept = self.kept();
        let [fewer, more] = self.q_values[kept];
        let keep_more = if kept == 1 {
            true
        } else if kept == self.subgraph_count {
            false
        } else if fewer == more || self.random.random_bool(EXPLORATION) {
            self.random.random()
        } else {
            more > fewer
        };
        if keep_more { Action::More } else { Action::Fewer }
    }
}

impl Controller for RatioSchedule {
    fn control(&self) -> f32 {
        self.kept() as f32
    }

    fn end_epoch(&mut self, accuracy: f64) {
        if let Some(last_move) = self.last_move {
            self.learn(last_move, accuracy);
        }
        self.frozen |= self.has_settled();
        let kept = self.kept();
        if self.frozen {
            self.path.push(kept);
            return;
        }
        let action = self.choose();
        self.last_move = Some(Move { from: kept, action, accuracy_before: accuracy });
        self.path.push(match action {
            Action::Fewer => kept - 1,
            Action::More => kept + 1,
        });
    }

    fn notes(&self) -> FitNotes {
        let ratio = |kept: usize| kept as f64 / self.subgraph_count as f64;
        FitNotes {
            ratio: Some(ratio(self.kept())),
            ratio_path: Some(self.path.iter().copied().map(ratio).collect()),
            ..FitNotes::default()
        }
    }
}
