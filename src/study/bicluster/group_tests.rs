//! Tests on biclusters: between classes, and against columns of the table. Each is an effect
//! under the study's design. The positive class is the last one.

use ndarray::{Array2, Axis};

use super::block::Block;
use crate::base::Result;
use crate::base::tree::Matrix;
use crate::cohort::{Cohort, Outcome, edges};
use crate::results::{
    ALL_GROUPS, Association, BiclusterMeasures, EdgeTest, GroupDifference, GroupTests, MeasureTest,
    SIGNIFICANCE, ScoreColumn, TestedMeasure,
};
use crate::stats::contrast::Variance;
use crate::stats::hypothesis::{Effect, fdr};
use crate::stats::{mean, pick, positions_where};
use crate::study::design::{Design, Frame};

/// On fewer families a test gives no p-value.
const FEWEST_TO_TEST: usize = 6;

/// Who can be tested, and what tests adjust for.
pub struct Testing<'a> {
    pub cohort: &'a Cohort,
    pub design: &'a Design,
    /// For each scan, whether its label had no part in the fit.
    pub label_is_unseen: Vec<bool>,
    /// The columns that the biclusters' connectivity is cleared of.
    pub removed: &'a [usize],
    /// The column of groups, for which an association across them is adjusted.
    pub diagnosis: Option<usize>,
}

/// Everyone, or one class.
pub struct Subgroup<'a> {
    pub name: &'a str,
    is_one_class: bool,
    /// For each scan, whether it is in the group.
    pub holds: Vec<bool>,
}

impl Testing<'_> {
    /// Everyone, and then each class.
    pub fn subgroups(&self) -> Vec<Subgroup<'_>> {
        let everyone = vec![true; self.cohort.size()];
        let mut groups = vec![Subgroup { name: ALL_GROUPS, is_one_class: false, holds: everyone }];
        if let Some(Outcome { classes, values }) = self.design.outcome() {
            for (class, name) in classes.iter().enumerate() {
                let holds = values.iter().map(|&value| value == class as f64).collect();
                groups.push(Subgroup { name, is_one_class: true, holds });
            }
        }
        groups
    }

    /// Those of some scans whose labels the fit did not see.
    fn unseen(&self, wanted: impl Fn(usize) -> bool) -> Result<Frame> {
        let is_tested = |row: usize| self.label_is_unseen[row] && wanted(row);
        self.design.frame_among(is_tested)
    }

    /// The positive class against the rest, on people whose labels the fit did not see; None
    /// without classes. `values` is people x edges, and `membership` biclusters x people.
    pub fn class_differences(
        &self,
        values: &Array2<f32>,
        blocks: &[Block],
        membership: &Matrix,
        measures: &BiclusterMeasures,
    ) -> Result<Option<GroupTests>> {
        let Some(outcome) = self.design.outcome() else { return Ok(None) };
        let positive_class = (outcome.width() - 1) as f64;
        let positive: Vec<f64> =
            outcome.values.iter().map(|&class| f64::from(class == positive_class)).collect();
        let mut tests = self.measure_tests(&positive, membership, measures)?;
        let mut edges = Vec::new();
        for (bicluster, block) in (1..).zip(blocks) {
            edges.extend(self.edge_tests(&positive, values, bicluster, block)?);
        }

        let of_measures = tests.iter_mut().map(|line| &mut line.test);
        let mut all: Vec<_> =
            of_measures.chain(edges.iter_mut().map(|line| &mut line.test)).collect();
        let q_values = fdr(&all.iter().map(|test| test.p_value).collect::<Vec<_>>());
        for (test, &q_value) in all.iter_mut().zip(&q_values) {
            test.q_value = q_value;
        }
        let significant = q_values.iter().filter(|&&q_value| q_value <= SIGNIFICANCE).count();
        let is_tested = |row: usize| self.label_is_unseen[row] && self.design.is_complete(row);
        Ok(Some(GroupTests {
            tested: (0..self.cohort.size()).map(is_tested).collect(),
            tests,
            edges,
            significant: if self.design.is_inseparable() { 0 } else { significant },
        }))
    }

    /// Three tests for each bicluster. `positive` is 1 for that class and else 0.
    fn measure_tests(
        &self,
        positive: &[f64],
        membership: &Matrix,
        measures: &BiclusterMeasures,
    ) -> Result<Vec<MeasureTest>> {
        let frame = self.unseen(|_| true)?;
        let mut tests = Vec::new();
        for (measure, values) in [
            (TestedMeasure::Membership, membership),
            (TestedMeasure::Connectivity, &measures.connectivity),
            (TestedMeasure::Pc, &measures.pc),
        ] {
            let of_each = differences(&frame, positive, values.t().select(Axis(0), &frame.rows))?;
            let line = |(bicluster, test)| MeasureTest { bicluster, measure, test };
            tests.extend((1..).zip(of_each).map(line));
        }
        tests.sort_by_key(|line| line.bicluster);
        Ok(tests)
    }

    /// One test for each edge of a bicluster, among its members. `bicluster` counts from 1.
    fn edge_tests(
        &self,
        positive: &[f64],
        values: &Array2<f32>,
        bicluster: usize,
        block: &Block,
    ) -> Result<Vec<EdgeTest>> {
        let frame = self.unseen(|row| block.people.contains(&row))?;
        let rows = &frame.rows;
        let columns = Array2::from_shape_fn((rows.len(), block.edges.len()), |(row, edge)| {
            f64::from(values[[rows[row], block.edges[edge]]])
        });
        let tests = differences(&frame, positive, columns)?;
        let names = &self.cohort.atlas.names;
        let ends: Vec<(usize, usize)> = edges::pairs(names.len()).collect();
        let line = |(&edge, test): (&usize, GroupDifference)| {
            let (from, to) = ends[edge];
            EdgeTest { bicluster, from: names[from].clone(), to: names[to].clone(), test }
        };
        Ok(block.edges.iter().zip(tests).map(line).collect())
    }

    /// Each score against biclusters x people of connectivity, in each subgroup, under one
    /// correction. A score is a column of numbers, such as a symptom's, with its position in the
    /// table.
    pub fn associations(
        &self,
        scores: &[(usize, ScoreColumn)],
        adjusted: &Array2<f64>,
        unadjusted: &Array2<f64>,
    ) -> Result<Vec<Association>> {
        let mut lines = Vec::new();
        for (position, ScoreColumn { name, values }) in scores {
            // Nothing of a column would be left to find in what it was removed from.
            let connectivity = if self.removed.contains(position) { unadjusted } else { adjusted };
            for group in self.subgroups() {
                let (frame, _) = self.association_frame(*position, values, &group)?;
                if frame.rows.is_empty() {
                    continue;
                }
                let effects =
                    effects(&frame, values, connectivity.t().select(Axis(0), &frame.rows))?;
                lines.extend((1..).zip(effects).map(|(bicluster, effect)| Association {
                    bicluster,
                    column: name.clone(),
                    group: group.name.into(),
                    count: frame.rows.len(),
                    r: effect.r,
                    p_value: effect.p,
                    q_value: f64::NAN,
                }));
            }
        }
        let q_values = fdr(&lines.iter().map(|line| line.p_value).collect::<Vec<_>>());
        for (line, q_value) in lines.iter_mut().zip(q_values) {
            line.q_value = q_value;
        }
        Ok(lines)
    }

    /// The scans of a group that have a score, whose position in the table is `column`, and the
    /// columns that they are adjusted for.
    pub fn association_frame(
        &self,
        column: usize,
        values: &[f64],
        group: &Subgroup,
    ) -> Result<(Frame, Vec<usize>)> {
        let mut nuisances = self.design.confounds();
        let diagnosis =
            self.diagnosis.filter(|&diagnosis| !group.is_one_class && diagnosis != column);
        let has_diagnosis = diagnosis.map(|column| self.cohort.has_values(column));
        nuisances.extend(diagnosis);
        nuisances.retain(|&other| other != column);
        // Across classes a score may stand in for the label, so those whose labels were seen stay
        // out.
        let may_be_tested = |row: usize| group.is_one_class || self.label_is_unseen[row];
        let has_values =
            |row: usize| !values[row].is_nan() && has_diagnosis.as_ref().is_none_or(|has| has[row]);
        let is_tested = |row: usize| group.holds[row] && may_be_tested(row) && has_values(row);
        let mut covariates = self.cohort.roles.covariates.clone();
        covariates.retain(|&other| other != column);
        let score = Outcome { classes: Vec::new(), values: values.to_vec() };
        let frame = self.design.frame_for(Some(&score), is_tested, &covariates, &nuisances)?;
        covariates.retain(|covariate| !nuisances.contains(covariate));
        Ok((frame, [nuisances, covariates].concat()))
    }
}

/// The effect of a variable, which has a value for everyone, on the frame's scans x anything.
fn effects(frame: &Frame, variable: &[f64], columns: Array2<f64>) -> Result<Vec<Effect>> {
    if frame.by_family().count() < FEWEST_TO_TEST {
        return Ok(vec![Effect::UNDEFINED; columns.ncols()]);
    }
    frame.regressors(variable).effects(columns, Variance::Cautious)
}

/// The classes' difference in each column of tested people x anything. The q-values are left NaN.
fn differences(
    frame: &Frame,
    positive: &[f64],
    columns: Array2<f64>,
) -> Result<Vec<GroupDifference>> {
    let is_positive = pick(positive, &frame.rows);
    let positives = positions_where(&is_positive, |&flag| flag == 1.0);
    let others = positions_where(&is_positive, |&flag| flag == 0.0);
    let mean_of =
        |rows: &[usize], column: usize| mean(rows.iter().map(|&row| columns[[row, column]]));
    let effects = effects(frame, positive, columns.clone())?.into_iter().enumerate();
    Ok(effects
        .map(|(column, effect)| GroupDifference {
            mean_positive: mean_of(&positives, column),
            mean_other: mean_of(&others, column),
            difference: effect.slope,
            effect_size: effect.size,
            t: effect.t,
            p_value: effect.p,
            q_value: f64::NAN,
        })
        .collect())
}
