//! Nested search: any options are chosen by cross-validation inside the training people.
//!
//! A *candidate* is one combination of the values to try, and a *task* is one set of labels. Each
//! task chooses its own candidate.

use ndarray::Array2;
use serde_json::{Map, Value};

use super::common::CommonOptions;
use super::fit::{InnerFold, Split, Task, inner_folds};
use super::method::{Depth, Explained, Fitted, Inside, Method, Predictor, Prepared, Workings};
use super::model::Model;
use crate::base::options::Settings;
use crate::base::state::{Entries, damaged, stored_fields};
use crate::base::{Key, Result, Run, bad_usage};
use crate::features::{FeatureState, People};
use crate::stats::{largest_first, mean, metrics, pick, positions_where};

const MOST_CANDIDATES: usize = 100;
const INNER_FOLDS: usize = 3;
pub const DESCRIPTION: &str = "The options listed under 'search' were chosen by three-fold \
                               cross-validation inside the training data.";

struct Search {
    candidates: Vec<Candidate>,
    key: Key,
}

struct Candidate {
    /// Its values of the searched options, as the user wrote them.
    values: Map<String, Value>,
    method: Box<dyn Method>,
}

/// The method that tries `model` with every combination of the values in `grid`.
pub fn method(
    model: &Model,
    grid: &Value,
    common: &CommonOptions,
    settings: &Settings,
) -> Result<Box<dyn Method>> {
    let combinations = combinations(grid).ok_or_else(|| {
        bad_usage!(
            "'search' must list values for each option, such as {{\"epochs\": [5, 10]}}, with at \
             most {MOST_CANDIDATES} combinations."
        )
    })?;
    let unsearched = settings.with(&CommonOptions { search: None, ..common.clone() });
    let mut candidates = Vec::new();
    for values in combinations {
        let mut declared = model.own_declarations();
        let checked = Settings::parse(&declared, &values.clone().into());
        let checked = checked.map_err(|error| error.at("In 'search'"))?;
        declared.retain(|option| values.contains_key(&option.name));
        // The values as written come first, since a null among them unsets its option.
        let own_settings = unsearched.with(&values).with(&checked.only(&declared));
        candidates.push(Candidate { values, method: model.method(&own_settings)? });
    }
    Ok(Box::new(Search { candidates, key: common.seed.key().of("search") }))
}

/// Every way to take one value for each option; None for a grid that is malformed or too large.
fn combinations(grid: &Value) -> Option<Vec<Map<String, Value>>> {
    let mut combinations = vec![Map::new()];
    for (name, values) in grid.as_object()? {
        let values = values.as_array()?;
        if !(1..=MOST_CANDIDATES).contains(&(values.len() * combinations.len())) {
            return None;
        }
        for earlier in std::mem::take(&mut combinations) {
            for value in values {
                let mut extended = earlier.clone();
                extended.insert(name.clone(), value.clone());
                combinations.push(extended);
            }
        }
    }
    Some(combinations)
}

impl Method for Search {
    fn prepare<'a>(&'a self, split: &'a Split, _: &Run) -> Result<Box<dyn Prepared + 'a>> {
        Ok(Box::new(Nested { search: self, split }))
    }

    fn restore(&self, entries: &Entries, width: usize) -> Result<Box<dyn Predictor>> {
        let SearchState { choice, chosen } = entries.read()?;
        let candidate = self.candidates.get(choice).ok_or_else(|| damaged("choice"))?;
        Ok(Box::new(Winner { choice, predictor: candidate.method.restore(&chosen, width)? }))
    }

    fn is_deep(&self) -> bool {
        self.candidates[0].method.is_deep()
    }
}

struct Nested<'a> {
    search: &'a Search,
    split: &'a Split,
}

impl Nested<'_> {
    /// For each task, the candidate with the best mean score over the inner folds.
    fn choose(&self, tasks: &[Task], run: &Run) -> Result<Vec<usize>> {
        let Search { candidates, key } = self.search;
        let train = &self.split.train.cohort;
        // Tasks x candidates x inner folds.
        let mut scores = vec![vec![Vec::new(); candidates.len()]; tasks.len()];
        for InnerFold { kept, left_out } in inner_folds(train, INNER_FOLDS, *key)? {
            let split = Split {
                train: People::new(train.select(&kept)),
                test: Some(People::new(train.select(&left_out))),
                width: self.split.width,
                device: self.split.device.clone(),
            };
            let inner_task =
                |task: &Task| Task { values: pick(&task.values, &kept), keep: false, ..*task };
            let inner_tasks: Vec<Task> = tasks.iter().map(inner_task).collect();
            for (candidate, Candidate { method, .. }) in candidates.iter().enumerate() {
                let run = run.part(1.0 / (INNER_FOLDS * candidates.len()) as f64);
                let fits = method.prepare(&split, &run)?.fit(&inner_tasks, &run)?;
                for (task, fitted) in fits.into_iter().enumerate() {
                    let predicted = metrics::probabilities(fitted.scores);
                    let truth = pick(&tasks[task].values, &left_out);
                    scores[task][candidate].push(metrics::headline(predicted.view(), &truth));
                }
            }
        }
        let best = |by_candidate: Vec<Vec<f64>>| {
            let means: Vec<f64> = by_candidate.into_iter().map(mean).collect();
            largest_first(&means)[0]
        };
        Ok(scores.into_iter().map(best).collect())
    }
}

impl Prepared for Nested<'_> {
    fn fit(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>> {
        let choices = self.choose(tasks, run)?;
        let mut all_fits: Vec<Fitted> = tasks.iter().map(|_| Fitted::default()).collect();
        for (choice, candidate) in self.search.candidates.iter().enumerate() {
            let its_tasks = positions_where(&choices, |&other| other == choice);
            if its_tasks.is_empty() {
                continue;
            }
            let prepared = candidate.method.prepare(self.split, run)?;
            let fits = prepared.fit(&pick(tasks, &its_tasks), run)?;
            for (task, mut fitted) in its_tasks.into_iter().zip(fits) {
                fitted.notes.chosen = Some(candidate.values.clone().into());
                if let Some(predictor) = fitted.predictor {
                    fitted.predictor = Some(Box::new(Winner { choice, predictor }));
                }
                all_fits[task] = fitted;
            }
        }
        Ok(all_fits)
    }
}

/// The chosen candidate, fitted on all training people.
struct Winner {
    choice: usize,
    predictor: Box<dyn Predictor>,
}

struct SearchState {
    choice: usize,
    chosen: Entries,
}
stored_fields!(SearchState, notes = [choice], parts = [chosen]);

impl Predictor for Winner {
    fn predict(&self, people: &People, run: &Run) -> Result<Array2<f64>> {
        self.predictor.predict(people, run)
    }

    fn explain(
        &self,
        people: &People,
        contrast: &Array2<f64>,
        depth: Depth,
        run: &Run,
    ) -> Result<Explained> {
        let explained = self.predictor.explain(people, contrast, depth, run)?;
        // Folds may choose differently, so their workings cannot be averaged.
        Ok(Explained { networks: None, workings: Workings::default(), ..explained })
    }

    fn forward(&self, people: &People, member: usize, run: &Run) -> Result<Inside> {
        self.predictor.forward(people, member, run)
    }

    fn feature_states(&self) -> Vec<&FeatureState> {
        self.predictor.feature_states()
    }

    fn store(&self) -> Entries {
        Entries::of(&SearchState { choice: self.choice, chosen: self.predictor.store() })
    }
}
