//! Nested search: any options are chosen by cross-validation inside the training people.

use ndarray::Array2;
use serde_json::Value;

use super::{Explained, Fitted, Method, Model, Prepared, Split, Task, inner_folds};
use crate::base::{Key, Node, Options, Result, Run, State, bad_usage, tree};
use crate::features::People;
use crate::stats::{self, metrics, pick};

const MOST_CANDIDATES: usize = 100;
const INNER_FOLDS: usize = 3;

struct Search {
    /// Each candidate's values of the searched options, and its method.
    candidates: Vec<(Value, Box<dyn Method>)>,
    key: Key,
}

pub fn build(model: &'static Model, options: &Options) -> Result<Box<dyn Method>> {
    let invalid = || {
        bad_usage!(
            "'search' must list values for each option, such as {{\"epochs\": [5, 10]}}, with at most {MOST_CANDIDATES} combinations."
        )
    };
    let mut grid = vec![serde_json::Map::new()];
    for (name, values) in options.value("search").as_object().ok_or_else(invalid)? {
        let values = values
            .as_array()
            .filter(|values| (1..=MOST_CANDIDATES / grid.len()).contains(&values.len()))
            .ok_or_else(invalid)?;
        let with = |point: &serde_json::Map<_, _>, value: &Value| {
            point.clone().into_iter().chain([(name.clone(), value.clone())]).collect()
        };
        grid =
            grid.iter().flat_map(|point| values.iter().map(|value| with(point, value))).collect();
    }
    let candidate = |point: serde_json::Map<String, Value>| {
        let checked = Options::parse(model.options, &point.clone().into())
            .map_err(|error| error.at("In 'search'"))?;
        let own = point.keys().fold(options.with("search", Value::Null), |own, name| {
            own.with(name, checked.value(name).clone())
        });
        Ok((point.into(), model.method(&own)?))
    };
    Ok(Box::new(Search {
        candidates: grid.into_iter().map(candidate).collect::<Result<_>>()?,
        key: options.key().of("search"),
    }))
}

impl Search {
    fn chosen(&self, state: &State) -> Result<(&dyn Method, State)> {
        let chosen = self
            .candidates
            .get(state.note::<usize>("choice")?)
            .ok_or_else(|| State::damaged("choice"))?;
        Ok((&*chosen.1, state.part("chosen")))
    }
}

impl Method for Search {
    fn prepare<'a>(&'a self, split: &'a Split, _: &Run) -> Result<Box<dyn Prepared + 'a>> {
        Ok(Box::new(Nested { search: self, split }))
    }

    fn predict(
        &self,
        state: &State,
        people: &People,
        width: usize,
        run: &Run,
    ) -> Result<Array2<f64>> {
        self.chosen(state).and_then(|(method, state)| method.predict(&state, people, width, run))
    }

    fn explain(
        &self,
        state: &State,
        people: &People,
        contrast: &Array2<f64>,
        full: bool,
        run: &Run,
    ) -> Result<Explained> {
        let explained = self
            .chosen(state)
            .and_then(|(method, state)| method.explain(&state, people, contrast, full, run))?;
        // Folds may choose differently, so their inner details cannot be averaged.
        Ok(Explained { details: Vec::new(), ..explained })
    }

    fn forward(
        &self,
        state: &State,
        people: &People,
        width: usize,
        member: usize,
        run: &Run,
    ) -> Result<Node> {
        self.chosen(state)
            .and_then(|(method, state)| method.forward(&state, people, width, member, run))
    }

    fn is_deep(&self) -> bool {
        self.candidates[0].1.is_deep()
    }
}

struct Nested<'a> {
    search: &'a Search,
    split: &'a Split,
}

impl Prepared for Nested<'_> {
    fn fit(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>> {
        let Self { search: Search { candidates, key }, split } = self;
        let train = &split.train.cohort;
        let mut scores = vec![vec![Vec::new(); candidates.len()]; tasks.len()];
        for (kept, left) in inner_folds(train, INNER_FOLDS, *key)? {
            let people = |rows: &[usize]| People::new(train.select(rows));
            let inner = Split {
                train: people(&kept),
                test: Some(people(&left)),
                width: split.width,
                device: split.device.clone(),
            };
            let own: Vec<Task> = tasks
                .iter()
                .map(|task| Task { values: pick(&task.values, &kept), keep: false, ..*task })
                .collect();
            for (number, (_, method)) in candidates.iter().enumerate() {
                let run = run.part(1.0 / (INNER_FOLDS * candidates.len()) as f64);
                for ((fitted, task), scores) in method
                    .prepare(&inner, &run)?
                    .fit(&own, &run)?
                    .into_iter()
                    .zip(tasks)
                    .zip(&mut scores)
                {
                    scores[number].push(metrics::headline(
                        metrics::probabilities(fitted.scores).view(),
                        &pick(&task.values, &left),
                    ));
                }
            }
        }
        let best = |scores: Vec<Vec<f64>>| {
            stats::ranking(&scores.into_iter().map(stats::mean).collect::<Vec<_>>())[0]
        };
        let choices: Vec<usize> = scores.into_iter().map(best).collect();
        let mut outcomes: Vec<Fitted> = tasks.iter().map(|_| Fitted::default()).collect();
        for (number, (point, method)) in
            candidates.iter().enumerate().filter(|(number, _)| choices.contains(number))
        {
            let choosers = stats::rows_where(&choices, |&choice| choice == number);
            for (task, fitted) in
                choosers.iter().zip(method.prepare(split, run)?.fit(&pick(tasks, &choosers), run)?)
            {
                let state = fitted.state.as_ref().map(|state| {
                    State::default().noting("choice", number).holding("chosen", state)
                });
                outcomes[*task] = Fitted {
                    state,
                    notes: tree! { "chosen": point.clone() }.and(fitted.notes),
                    ..fitted
                };
            }
        }
        Ok(outcomes)
    }
}
