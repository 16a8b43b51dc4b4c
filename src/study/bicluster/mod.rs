//! A biclustering study: the reported fit, resampled fits for its stability, and the same on
//! shuffled edges to say how much stability is chance.

mod analysis;
mod distinct;
mod quality;
mod summary;
mod using;

use std::sync::Arc;

use ndarray::{Array2, Axis};

pub use summary::summarise;
pub use using::{ASSOCIATION, assign, associate, match_models};

use super::ledger::Ledger;
use super::{DEVICE, SCORES_ONLY, Saved};
use crate::base::linalg::{double, single};
use crate::base::{Key, Node, Opt, Options, Result, Run, Type, bad_data, memory, tree};
use crate::cohort::column::canonical;
use crate::cohort::folds::Kinship;
use crate::cohort::measure::Connectivity;
use crate::cohort::{Cohort, Outcome, Scan};
use crate::engine::Device;
use crate::models::bicluster::start::Factors;
use crate::models::bicluster::{self as model, BrainBicOptions, Input, Locality, Problem, Trained};
use crate::models::targets;
use crate::stats::rows_where;

pub const OPTIONS: &[Opt] = &[
    Opt::new(
        "runs",
        Type::Int(1, 10_000),
        "20",
        "Fits in all: the reported one on everyone, and others that measure its stability",
    ),
    Opt::new(
        "resample",
        Type::Flag,
        "true",
        "Fit the other runs on 70% of the people; without this they differ only in the order of batches, and stability is not judged",
    ),
    Opt::new(
        "nulls",
        Type::Int(1, 100),
        "3",
        "Cohorts with shuffled edges, whose stability a bicluster must exceed",
    ),
    Opt::new(
        "within",
        Type::Text,
        "",
        "A label, such as the patients': find subtypes among those people alone",
    ),
    SCORES_ONLY,
    DEVICE,
];

const RESAMPLED_SHARE: f64 = 0.7;
/// Resampled fits of each shuffled cohort.
const NULL_RUNS: usize = 3;

pub fn groups() -> Vec<&'static [Opt]> {
    vec![crate::base::old::<BrainBicOptions>(), OPTIONS, ASSOCIATION]
}

/// What all fits of one cohort share. Its rows are in ID order.
struct Shared<'a> {
    options: &'a BrainBicOptions,
    cohort: Cohort,
    /// People x classes, zero where the label is withheld.
    labels: Option<Array2<f32>>,
    counts: &'a [usize],
    input: Option<Input>,
    locality: Option<Locality>,
    components: Factors,
    /// One for each count.
    starts: Vec<Factors>,
    device: &'a Device,
}

impl<'a> Shared<'a> {
    fn new(
        options: &'a BrainBicOptions,
        cohort: Cohort,
        labels: Option<Array2<f32>>,
        counts: &'a [usize],
        device: &'a Device,
        run: &Run,
    ) -> Result<Self> {
        let input = Input::fit(options, &cohort, run)?;
        let components = Factors::principal(
            input.scaled.view(),
            counts.iter().copied().max().unwrap_or(1),
            run,
        )?;
        let starts =
            counts.iter().map(|&count| components.varimax(count)).collect::<Result<_>>()?;
        let locality = Locality::new(options, input.scaled.view(), &run.part(0.1))?;
        Ok(Self {
            options,
            cohort,
            labels,
            counts,
            input: Some(input),
            locality,
            components,
            starts,
            device,
        })
    }

    fn solve(
        &self,
        rows: &[usize],
        (input, locality): (&Input, Option<&Locality>),
        start: &Factors,
        key: Key,
        run: &Run,
    ) -> Result<Trained> {
        let labels = self.labels.as_ref().map(|labels| labels.select(Axis(0), rows));
        Problem {
            options: self.options,
            input,
            locality,
            loadings: &start.loadings,
            labels,
            cohort: &self.cohort.select(rows),
        }
        .solve(key, self.device, run)
    }

    /// A fit on everyone for each count.
    fn whole(&self, key: Key, run: &Run) -> Result<Vec<Trained>> {
        let (rows, input): (Vec<usize>, _) = (
            (0..self.cohort.size()).collect(),
            self.input.as_ref().expect("kept until these fits are done"),
        );
        run.each(self.counts.len(), |at, run| {
            self.solve(&rows, (input, self.locality.as_ref()), &self.starts[at], key, run)
        })
    }

    /// A fit on some of the people for each count, as pieces.
    fn resampled(&self, key: Key, run: &Run) -> Result<Vec<Node>> {
        let mut rows = Kinship::of(&self.cohort).share(RESAMPLED_SHARE, key.of("people"));
        rows.sort_unstable();
        let (input, comparing) =
            (Input::fit(self.options, &self.cohort.select(&rows), run)?, self.counts.len() > 1);
        let components = Factors::principal(
            input.scaled.view(),
            self.counts.iter().copied().max().unwrap_or(1),
            run,
        )?;
        // Held-out reconstruction must owe nothing to the held-out people, not even a graph or a sign.
        let own = if comparing {
            Locality::new(self.options, input.scaled.view(), &run.part(0.1))?
        } else {
            None
        };
        let others = self
            .cohort
            .select(&rows_where(0..self.cohort.size(), |row| rows.binary_search(&row).is_err()));
        run.each(self.counts.len(), |at, run| {
            let (mut start, mut reconstruction) = (components.varimax(self.counts[at])?, None);
            let unaided = start.clone();
            start.orient(&self.starts[at].loadings);
            let trained = self.solve(
                &rows,
                (&input, own.as_ref().or(self.locality.as_ref())),
                &start,
                key,
                run,
            )?;
            if comparing {
                let again = (start.loadings != unaided.loadings)
                    .then(|| self.solve(&rows, (&input, own.as_ref()), &unaided, key, run))
                    .transpose()?;
                reconstruction = Some(again.as_ref().unwrap_or(&trained).reconstruction(
                    self.options,
                    &others,
                    run,
                )?);
            }
            Ok(self.members(&trained, run)?.with("reconstruction", reconstruction))
        })
    }

    /// A fit's members among everyone, in brief.
    fn members(&self, trained: &Trained, run: &Run) -> Result<Node> {
        let margins = trained.biclusters.margins(&self.cohort, run)?;
        Ok(
            tree! { "subjects": summary::pack(&margins), "edges": summary::pack(&double(&trained.biclusters.patterns.edges)) },
        )
    }

    /// For each count, the stabilities that biclusters reach when each edge is shuffled across people.
    fn null(&self, key: Key, run: &Run) -> Result<Vec<Node>> {
        let mut values = self.cohort.edges();
        let mut random = key.generator();
        for mut column in values.columns_mut() {
            (1..column.len())
                .for_each(|row| column.swap(row, rand::RngExt::random_range(&mut random, 0..=row)));
        }
        let scans = self.cohort.scans.iter().zip(values.rows()).map(|(scan, edges)| {
            let data = Connectivity {
                regions: scan.data.regions,
                edges: edges.to_vec(),
                signal: scan.data.signal.clone(),
            };
            Arc::new(Scan { data: data.into(), ..Scan::clone(scan) })
        });
        let cohort = Cohort { scans: scans.collect(), ..self.cohort.clone() };
        drop(values);
        let mut shuffled =
            Shared::new(self.options, cohort, self.labels.clone(), self.counts, self.device, run)?;
        let main = shuffled.whole(key, &run.part(0.3))?;
        shuffled.input = None;
        let others = run.each(NULL_RUNS, |number, run| shuffled.resampled(key.at(number), run))?;
        let stability = |(at, main): (usize, &Trained)| {
            let agreement = summary::Agreement::new(
                &shuffled.members(main, run)?,
                others.iter().map(|other| &other[at]),
            )?;
            Ok(tree! { "stability": agreement.stability })
        };
        main.iter().enumerate().map(stability).collect()
    }
}

/// The people to bicluster, and their classes if they have any.
fn choose_people(cohort: &Cohort, options: &Options) -> Result<(Cohort, Option<Outcome>)> {
    if let Some(group) = options.text("within") {
        let mut cohort = cohort.labelled()?;
        let label = cohort.roles.label.expect("a labelled cohort");
        let known = crate::base::list(cohort.column(label).groups().0);
        cohort.exclude(&format!("in group {group}"), |_, scan| {
            (canonical(&scan.cells[label]) != canonical(group))
                .then(|| format!("not in group {group}"))
        });
        return if cohort.size() == 0 {
            Err(bad_data!("'within' is '{group}', but the labels are: {known}."))
        } else {
            Ok((cohort, None))
        };
    }
    if cohort.roles.label.is_none_or(|label| {
        cohort.column(label).groups().0.iter().filter(|name| !name.is_empty()).count() < 2
    }) {
        return Ok((cohort.clone(), None));
    }
    let cohort = cohort.labelled()?;
    let outcome = cohort.outcome()?;
    Ok((cohort, Some(outcome).filter(|outcome| !outcome.classes.is_empty())))
}

/// The result, and the reported fit as a model unless this is a shard.
pub fn fit(cohort: &Cohort, options: &Options, run: &Run) -> Result<(Node, Option<Saved>)> {
    let (cohort, outcome) = choose_people(cohort, options)?;
    let typed: BrainBicOptions = options.settings().read()?;
    let (counts, order) = (typed.counts()?, cohort.by_id());
    let (sorted, key, full) =
        (cohort.select(&order), options.key().of("bicluster"), !options.flag("scores_only"));
    let needed = (2 * counts[counts.len() - 1]).max(10);
    if Kinship::of(&sorted).families.len() < needed {
        return Err(bad_data!(
            "At least {needed} unrelated people are needed for this many biclusters. Add people, or ask for fewer."
        ));
    }
    let (runs, resample) = (options.int("runs"), options.flag("resample"));
    if counts.len() > 1 && (runs < 2 || !resample) {
        return Err(crate::base::bad_usage!(
            "Comparing numbers of biclusters needs resampled runs. Set 'runs' to 2 or more, with resample=true."
        ));
    }
    let nulls = if full && resample && runs > 1 { options.int("nulls") } else { 0 };
    // Copies of everyone's edges: the input, one for each thread, and a shuffled cohort.
    let copies = 2.0 + run.threads().min(runs) as f64 + if nulls > 0 { 2.0 } else { 0.0 };
    let bytes = 4.0 * copies * cohort.size() as f64 * cohort.edge_count() as f64;
    memory::require(bytes, "Biclustering this cohort")?;
    let supervised = outcome.as_ref().filter(|_| options.real("supervision") > 0.0);
    let shown = supervised.map_or(Vec::new(), |_| {
        Kinship::of(&sorted).share(options.real("label_share"), key.of("labels"))
    });
    let labels = supervised.map(|outcome| {
        let mut weights = Array2::zeros((order.len(), 1));
        shown.iter().for_each(|&row| weights[[row, 0]] = order.len() as f64 / shown.len() as f64);
        single(&(targets(&outcome.values, outcome.width()).select(Axis(0), &order) * weights))
    });
    let mut tested = vec![true; order.len()];
    shown.iter().for_each(|&row| tested[order[row]] = false);
    let analyst = analysis::Analyst::new(&cohort, outcome.as_ref(), &tested, options)?;
    let device = Device::choose(options.text("device").unwrap_or("auto"), 1)?;
    let header = cohort.header("biclusters", outcome.as_ref()).and(tree! {
        "model": model::NAME,
        "options": options.only(&groups()),
        "devices": Node::list([device.name()]),
        "columns": analyst.columns(),
    });
    let ledger = Ledger::open(options, &cohort, &header, runs + nulls)?;
    run.stage("Biclustering");
    let mut shared = Shared::new(&typed, sorted, labels, &counts, &device, run)?;
    // A resumed run repeats the reported fit, since the model is not in the checkpoint.
    let is_ours = !ledger.is_shard() || !ledger.pending(0..1).is_empty();
    let on_everyone: Vec<usize> = is_ours
        .then_some(0)
        .into_iter()
        .chain(ledger.pending(1..if resample { 1 } else { runs }))
        .collect();
    let early = run.part(on_everyone.len() as f64 / (runs + nulls * (1 + NULL_RUNS)) as f64);
    let mut fits = early.each(on_everyone.len(), |at, run| {
        let fits = shared.whole(key.at(on_everyone[at]), run)?;
        let pieces: Vec<Node> =
            fits.iter().map(|fit| shared.members(fit, run)).collect::<Result<_>>()?;
        ledger
            .record((on_everyone[at] > 0).then(|| (on_everyone[at], Node::List(pieces.clone()))))?;
        Ok(fits.into_iter().zip(pieces).filter(|_| on_everyone[at] == 0).collect::<Vec<_>>())
    })?;
    shared.input = None;
    let reported = if is_ours { fits.swap_remove(0) } else { Vec::new() };
    let unrelated = Kinship::of(&shared.cohort).independent(|_| true);
    let describe = |((fit, piece), start): (&(Trained, Node), &Factors)| {
        let described = analyst.describe(
            &fit.biclusters,
            options,
            full.then_some((&shared.components, &order[..])),
            run,
        )?;
        Ok(piece.clone().with("reported", described.and(tree! { "epochs": fit.epochs, "subtypes": full.then(|| distinct::test(&start.scores.select(Axis(0), &unrelated), key, run)).transpose()? })))
    };
    let pieces: Vec<Node> =
        reported.iter().zip(&shared.starts).map(describe).collect::<Result<_>>()?;
    ledger.record(is_ours.then_some((0, Node::List(pieces))))?;
    let (others, shuffled) = (ledger.pending(1..runs), ledger.pending(runs..runs + nulls));
    let later = run.part(
        others.len() as f64 / (others.len() + shuffled.len() * (1 + NULL_RUNS)).max(1) as f64,
    );
    later.each(others.len(), |at, run| {
        ledger.record([(others[at], Node::List(shared.resampled(key.at(others[at]), run)?))])
    })?;
    // One at a time, as each holds a cohort of its own.
    for (done, &unit) in shuffled.iter().enumerate() {
        ledger.record([(
            unit,
            Node::List(shared.null(
                key.of("null").at(unit - runs),
                &run.part(1.0 / (shuffled.len() - done) as f64),
            )?),
        )])?;
    }
    let result = ledger.finish(header, summarise)?;
    let chosen = reported.iter().find(|(fit, _)| {
        fit.biclusters.patterns.edges.nrows() as f64 == result.number("biclusters.count")
    });
    let saved = chosen.map(|(fit, _)| {
        Saved::new(model::NAME, options, fit.biclusters.store(), &shared.cohort, &[], &shown)
    });
    Ok((result, saved.transpose()?))
}
