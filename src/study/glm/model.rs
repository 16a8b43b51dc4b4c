//! The regressors of one test, and of the pairs of levels that it holds.

use ndarray::{Array2, Axis, concatenate};

use super::estimable;
use super::formula::{Term, sum_of};
use super::questions::Question;
use super::variables::{Variables, against, crossed};
use crate::base::linalg::extension;
use crate::base::{Result, bad_data, list};
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Outcome};
use crate::features::terms;
use crate::results::{DesignSummary, Glm};
use crate::stats::contrast::{Contrast, Regressors};
use crate::stats::pick;
use crate::study::design::{Adjust, Design, Frame};

/// More levels than this have too many pairs to read.
const MOST_LEVELS_PAIRED: usize = 10;

pub struct LinearModel {
    pub design: DesignSummary,
    /// All that the tested terms are adjusted for.
    pub adjusted_for: Vec<String>,
    /// The columns that describe the groups: the model's, and the design's confounds.
    pub confounds: Vec<usize>,
    pub whole: Hypothesis,
    /// Where one term is tested, and one of its factors has three levels or more.
    pub pairs: Vec<Hypothesis>,
}

pub struct Hypothesis {
    /// The cohort's rows that the regressors have.
    pub rows: Vec<usize>,
    pub regressors: Regressors,
    pub glm: Glm,
}

/// What the hypotheses of one model share. Its variables and arrays follow the frame's rows.
struct Fitted<'a> {
    question: &'a Question,
    variables: Variables<'a>,
    rows: Vec<usize>,
    /// Numbered over the whole cohort, so that tests on different scans flip the same signs.
    families: Vec<usize>,
    /// Orthonormal columns for all but the tested terms.
    nuisance: Array2<f64>,
    /// The columns that have a curve among those, if they are numbers.
    curved: Vec<usize>,
}

impl LinearModel {
    /// The cohort is warned of what the test must do without.
    pub fn new(
        cohort: &mut Cohort,
        labels: Option<&Outcome>,
        question: &Question,
        adjust: &Adjust,
    ) -> Result<Self> {
        let table = cohort.clone();
        let of_everyone = Variables::read(&table, labels, question)?;
        let design = design(cohort, question, &of_everyone, adjust)?;
        let frame = design.plain_frame()?;
        let variables = of_everyone.among(&frame.rows);
        if question.is_written {
            estimable::check_size(&question.terms, &question.tested, &variables)?;
            estimable::check_terms(&question.terms, &variables)?;
        }
        warn_of_lost_levels(cohort, question, &of_everyone, &variables);
        let mut fitted = Fitted {
            question,
            variables,
            families: pick(&Kinship::of(cohort).family_numbers(), &frame.rows),
            rows: frame.rows.clone(),
            nuisance: Array2::zeros((0, 0)),
            curved: Vec::new(),
        };
        fitted.adjust_for_the_rest(frame, &table, &design, adjust)?;

        let mut adjusted_for: Vec<String> =
            question.untested().map(|term| term.name(&cohort.columns)).collect();
        let mut added = design.adjusted();
        added.retain(|&column| !question.has(column));
        adjusted_for.extend(cohort.column_names(&added));
        let whole = fitted.whole()?;
        fitted.check_testable(&whole, &adjusted_for, cohort)?;
        let pairs = fitted.pairs(cohort)?;
        let confounds = [design.confounds(), question.columns()].concat();
        Ok(Self { design: design.summary(), adjusted_for, confounds, whole, pairs })
    }
}

/// A nuisance keeps its curve though the formula names it, unless that gives it powers.
fn design(
    cohort: &mut Cohort,
    question: &Question,
    variables: &Variables,
    adjust: &Adjust,
) -> Result<Design> {
    let columns = question.columns();
    let tested_columns = question.tested_columns();
    let tested: Vec<&Outcome> = tested_columns.iter().map(|&own| variables.get(own)).collect();
    let mut nuisances = adjust.columns_beside(cohort, &columns, &tested)?;
    nuisances.retain(|&column| !question.raises(column));
    let tested = tested_columns.into_iter().zip(tested.into_iter().cloned()).collect();
    Design::of_model(cohort, tested, &columns, nuisances)
}

fn warn_of_lost_levels(
    cohort: &mut Cohort,
    question: &Question,
    all: &Variables,
    tested: &Variables,
) {
    for column in question.tested_columns() {
        let kept = &tested.get(column).classes;
        for level in all.get(column).classes.iter().filter(|level| !kept.contains(level)) {
            let heading = &all.headings()[column];
            cohort.warn(format!(
                "No scan with {heading}={level} has every value that the model needs, so that \
                 level is not tested."
            ));
        }
    }
}

/// Where a tested column varies within some families only, those get their own mean, in each group
/// that the column interacts with. Else it would pass for a change that other patients drop out
/// than controls.
fn set_pairs_apart(frame: &mut Frame, column: usize, question: &Question, variables: &Variables) {
    let pairings = frame.pairings(variables.get(column));
    for term in question.terms.iter().filter(|term| term.has(column)) {
        frame.add(&crossed(&pairings, &variables.coded([&term.without(column)])));
    }
}

/// The numbers whose interaction is tested, and not their own effect. They get a curve, since where
/// groups differ in age, a bend in its effect would pass for a difference in slope.
fn curved_columns(question: &Question, variables: &Variables) -> Vec<usize> {
    let is_tested_alone =
        |column| question.tested.iter().any(|term| term.has(column) && !term.is_interaction());
    let mut columns = question.tested_columns();
    columns.retain(|&column| variables.get(column).is_continuous() && !is_tested_alone(column));
    columns
}

/// What is left of each tested interaction without one of its columns. A nuisance that goes with
/// that column, and acts differently by the rest, would pass for the interaction.
fn moderators(question: &Question) -> Vec<Term> {
    let interactions = question.tested.iter().filter(|term| term.is_interaction());
    interactions.flat_map(|term| term.columns().map(|column| term.without(column))).collect()
}

impl Fitted<'_> {
    /// Completes the design's plain frame with all that is not tested, and takes its basis.
    fn adjust_for_the_rest(
        &mut self,
        mut frame: Frame,
        cohort: &Cohort,
        design: &Design,
        adjust: &Adjust,
    ) -> Result<()> {
        let Self { question, variables, .. } = self;
        frame.add(&variables.coded(question.untested()));
        for column in question.tested_columns() {
            set_pairs_apart(&mut frame, column, question, variables);
        }
        if !adjust.is_none() {
            self.curved = curved_columns(question, variables);
            frame.add(&terms::coded(&cohort.select(&frame.rows), &[], &self.curved)?);
            let moderators = variables.coded(&moderators(question));
            design.add_shapes(&mut frame, variables.indicators(&question.tested), &moderators);
        }
        self.curved.extend(design.nuisances());
        self.nuisance = frame.basis(None);
        Ok(())
    }

    /// A test of the user's own must be whole. That of the label goes on with the part that is
    /// left.
    fn check_testable(
        &self,
        whole: &Hypothesis,
        adjusted_for: &[String],
        cohort: &mut Cohort,
    ) -> Result<()> {
        let Glm { test, test_freedom, .. } = &whole.glm;
        let is_partial = *test_freedom < whole.regressors.tested.ncols();
        let adjusted_for = list(adjusted_for);
        if *test_freedom == 0 || is_partial && self.question.is_written {
            let tested = self.question.tested_columns();
            let sites = cohort.sites();
            let site_codes = pick(&sites.codes, &self.rows);
            if let Some(column) = cohort.roles.site
                && let Some((cell, site)) =
                    estimable::cell_apart(&tested, &site_codes, &self.variables)
            {
                return Err(bad_data!(
                    "'{test}' cannot be told from '{}': {cell} shares no site with the others, and \
                     is alone at {}. Leave it out with 'where'.",
                    cohort.columns[column],
                    sites.names[site]
                ));
            }
            return Err(match estimable::lone_cell(&tested, &self.families, &self.variables) {
                Some(cell) => bad_data!(
                    "'{test}' cannot be tested: only one person or family has {cell}, and each \
                     group needs two unrelated people. Correct that value, or leave it out with \
                     'where'."
                ),
                None => bad_data!(
                    "These {} scans leave too little of '{test}' to test, adjusted for: \
                     {adjusted_for}. Add people, or adjust for less (adjust=none, 'covariates', \
                     site=none).",
                    self.rows.len()
                ),
            });
        }
        if is_partial {
            cohort.warn(format!(
                "Some classes of '{test}' cannot be told from what is adjusted for \
                 ({adjusted_for}). Only the other differences are tested."
            ));
        }
        Ok(())
    }

    /// How a column of the formula entered.
    fn coding(&self, column: usize) -> String {
        let is_curved = self.curved.contains(&column) && self.variables.get(column).is_continuous();
        self.variables.describe(column)
            + if is_curved { ", and adjusted for by a spline" } else { "" }
    }

    fn whole(&self) -> Result<Hypothesis> {
        let tested = self.variables.coded(&self.question.tested);
        let contrast = match &self.question.tested[..] {
            [term] if tested.ncols() == 1 => Some(self.contrast_name(term, None)),
            _ => None,
        };
        self.hypothesis(tested, self.nuisance.clone(), contrast)
    }

    /// Each is tested on all scans, with the other levels as nuisances.
    fn pairs(&self, cohort: &mut Cohort) -> Result<Vec<Hypothesis>> {
        let [term] = &self.question.tested[..] else { return Ok(Vec::new()) };
        let many_levels = term.columns().filter(|&column| self.variables.get(column).width() > 2);
        let [column] = many_levels.collect::<Vec<_>>()[..] else { return Ok(Vec::new()) };
        let factor = self.variables.get(column);
        if factor.width() > MOST_LEVELS_PAIRED {
            cohort.warn(format!(
                "'{}' has over {MOST_LEVELS_PAIRED} levels, so its pairs are not tested. Choose \
                 some with 'where'.",
                cohort.columns[column]
            ));
            return Ok(Vec::new());
        }
        let rest = self.variables.coded([&term.without(column)]);
        let indicators = self.variables.indicators([&Term::of(column)]);
        let mut pairs = Vec::new();
        for first in 0..factor.width() {
            for second in first + 1..factor.width() {
                let pair = [first, second];
                let others: Vec<usize> =
                    (0..factor.width()).filter(|level| !pair.contains(level)).collect();
                let others = crossed(&indicators.select(Axis(1), &others), &rest);
                let added = extension(self.nuisance.view(), others.view());
                let difference = Array2::from_shape_fn((self.rows.len(), 1), |(scan, _)| {
                    against(factor.values[scan], pair)
                });
                let name = self.contrast_name(term, Some((column, pair)));
                let nuisance = concatenate![Axis(1), self.nuisance, added];
                pairs.push(self.hypothesis(crossed(&difference, &rest), nuisance, Some(name))?);
            }
        }
        Ok(pairs)
    }

    /// Such as `(ASD - HC) x age`. Each factor has two levels, but for the one with a `chosen`
    /// pair.
    fn contrast_name(&self, term: &Term, chosen: Option<(usize, [usize; 2])>) -> String {
        let mut parts = Vec::new();
        for column in term.columns() {
            if self.variables.get(column).is_continuous() {
                parts.push(term.only(column).name(self.variables.headings()));
                continue;
            }
            let pair = chosen.filter(|&(own, _)| own == column).map_or([0, 1], |(_, pair)| pair);
            let [first, second] = pair.map(|level| self.variables.level_name(column, level));
            let difference = format!("{second} - {first}");
            parts.push(if term.is_interaction() { format!("({difference})") } else { difference });
        }
        parts.join(" x ")
    }

    fn hypothesis(
        &self,
        tested: Array2<f64>,
        nuisance: Array2<f64>,
        contrast: Option<String>,
    ) -> Result<Hypothesis> {
        let Self { question, variables, .. } = self;
        let cells = variables.cells(&question.tested_columns());
        let regressors = Regressors { tested, cells, nuisance, families: self.families.clone() };
        let unweighted = Contrast::new(&regressors, 0.0)?;
        let glm = Glm {
            formula: sum_of(&question.terms, variables.headings()),
            coding: question.columns().into_iter().map(|own| self.coding(own)).collect(),
            test: sum_of(&question.tested, variables.headings()),
            contrast,
            test_freedom: unweighted.tail().map_or(0, |tail| tail.test_freedom),
            residual_freedom: unweighted.residual_freedom(),
            freedom: unweighted.tail().map_or(f64::NAN, |tail| tail.freedom),
        };
        Ok(Hypothesis { rows: self.rows.clone(), regressors, glm })
    }
}
