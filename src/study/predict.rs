//! Fitting on everyone, and using the fitted model on others.

use ndarray::{Array2, Axis};
use rand::RngExt;

use super::saved::About;
use super::{Saved, explain, room};
use crate::base::{Key, Node, Options, Result, Run, bad_data, bad_usage, list, memory, tree};
use crate::cohort::column::canonical;
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Outcome};
use crate::engine::Device;
use crate::features::People;
use crate::models::{Model, Predictor, Split, Task, bicluster};
use crate::stats::{metrics, pick, quantile, rows_where};

const BOOTSTRAPS: usize = 1000;

pub fn fit(cohort: &Cohort, model: &'static Model, options: &Options, run: &Run) -> Result<Saved> {
    let (method, cohort) = (model.method(&options.settings())?, cohort.labelled()?);
    let cohort = cohort.select(&cohort.by_id());
    let outcome = cohort.outcome()?;
    if cohort.size() < 4 {
        return Err(bad_data!(
            "There are only {} labelled people; at least 4 are needed.",
            cohort.size()
        ));
    }
    memory::require(room::for_split(&cohort, options, method.is_deep(), 0.0, false), "This fit")?;
    let device =
        Device::choose(options.text("device").unwrap_or("auto"), usize::from(method.is_deep()))?;
    let split = Split {
        train: People::new(cohort.clone().without_labels()),
        test: None,
        width: outcome.width(),
        device,
    };
    run.stage("Fitting");
    let task = Task { values: outcome.values, key: options.key().of("fit"), keep: true };
    let state = method
        .prepare(&split, run)?
        .fit(&[task], run)?
        .swap_remove(0)
        .predictor
        .expect("asked for")
        .store();
    Saved::new(
        model.name,
        options,
        state,
        &cohort,
        &outcome.classes,
        &(0..cohort.size()).collect::<Vec<_>>(),
    )
}

/// Predictions as the result shows them; `header` has the classes.
pub fn describe(header: &Node, predicted: &Array2<f64>) -> Node {
    let (classes, last) =
        (header.texts("classes"), predicted.column(predicted.ncols() - 1).to_owned());
    if classes.is_empty() {
        return tree! { "value": last };
    }
    let labels =
        Node::list(predicted.rows().into_iter().map(|row| classes[metrics::most_likely(row)]));
    tree! { "probability": last, "probabilities": predicted.clone(), "labels": labels }
}

/// A saved classifier with people to use it on.
struct Use<'a> {
    saved: &'a Saved,
    method: Box<dyn Predictor>,
    cohort: Cohort,
    width: usize,
}

impl<'a> Use<'a> {
    fn new(saved: &'a Saved, cohort: &Cohort) -> Result<Self> {
        if saved.about.model == bicluster::NAME {
            return Err(bad_usage!(
                "This model holds biclusters. Use assign or associate with it."
            ));
        }
        let method = Model::named(&saved.about.model)?
            .method(&saved.options.settings())?
            .restore(&saved.state, saved.about.classes.len().max(1))?;
        let cohort = saved.accept(cohort, &method.feature_states())?;
        Ok(Self { saved, method, cohort, width: saved.about.classes.len().max(1) })
    }

    fn predicted(&self, people: &People, run: &Run) -> Result<Array2<f64>> {
        let scores = self.method.predict(people, run)?;
        match scores.iter().all(|score| score.is_finite()) {
            true => Ok(metrics::probabilities(scores)),
            false => Err(bad_data!(
                "The model gave no finite score. Look for extreme values in the data and its covariates."
            )),
        }
    }

    fn header(&self, kind: &str) -> Node {
        let classes = &self.saved.about.classes;
        let own = tree! { "classes": classes.last().map(|_| Node::list(classes)), "positive": classes.last() };
        self.cohort.header(kind, None).and(own).and(self.saved.describe())
    }

    /// Each scan's label in the model's terms; NaN if it has none or shaped the model.
    fn truth(&mut self) -> Result<Vec<f64>> {
        let About { classes, label, .. } = &self.saved.about;
        let like_training = label
            .as_ref()
            .and_then(|name| self.cohort.find_column(name).ok())
            .filter(|_| self.cohort.options.label.is_none());
        self.cohort.roles.label = like_training.or(self.cohort.roles.label);
        let Some(column) = self.cohort.roles.label.map(|label| self.cohort.column(label)) else {
            return Ok(Vec::new());
        };
        let (name, filled) = (column.name, rows_where(&column.cells, |cell| !cell.is_empty()));
        let by_name: Option<Vec<f64>> = filled
            .iter()
            .map(|&row| {
                Some(
                    classes
                        .iter()
                        .position(|class| canonical(class) == canonical(column.cells[row]))?
                        as f64,
                )
            })
            .collect();
        let mismatch = || {
            bad_data!(
                "Column '{name}' ({}) does not fit what the model predicts ({}). Set 'label' and 'positive', or label=none.",
                list(column.groups().0),
                if classes.is_empty() { "a measure".into() } else { list(classes) }
            )
        };
        let mut renamed = None;
        let values = match by_name
            .filter(|_| self.cohort.options.positive.is_none() || classes.len() != 2)
        {
            Some(values) => values,
            None if classes.is_empty() => pick(&column.numbers()?.ok_or_else(mismatch)?, &filled),
            None => match self.cohort.select(&filled).outcome() {
                Ok(Outcome { classes: own, values }) if own.len() == 2 && classes.len() == 2 => {
                    renamed = (canonical(&own[1]) != canonical(&classes[1])).then(|| {
                        format!("'{}' was scored as the model's '{}'.", own[1], classes[1])
                    });
                    values
                }
                _ => return Err(mismatch()),
            },
        };
        renamed.into_iter().for_each(|warning| self.cohort.warn(warning));
        let (mut truth, seen) =
            (vec![f64::NAN; self.cohort.size()], self.saved.has_seen(&self.cohort));
        filled
            .iter()
            .zip(values)
            .filter(|(row, _)| !seen[**row])
            .for_each(|(&row, value)| truth[row] = value);
        if let count @ 1.. = filled.iter().filter(|&&row| seen[row]).count() {
            self.cohort.warn(format!("{count} scans are of the people or families that the model was fitted on. They are predicted, but never scored."));
        }
        Ok(truth)
    }

    /// Metrics with percentile intervals from resampling families, on those who have a `truth`.
    fn validate(&self, predicted: &Array2<f64>, truth: &[f64], run: &Run) -> Result<Node> {
        let scored = |family: &Vec<Vec<usize>>| {
            family.concat().into_iter().filter(|&row| !truth[row].is_nan()).collect::<Vec<_>>()
        };
        if truth.iter().filter(|value| !value.is_nan()).count() < 4 {
            return Ok(tree! {});
        }
        let families: Vec<_> = Kinship::of(&self.cohort)
            .families
            .iter()
            .map(scored)
            .filter(|rows| !rows.is_empty())
            .collect();
        let score = |rows: &[usize]| {
            metrics::all(predicted.select(Axis(0), rows).view(), &pick(truth, rows))
        };
        let draws = run.map(BOOTSTRAPS, |draw| {
            let mut random = Key(0).of("bootstrap").at(draw).generator();
            Ok(score(
                &(0..families.len())
                    .flat_map(|_| &families[random.random_range(0..families.len())])
                    .copied()
                    .collect::<Vec<_>>(),
            ))
        })?;
        let unrelated: Vec<f64> = families.iter().map(|rows| truth[rows[0]]).collect();
        let (mut found, mut intervals, mut above_chance) = (tree! {}, tree! {}, false);
        for (at, (name, value)) in
            metrics::names(self.width).iter().zip(score(&families.concat())).enumerate()
        {
            let mut interval = [0.025, 0.975].map(|share| {
                quantile(&draws.iter().map(|draw| draw[at]).collect::<Vec<_>>(), share)
            });
            if at == 0 {
                interval = metrics::widened(interval, value, (&unrelated, self.width), 1.0);
                above_chance = interval[0] > metrics::chance(self.width);
            }
            (found, intervals) = (found.with(name, value), intervals.with(name, interval));
        }
        Ok(
            tree! { "metrics": found, "intervals": intervals, "above_chance": above_chance, "scored": families.concat().len(), "truth": truth.to_vec() },
        )
    }
}

/// Predictions for everyone, and scores if the cohort has labels.
pub fn predict(saved: &Saved, cohort: &Cohort, run: &Run) -> Result<Node> {
    let mut using = Use::new(saved, cohort)?;
    let truth = using.truth()?;
    run.stage("Predicting");
    let (predicted, header) =
        (using.predicted(&People::new(using.cohort.clone()), run)?, using.header("prediction"));
    let predictions = describe(&header, &predicted);
    Ok(header.with("predictions", predictions).and(using.validate(&predicted, &truth, run)?))
}

/// What carries a saved model's separation of labelled people whom it has not seen.
pub fn explain(saved: &Saved, cohort: &Cohort, options: &Options, run: &Run) -> Result<Node> {
    let mut using = Use::new(saved, cohort)?;
    let truth = using.truth()?;
    let rows: Vec<usize> = using
        .cohort
        .by_id()
        .into_iter()
        .filter(|&row| truth.get(row).is_some_and(|value| !value.is_nan()))
        .collect();
    if rows.len() < 4 || rows.iter().all(|&row| truth[row] == truth[rows[0]]) {
        return Err(bad_data!(
            "An explanation needs at least 4 people with different labels whom the model was not fitted on. For one cohort, evaluate gives it."
        ));
    }
    let result = predict(saved, cohort, run)?;
    run.stage("Explaining");
    let settings = result.find("options").cloned().map(|own| own.with("top", options.int("top")));
    let result = result.with("options", settings);
    let piece = explain::piece(
        &*using.method,
        &People::new(using.cohort.select(&rows)),
        &pick(&truth, &rows),
        using.width,
        run,
    )?;
    let explanation =
        explain::summarise(&result, &[&piece], explain::doubt(result.flag("above_chance"), false))?;
    Ok(result.with("explanation", explanation))
}

/// The predictions, and what happens inside one member, counted from 0.
pub fn forward(saved: &Saved, cohort: &Cohort, member: usize, run: &Run) -> Result<Node> {
    let using = Use::new(saved, cohort)?;
    let people = People::new(using.cohort.clone());
    let inside = using.method.forward(&people, member, run)?;
    let start = tree! { "networks": crate::cohort::describe_networks(&inside.networks), "members": inside.members };
    let inside =
        inside.arrays.into_iter().fold(start, |all, (name, values)| all.with(name, values));
    Ok(using.header("forward").with("probabilities", using.predicted(&people, run)?).and(inside))
}
