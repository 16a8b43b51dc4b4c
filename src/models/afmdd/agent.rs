//! Q-learning of how many subgraphs to keep, after SUGAR (Sun et al. 2021).

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use crate::base::{Key, Node, tree};
use crate::models::neural::Coach;

const START: f64 = 0.8;
const EXPLORATION: f64 = 0.1;
const DISCOUNT: f64 = 0.9;
const LEARNING_RATE: f64 = 0.5;
/// The count freezes once it has stayed within one step for so many epochs.
const PATIENCE: usize = 10;

pub struct Agent {
    subgraphs: usize,
    /// The number kept in each epoch so far, the coming one last.
    path: Vec<usize>,
    frozen: bool,
    /// For each number kept, the worth of keeping one fewer and one more.
    worth: Vec<[f64; 2]>,
    /// The state and action before the last epoch, and the accuracy before it.
    pending: Option<(usize, usize, f64)>,
    random: Xoshiro256PlusPlus,
}

impl Agent {
    /// With a `ratio`, the agent never moves.
    pub fn new(subgraphs: usize, ratio: Option<f64>, key: Key) -> Self {
        let kept = ((ratio.unwrap_or(START) * subgraphs as f64 - 1e-6).ceil() as usize).max(1);
        let (frozen, worth) = (ratio.is_some() || subgraphs == 1, vec![[0.0; 2]; subgraphs + 1]);
        Self {
            subgraphs,
            path: vec![kept],
            frozen,
            worth,
            pending: None,
            random: key.of("agent").generator(),
        }
    }

    pub fn kept(&self) -> usize {
        self.path[self.path.len() - 1]
    }
}

impl Coach for Agent {
    fn control(&self) -> f32 {
        self.kept() as f32
    }

    fn review(&mut self, accuracy: f64) {
        let kept = self.kept();
        if let Some((state, action, before)) = self.pending {
            let reward = f64::from(accuracy > before) - f64::from(accuracy < before);
            let target = reward + DISCOUNT * self.worth[kept][0].max(self.worth[kept][1]);
            self.worth[state][action] += LEARNING_RATE * (target - self.worth[state][action]);
        }
        if let Some(recent) = self.path.last_chunk::<PATIENCE>() {
            self.frozen |= recent.iter().all(|a| recent.iter().all(|b| a.abs_diff(*b) <= 1));
        }
        if self.frozen {
            return self.path.push(kept);
        }
        let [fewer, more] = self.worth[kept];
        let up = match kept {
            1 => true,
            _ if kept == self.subgraphs => false,
            _ if fewer == more || self.random.random_bool(EXPLORATION) => self.random.random(),
            _ => more > fewer,
        };
        self.pending = Some((kept, usize::from(up), accuracy));
        self.path.push(if up { kept + 1 } else { kept - 1 });
    }

    fn notes(&self) -> Node {
        let ratio = |kept: usize| kept as f64 / self.subgraphs as f64;
        tree! { "ratio": ratio(self.kept()), "ratio_path": Node::numbers(self.path.iter().map(|&kept| ratio(kept))) }
    }
}
