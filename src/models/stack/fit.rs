//! Fitting a stack's members and their blend, and using them.
//!
//! A *member* is one model of the stack, named by its *entry* in the option `members`, such as
//! `linear:tangent`. The *blend* is the weighted sum of the members' scores. [`Entries`] are
//! something else: the contents of a saved model.

use std::collections::BTreeMap;
use std::sync::Arc;

use ndarray::Array2;

use super::entry::Entry;
use crate::base::options::Settings;
use crate::base::state::{Entries, damaged, stored_fields};
use crate::base::{Result, Run};
use crate::cohort::Network;
use crate::features::{FeatureState, People};
use crate::models::blend::{Blend, Weighing};
use crate::models::scales::{Scale, ScalePart};
use crate::models::{Depth, Explained, FitNotes, Fitted, Method, Predictor, Prepared, Split, Task};

pub struct Stack {
    pub members: Vec<Member>,
    pub weighing: Weighing,
}

pub struct Member {
    /// As the option `members` has it.
    pub entry: String,
    pub needs_time_series: bool,
    pub settings: Settings,
    pub method: Box<dyn Method>,
}

impl Method for Stack {
    fn prepare<'a>(&'a self, split: &'a Split, run: &Run) -> Result<Box<dyn Prepared + 'a>> {
        let mut prepared = PreparedStack { stack: self, used: Vec::new(), members: Vec::new() };
        let has_signals = split.train.cohort.has_signals();
        // If none could be used, the first is left to say for itself what it lacks.
        let all_need_signals = self.members.iter().all(|member| member.needs_time_series);
        for member in &self.members {
            if has_signals || !member.needs_time_series || all_need_signals {
                prepared.used.push(member.entry.clone());
                prepared.members.push(member.method.prepare(split, run)?);
            }
        }
        Ok(Box::new(prepared))
    }

    fn restore(&self, entries: &Entries, width: usize) -> Result<Box<dyn Predictor>> {
        let StackState { mixture, members: stored } = entries.read()?;
        if mixture.used.is_empty() || mixture.used.len() != stored.len() {
            return Err(damaged("used"));
        }
        mixture.blend.check(stored.len(), width)?;
        let mut members = Vec::new();
        for (entry, member_state) in mixture.used.iter().zip(&stored) {
            let saved = mixture.options.get(entry).ok_or_else(|| damaged("options"))?;
            let model = Entry::parse(entry)?.model;
            let settings = Settings::check(&model.declarations(), &saved.clone().into_given())?;
            members.push(model.method(&settings)?.restore(member_state, width)?);
        }
        Ok(Box::new(FittedStack { mixture, members }))
    }

    fn is_deep(&self) -> bool {
        self.members.iter().any(|member| member.method.is_deep())
    }
}

struct PreparedStack<'a> {
    stack: &'a Stack,
    /// The entry of each member that these data allow.
    used: Vec<String>,
    members: Vec<Box<dyn Prepared + 'a>>,
}

impl Prepared for PreparedStack<'_> {
    fn fit(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>> {
        let by_member =
            run.each(self.members.len(), |member, run| self.members[member].fit(tasks, run))?;
        let mut by_member: Vec<_> = by_member.into_iter().map(Vec::into_iter).collect();
        let blend = |task: &Task| {
            let fits = by_member.iter_mut().map(|fits| fits.next().expect("one for each task"));
            self.blend(task, fits.collect())
        };
        Ok(tasks.iter().map(blend).collect())
    }
}

impl PreparedStack<'_> {
    /// The stack's fit for one task, from its members' fits.
    fn blend(&self, task: &Task, fits: Vec<Fitted>) -> Fitted {
        let left_out = fits.iter().map(|fit| fit.left_out_scores.as_ref());
        let left_out: Vec<_> = left_out.collect::<Option<_>>().expect("members are calibrated");
        let blend = Blend::weigh(&left_out, &task.values, self.stack.weighing);
        let mut fitted = Fitted {
            scores: blend.apply(&fits.iter().map(|fit| &fit.scores).collect::<Vec<_>>()),
            notes: FitNotes {
                members: Some(self.used.clone()),
                weights: Some(blend.weights()),
                ..FitNotes::default()
            },
            ..Fitted::default()
        };
        if task.keep {
            let all = self.stack.members.iter();
            let options =
                all.map(|member| (member.entry.clone(), member.settings.clone())).collect();
            fitted.predictor = Some(Box::new(FittedStack {
                mixture: Mixture { used: self.used.clone(), options, blend }.into(),
                members: fits.into_iter().filter_map(|fit| fit.predictor).collect(),
            }));
        }
        fitted
    }
}

/// Which members a fitted stack has, and how it weighs them.
struct Mixture {
    used: Vec<String>,
    /// Each entry's settings in full, so that a saved stack does not follow later defaults.
    options: BTreeMap<String, Settings>,
    blend: Blend,
}
stored_fields!(Mixture, notes = [used, options], parts = [blend]);

struct StackState {
    mixture: Arc<Mixture>,
    members: Vec<Entries>,
}
stored_fields!(StackState, notes = [], parts = [members], inline = [mixture]);

struct FittedStack {
    mixture: Arc<Mixture>,
    members: Vec<Box<dyn Predictor>>,
}

impl Predictor for FittedStack {
    fn predict(&self, people: &People, run: &Run) -> Result<Array2<f64>> {
        let scores = self.members.iter().map(|member| member.predict(people, run));
        let scores: Vec<Array2<f64>> = scores.collect::<Result<_>>()?;
        Ok(self.mixture.blend.apply(&scores.iter().collect::<Vec<_>>()))
    }

    fn explain(
        &self,
        people: &People,
        contrast: &Array2<f64>,
        _: Depth,
        run: &Run,
    ) -> Result<Explained> {
        let mut total = Explained::default();
        for (member, weight) in self.members.iter().zip(self.mixture.blend.weights()) {
            if weight > 0.0 {
                let mut explained = member.explain(people, contrast, Depth::Scores, run)?;
                if explained.scales.is_empty() {
                    let scale = if explained.edges.is_some() { Scale::All } else { Scale::Regions };
                    let score = (member.predict(people, run)? * contrast).sum();
                    explained.scales.push(ScalePart { scale, score });
                }
                total.add(explained, weight);
            }
        }
        Ok(total)
    }

    fn networks(&self) -> Option<&[Network]> {
        self.members.iter().find_map(|member| member.networks())
    }

    fn feature_states(&self) -> Vec<&FeatureState> {
        self.members.iter().flat_map(|member| member.feature_states()).collect()
    }

    fn store(&self) -> Entries {
        let members = self.members.iter().map(|member| member.store()).collect();
        Entries::of(&StackState { mixture: self.mixture.clone(), members })
    }
}
