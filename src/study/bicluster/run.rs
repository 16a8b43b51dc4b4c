//! Runs a biclustering's fits: the reported one on everyone, other runs that measure its stability,
//! and nulls, which are cohorts with shuffled edges. Each is done for every count, or number of
//! biclusters, that is tried.

use super::analysis::Analyst;
use super::fits::{CohortFits, FitSettings, RESAMPLES_PER_NULL};
use super::options::BiclusterOptions;
use super::people::{self, ShownLabels};
use super::pieces::{Piece, Reported, RunOutcome, Setup};
use super::replication::{Refit, replication};
use super::samples::{self, Halves, Sample};
use crate::base::options::{Options, Settings};
use crate::base::{Key, Result, Run, bad_data, bad_usage, memory};
use crate::cohort::Cohort;
use crate::cohort::folds::Kinship;
use crate::engine::Device;
use crate::models::bicluster::{BrainBicOptions, Input, NAME, Trained};
use crate::results::{Findings, Header};
use crate::study::Saved;
use crate::study::design::Design;
use crate::study::saved::FittedModel;
use crate::study::shards::{Ledger, Plan};

/// The number of the fit that is reported.
const REPORTED: usize = 0;
/// Unrelated people are needed: this many, and two for each bicluster.
const FEWEST_PEOPLE: usize = 10;
/// A shuffled cohort takes as long as this many runs.
const RUNS_PER_NULL: usize = 1 + RESAMPLES_PER_NULL;
/// A rough share of the time, for the fits on halves and controls.
const REFITS_PROGRESS: f64 = 0.1;

struct Study<'a> {
    options: &'a BiclusterOptions,
    key: Key,
    fits: CohortFits<'a>,
    analyst: &'a Analyst<'a>,
    ledger: &'a Ledger<Setup>,
    /// The people in whom the reported biclusters are looked for again.
    halves: Option<Halves>,
    controls: Option<Sample>,
}

/// The result, and unless this is a shard the reported fit as a model. `settings` hold
/// [`BiclusterOptions`] and those of shards.
pub fn fit(cohort: &Cohort, settings: &Settings, run: &Run) -> Result<(Findings, Option<Saved>)> {
    let options: BiclusterOptions = settings.read()?;
    let everyone = &cohort.with_covariates()?;
    let (mut cohort, outcome) = match &options.within {
        Some(group) => (people::within(everyone, group)?, None),
        None => people::with_classes(everyone)?,
    };
    let mut design = Design::new(&mut cohort, outcome.as_ref(), &options.association.adjust)?;
    if options.model.removes_nuisances() {
        design = design.remove_nuisances(&mut cohort)?;
    }
    let outcome = design.outcome();
    let counts = options.model.counts()?;
    check_feasible(&cohort, &options, &counts, run)?;
    let is_analysed = !options.scores_only.is_on();
    let fewest = fewest_people(&counts);
    let halves = samples::halves(&cohort, options.replicate_by.as_deref(), fewest)?;
    let mut controls = options.within.as_ref().and_then(|group| samples::controls(everyone, group));
    if let Some(count) = controls.as_ref().map(|sample| sample.usable_count(&options))
        && !samples::is_worth_a_fit(count, fewest)
    {
        controls = None;
        cohort.warn(format!(
            "Only {count} unrelated controls have all that is adjusted for, too few to say if they \
             show these biclusters."
        ));
    }
    let key = options.model.seed.key().of("bicluster");
    let by_id = cohort.by_id();

    let supervision = outcome.zip(options.model.labelled_share());
    let shown = supervision
        .map(|(classes, share)| ShownLabels::draw(&cohort, classes, share, key.of("labels")));
    let shown_positions = shown.as_ref().map_or(&[][..], |shown| &shown.positions);
    let mut label_is_unseen = vec![true; cohort.size()];
    for &position in shown_positions {
        label_is_unseen[by_id[position]] = false;
    }
    let mut removed = [&cohort.roles.covariates[..], &cohort.roles.removed].concat();
    removed.sort_unstable();
    removed.dedup();
    let analyst = Analyst::new(&cohort, &design, label_is_unseen, &removed, &options.association)?;
    let is_deep = true;
    let device = Device::choose(options.device, is_deep)?;
    let header = Header::of(&cohort, outcome);
    let used = settings.only(&BiclusterOptions::declarations());
    let traits = if is_analysed { analyst.traits()? } else { Vec::new() };
    let setup = Setup { columns: analyst.score_columns(), traits };
    let plan = Plan::new(header, NAME, used, &device, setup);
    let fit_count = options.runs + options.null_count();
    let ledger = Ledger::open(settings.read()?, &cohort, &plan, fit_count)?;

    run.stage("Biclustering");
    let labels = shown.as_ref().map(|shown| &shown.targets);
    let fit_settings =
        FitSettings { options: &options.model, counts: &counts, labels, device: &device };
    let sorted = cohort.select(&by_id);
    let (fits, input) = CohortFits::new(fit_settings, sorted.clone(), run)?;
    let study = Study {
        options: &options,
        key,
        fits,
        analyst: &analyst,
        ledger: &ledger,
        halves,
        controls,
    };
    let reported = study.run(input, run)?;

    let findings = ledger.finish(plan)?;
    let Findings::Biclusters(result) = &findings else { return Ok((findings, None)) };
    let mut candidates = reported.into_iter().map(|trained| trained.biclusters);
    let chosen =
        candidates.find(|biclusters| biclusters.count() == result.analysis.biclusters.count);
    let saved = chosen.map(|biclusters| {
        let model_options = settings.only(&BrainBicOptions::declarations());
        let fitted = FittedModel::Biclusters(biclusters.into());
        let no_classes = &[];
        let mut saved =
            Saved::new(NAME, model_options, fitted, &sorted, no_classes, shown_positions);
        saved.about.unstable = result.judged_stability().map(|_| result.known_unstable());
        saved
    });
    Ok((findings, saved))
}

fn fewest_people(counts: &[usize]) -> usize {
    (2 * counts[counts.len() - 1]).max(FEWEST_PEOPLE)
}

/// Fails unless there are enough people, runs and memory.
fn check_feasible(
    cohort: &Cohort,
    options: &BiclusterOptions,
    counts: &[usize],
    run: &Run,
) -> Result<()> {
    let needed = fewest_people(counts);
    if Kinship::of(cohort).families.len() < needed {
        return Err(bad_data!(
            "At least {needed} unrelated people are needed for this many biclusters. Add people, \
             or ask for fewer."
        ));
    }
    if counts.len() > 1 && (options.runs < 2 || !options.resample) {
        return Err(bad_usage!(
            "Comparing numbers of biclusters needs resampled runs. Set 'runs' to 2 or more, with \
             resample=true."
        ));
    }
    // Copies of everyone's edges: two for the input, one for each thread, and two for a shuffled
    // cohort.
    let for_shuffling = if options.null_count() > 0 { 2 } else { 0 };
    let copies = 2 + run.threads().min(options.runs) + for_shuffling;
    let bytes_per_copy =
        size_of::<f32>() as f64 * cohort.size() as f64 * cohort.edge_count() as f64;
    memory::require(copies as f64 * bytes_per_copy, "Biclustering this cohort")
}

impl Study<'_> {
    /// Does this shard's fits, and returns the reported one for each count if it is among them.
    fn run(&self, input: Input, run: &Run) -> Result<Vec<Trained>> {
        let reported = self.fit_on_everyone(input, run)?;
        if !reported.is_empty() {
            self.record_reported(&reported, run)?;
        }
        let first_null = self.options.runs;
        let resamples = self.ledger.pending(REPORTED + 1..first_null);
        let nulls = self.ledger.pending(first_null..first_null + self.options.null_count());
        let runs_left = resamples.len() + nulls.len() * RUNS_PER_NULL;
        let resampling = run.part(resamples.len() as f64 / runs_left.max(1) as f64);
        resampling.each(resamples.len(), |position, run| {
            let fit = resamples[position];
            self.ledger.record([(fit, Piece::Run(self.fits.resampled(self.key.at(fit), run)?))])
        })?;
        // One at a time, as each holds a cohort of its own.
        for (done, &fit) in nulls.iter().enumerate() {
            let run = run.part(1.0 / (nulls.len() - done) as f64);
            let stabilities = self.fits.shuffled(self.key.of("null").at(fit - first_null), &run)?;
            self.ledger.record([(fit, Piece::Shuffled(stabilities))])?;
        }
        Ok(reported)
    }

    /// Does the fits that need everyone's input: the reported one, which it returns, and without
    /// resampling the other runs.
    fn fit_on_everyone(&self, input: Input, run: &Run) -> Result<Vec<Trained>> {
        let BiclusterOptions { runs, resample, .. } = *self.options;
        let end = if resample { REPORTED + 1 } else { runs };
        let mut fits = self.ledger.pending(REPORTED..end);
        // A resumed run repeats the reported fit, since the model is not in the checkpoint.
        if !self.ledger.is_shard() && !fits.contains(&REPORTED) {
            fits.insert(0, REPORTED);
        }
        let work_in_runs = runs + self.options.null_count() * RUNS_PER_NULL;
        let fitting = run.part(fits.len() as f64 / work_in_runs as f64);
        let kept = fitting.each(fits.len(), |position, run| {
            let fit = fits[position];
            let by_count = self.fits.on_everyone(&input, self.key.at(fit), run)?;
            if fit == REPORTED {
                return Ok(by_count);
            }
            let outcomes = by_count.iter().map(|trained| self.fits.outcome(trained, run));
            self.ledger.record([(fit, Piece::Run(outcomes.collect::<Result<_>>()?))])?;
            Ok(Vec::new())
        })?;
        Ok(kept.into_iter().flatten().collect())
    }

    /// Analyses the reported fit of each count, and records that.
    fn record_reported(&self, by_count: &[Trained], run: &Run) -> Result<()> {
        let mut reported = Vec::new();
        for (position, trained) in by_count.iter().enumerate() {
            reported.push(self.analysed(trained, position, run)?);
        }
        if !self.options.scores_only.is_on() {
            self.look_again(by_count, &mut reported, &run.part(REFITS_PROGRESS))?;
        }
        let mut outcomes = Vec::new();
        for (trained, reported) in by_count.iter().zip(reported) {
            let outcome = self.fits.outcome(trained, run)?;
            outcomes.push(RunOutcome { reported: Some(reported.into()), ..outcome });
        }
        self.ledger.record([(REPORTED, Piece::Run(outcomes))])
    }

    /// What the result says of one reported fit. `position` is that of its count.
    fn analysed(&self, trained: &Trained, position: usize, run: &Run) -> Result<Reported> {
        let Trained { biclusters, epochs, .. } = trained;
        let (analysis, subtypes) = if self.options.scores_only.is_on() {
            (self.analyst.members_only(biclusters, run)?, None)
        } else {
            let start = &self.fits.starts[position];
            (
                self.analyst.analyse(biclusters, Some(&self.fits.components), run)?,
                Some(self.analyst.test_for_subtypes(biclusters, start, run)?),
            )
        };
        Ok(Reported { analysis, epochs: *epochs, subtypes, replication: None, controls: None })
    }

    /// Adds what the halves and the controls show to what is reported of each count.
    fn look_again(&self, by_count: &[Trained], reported: &mut [Reported], run: &Run) -> Result<()> {
        let refit = |sample: &Sample, purpose: &str, run: &Run| {
            Refit::new(sample, self.options, self.fits.settings, self.key.of(purpose), run)
        };
        let patterns = |position: usize| &by_count[position].biclusters.patterns;
        if let Some(halves) = &self.halves {
            let both = [(&halves.discovery, "discovery"), (&halves.replication, "replication")];
            let refits =
                run.each(both.len(), |half, run| refit(both[half].0, both[half].1, run))?;
            for (position, reported) in reported.iter_mut().enumerate() {
                let pair = [&refits[0], &refits[1]];
                reported.replication =
                    Some(replication(halves, pair, patterns(position), position, run)?);
            }
        }
        if let Some(controls) = &self.controls {
            let refit = refit(controls, "controls", run)?;
            for (position, reported) in reported.iter_mut().enumerate() {
                reported.controls = Some(refit.as_controls(patterns(position), position, run)?);
            }
        }
        Ok(())
    }
}
