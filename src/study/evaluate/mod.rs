//! Cross-validation with a baseline, a confound check and a permutation test.

mod folds;
mod summary;

use ndarray::Axis;

pub use summary::summarise;

use self::folds::Folds;
use super::ledger::Ledger;
use super::{DEVICE, SCORES_ONLY, TOP, compare, explain, room};
use crate::base::{Key, Node, Opt, Options, Result, Run, Type, memory, tree};
use crate::cohort::folds::Exchange;
use crate::cohort::{Cohort, Outcome};
use crate::engine::Device;
use crate::features::{People, design};
use crate::models::linear;
use crate::models::{Method, Model, Split, Task, targets};
use crate::stats::hypothesis::Regression;
use crate::stats::{self, metrics, pick};

pub const OPTIONS: &[Opt] = &[
    Opt::new("folds", Type::Int(2, 1000), "5", "Folds of cross-validation"),
    Opt::new(
        "repeats",
        Type::Int(1, 100),
        "2",
        "How often the cross-validation is repeated with new folds",
    ),
    Opt::new(
        "fold_by",
        Type::Text,
        "",
        "A column that gives each person's fold; site leaves one site out in turn",
    ),
    Opt::new(
        "permutations",
        Type::Int(0, 1_000_000),
        "0",
        "Permutations of the labels, for a p-value",
    ),
    SCORES_ONLY,
    TOP,
    DEVICE,
];

struct Study<'a> {
    cohort: &'a Cohort,
    outcome: &'a Outcome,
    options: &'a Options,
    folds: &'a Folds,
    exchange: Exchange,
    method: Box<dyn Method>,
    /// Other models on the same folds, by their key in the result.
    beside: Vec<(&'static str, Box<dyn Method>)>,
    device: Device,
    ledger: &'a Ledger,
}

pub fn evaluate(
    cohort: &Cohort,
    model: &'static Model,
    options: &Options,
    run: &Run,
) -> Result<Node> {
    let (method, cohort) = (model.method(&options.settings())?, &cohort.labelled()?);
    let outcome = &cohort.outcome()?;
    let folds = &Folds::new(cohort, outcome, options)?;
    let (permutations, full) = (options.int("permutations"), !options.flag("scores_only"));
    let mut beside: Vec<(_, Box<dyn Method>)> = Vec::new();
    if full && model.name != linear::MODEL.name {
        let settings = options.settings();
        let harmonise = model.recipe(&settings)?.harmonise();
        beside
            .push(("linear", linear::baseline(&settings.read()?, harmonise, cohort.record.scale)?));
    }
    let confounds = if full { design::confounds(cohort) } else { Vec::new() };
    if !confounds.is_empty() {
        beside.push(("confounds", linear::on_confounds()));
    }
    let device = Device::choose(
        options.text("device").unwrap_or("auto"),
        if method.is_deep() { 1 + permutations } else { 0 },
    )?;
    let header = cohort.header("evaluation", Some(outcome)).and(tree! {
        "model": model.name,
        "options": options.only(&[crate::base::olds(model.declarations()), OPTIONS]),
        "devices": Node::list([device.name()]),
        "folds": folds.describe(),
        "confounds": (!confounds.is_empty()).then(|| tree! { "columns": Node::list(confounds.iter().map(|&column| &cohort.columns[column])) }),
        "motion": cohort.roles.motion.filter(|_| full).and_then(|column| cohort.column(column).numbers().ok()?).map(|values| tree! { "values": values }),
        "demographics": full.then(|| compare::demographics(cohort, outcome, &[])).transpose()?,
    });
    let ledger =
        Ledger::open(options, cohort, &header, folds.units(folds.total() - 1, permutations).end)?;
    let study = Study {
        cohort,
        outcome,
        options,
        folds,
        exchange: folds.exchange(),
        method,
        beside,
        device,
        ledger: &ledger,
    };
    let work: Vec<_> = (0..folds.total())
        .map(|fold| (fold, ledger.pending(folds.units(fold, permutations))))
        .filter(|(_, units)| !units.is_empty())
        .collect();
    // As many folds run at once as there is room for.
    let each =
        room::for_split(cohort, options, study.method.is_deep(), 1.0 / folds.count as f64, full);
    memory::require(each, "This evaluation")?;
    let side_by_side = (2..=run.threads().min(work.len()))
        .rev()
        .find(|&count| memory::require(each * count as f64, "").is_ok());
    let wave = side_by_side
        .map_or(1, |count| if count == run.threads().min(work.len()) { work.len() } else { count });
    run.stage("Evaluating");
    let mut left: usize = work.iter().map(|(_, units)| units.len()).sum();
    for wave in work.chunks(wave) {
        let mut share = |units: &[usize]| {
            left -= units.len();
            run.part(units.len() as f64 / (left + units.len()) as f64)
        };
        let jobs: Vec<_> = wave.iter().map(|(fold, units)| (*fold, units, share(units))).collect();
        run.consume(jobs, |_, (fold, units, run)| study.run_fold(fold, units, &run))?;
    }
    ledger.finish(header, summarise)
}

impl Study<'_> {
    fn run_fold(&self, fold: usize, units: &[usize], run: &Run) -> Result<()> {
        let (train, test) = self.folds.split(fold);
        let people = |rows: &[usize]| People::new(self.cohort.select(rows).without_labels());
        let split = Split {
            train: people(&train),
            test: Some(people(&test)),
            width: self.outcome.width(),
            device: self.device.clone(),
        };
        let prepared = self.method.prepare(&split, run)?;
        let (first, key) =
            (self.folds.units(fold, self.options.int("permutations")).start, self.options.key());
        // People who are all alike have no separation to explain.
        let mixed =
            test.iter().any(|&row| self.outcome.values[row] != self.outcome.values[test[0]]);
        let explaining = fold < self.folds.count && mixed && !self.options.flag("scores_only");
        // Few enough that a kill loses little, and enough to fill the device.
        let at_once = if self.method.is_deep() { self.device.fits_at_once(run) } else { 1024 };
        for (done, group) in (0..).step_by(at_once).zip(units.chunks(at_once)) {
            let (run, units) = (&run.part(group.len() as f64 / (units.len() - done) as f64), group);
            let labels: Vec<Vec<f64>> =
                units.iter().map(|unit| self.labels(unit - first, key)).collect();
            let task = |(unit, values): (&usize, &Vec<f64>)| Task {
                values: pick(values, &train),
                key: key.of("fit").at(fold).at(unit - first),
                keep: *unit == first && explaining,
            };
            let tasks: Vec<Task> = units.iter().zip(&labels).map(task).collect();
            let mut pieces = Vec::new();
            for (at, fitted) in prepared.fit(&tasks, run)?.into_iter().enumerate() {
                let (truth, predicted) =
                    (pick(&labels[at], &test), metrics::probabilities(fitted.scores.clone()));
                if units[at] != first {
                    pieces.push((units[at], metrics::headline(predicted.view(), &truth).into()));
                    continue;
                }
                let held_out = split.test.as_ref().expect("set above");
                let explanation = fitted
                    .predictor
                    .as_ref()
                    .map(|state| explain::piece(&**state, held_out, &truth, split.width, run));
                let piece = tree! { "model": predicted, "notes": Node::of(&fitted.notes), "explanation": explanation.transpose()? };
                pieces.push((
                    first,
                    piece.and(self.comparisons(&split, &tasks[at], &fitted.scores, &truth, run)?),
                ));
            }
            self.ledger.record(pieces)?;
        }
        Ok(())
    }

    /// Everyone's labels: the true ones for 0, and else a permutation, the same in every fold.
    fn labels(&self, permutation: usize, key: Key) -> Vec<f64> {
        match permutation {
            0 => self.outcome.values.clone(),
            _ => pick(
                &self.outcome.values,
                &self.exchange.permutation(key.of("permutation").at(permutation)),
            ),
        }
    }

    /// The other models' predictions on a fold, and what the model's scores add to the confounds.
    fn comparisons(
        &self,
        split: &Split,
        task: &Task,
        scores: &ndarray::Array2<f64>,
        truth: &[f64],
        run: &Run,
    ) -> Result<Node> {
        let typical = targets(&task.values, split.width).mean_axis(Axis(0)).unwrap_or_default();
        let mut found =
            tree! { "majority": typical.broadcast(scores.dim()).map(|all| all.to_owned()) };
        for (name, method) in &self.beside {
            let fitted = method
                .prepare(split, run)?
                .fit(&[Task { keep: false, ..task.clone() }], run)?
                .swap_remove(0);
            found = found.with(name, metrics::probabilities(fitted.scores));
        }
        if found.has("confounds") {
            let test = &split.test.as_ref().expect("a fold has test people").cohort;
            let known = design::matrix(&design::terms(test, &design::confounds(test))?, test)?;
            let relative = if split.width == 1 {
                scores.clone()
            } else {
                scores - &scores.mean_axis(Axis(1)).unwrap_or_default().insert_axis(Axis(1))
            };
            let partial = |(class, own): (ndarray::ArrayView1<f64>, ndarray::ArrayView1<f64>)| {
                Regression::new(&class.to_vec(), known.view()).effect(&own.to_vec()).r
            };
            found = found.with(
                "added",
                stats::mean(
                    targets(truth, split.width)
                        .columns()
                        .into_iter()
                        .zip(relative.columns())
                        .map(partial),
                ),
            );
        }
        Ok(found)
    }
}
