//! Tests on biclusters: between classes, and against columns of the table. Each is a least-squares
//! effect on one scan of each person or family. The positive class is the last one.

use ndarray::{Array2, Axis};

use super::block::Block;
use crate::base::Result;
use crate::base::tree::Matrix;
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Outcome, edges};
use crate::features::design;
use crate::results::{
    ALL_GROUPS, Association, BiclusterMeasures, EdgeTest, GroupDifference, GroupTests, MeasureTest,
    SIGNIFICANCE, ScoreColumn, TestedMeasure,
};
use crate::stats::hypothesis::{Regression, fdr};
use crate::stats::{mean, pick, positions_where};

/// On fewer people a test gives no p-value.
const FEWEST_TO_TEST: usize = 6;

/// Who can be tested, and what tests adjust for.
pub struct Testing<'a> {
    pub cohort: &'a Cohort,
    pub outcome: Option<&'a Outcome>,
    /// For each scan, whether its label had no part in the fit.
    pub label_is_unseen: Vec<bool>,
    pub kinship: Kinship,
    /// The positions of the columns that tests adjust for.
    pub adjusted: Vec<usize>,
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
        if let Some(Outcome { classes, values }) = self.outcome {
            for (class, name) in classes.iter().enumerate() {
                let holds = values.iter().map(|&value| value == class as f64).collect();
                groups.push(Subgroup { name, is_one_class: true, holds });
            }
        }
        groups
    }

    /// The regression on a variable, which has a value for everyone, among some rows and beside the
    /// `adjusted` columns.
    fn regression(
        &self,
        variable: &[f64],
        rows: &[usize],
        adjusted: &[usize],
    ) -> Result<Regression> {
        let nuisance = design::coded(&self.cohort.select(rows), adjusted)?;
        let mut regression = Regression::new(&pick(variable, rows), nuisance.view());
        if rows.len() < FEWEST_TO_TEST {
            regression.freedom = 0.0;
        }
        Ok(regression)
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
        let Some(outcome) = self.outcome else { return Ok(None) };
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
        Ok(Some(GroupTests {
            tested: self.label_is_unseen.iter().copied().collect(),
            tests,
            edges,
            significant: q_values.iter().filter(|&&q_value| q_value <= SIGNIFICANCE).count(),
        }))
    }

    /// Three tests for each bicluster. `positive` is 1 for that class and else 0.
    fn measure_tests(
        &self,
        positive: &[f64],
        membership: &Matrix,
        measures: &BiclusterMeasures,
    ) -> Result<Vec<MeasureTest>> {
        let rows = self.kinship.independent(|row| self.label_is_unseen[row]);
        let regression = self.regression(positive, &rows, &self.adjusted)?;
        let is_positive = pick(positive, &rows);
        let mut tests = Vec::new();
        for bicluster in 0..membership.nrows() {
            for (measure, values) in [
                (TestedMeasure::Membership, membership),
                (TestedMeasure::Connectivity, &measures.connectivity),
                (TestedMeasure::Pc, &measures.pc),
            ] {
                let column = values.row(bicluster).select(Axis(0), &rows).insert_axis(Axis(1));
                let test = differences(&regression, &is_positive, column).swap_remove(0);
                tests.push(MeasureTest { bicluster: bicluster + 1, measure, test });
            }
        }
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
        let rows = self
            .kinship
            .independent(|row| self.label_is_unseen[row] && block.people.contains(&row));
        let columns = Array2::from_shape_fn((rows.len(), block.edges.len()), |(row, edge)| {
            f64::from(values[[rows[row], block.edges[edge]]])
        });
        let regression = self.regression(positive, &rows, &self.adjusted)?;
        let tests = differences(&regression, &pick(positive, &rows), columns);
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
        connectivity: &Matrix,
    ) -> Result<Vec<Association>> {
        let mut lines = Vec::new();
        for (position, ScoreColumn { name, values }) in scores {
            let mut adjusted = self.adjusted.clone();
            adjusted.retain(|other| other != position);
            for group in self.subgroups() {
                // Across classes a score may stand in for the label, so those whose labels were
                // seen stay out.
                let may_be_tested = |row: usize| group.is_one_class || self.label_is_unseen[row];
                let rows = self.kinship.independent(|row| {
                    group.holds[row] && may_be_tested(row) && !values[row].is_nan()
                });
                if rows.is_empty() {
                    continue;
                }
                let regression = self.regression(values, &rows, &adjusted)?;
                let effects = regression.effects(connectivity.t().select(Axis(0), &rows));
                lines.extend((1..).zip(effects).map(|(bicluster, effect)| Association {
                    bicluster,
                    column: name.clone(),
                    group: group.name.into(),
                    count: rows.len(),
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
}

/// The classes' difference in each column of tested people x anything. The q-values are left NaN.
fn differences(
    regression: &Regression,
    is_positive: &[f64],
    columns: Array2<f64>,
) -> Vec<GroupDifference> {
    let positives = positions_where(is_positive, |&flag| flag == 1.0);
    let others = positions_where(is_positive, |&flag| flag == 0.0);
    let mean_of =
        |rows: &[usize], column: usize| mean(rows.iter().map(|&row| columns[[row, column]]));
    let effects = regression.effects(columns.clone()).into_iter().enumerate();
    effects
        .map(|(column, effect)| GroupDifference {
            mean_positive: mean_of(&positives, column),
            mean_other: mean_of(&others, column),
            difference: effect.slope,
            effect_size: effect.size,
            t: effect.t,
            p_value: effect.p,
            q_value: f64::NAN,
        })
        .collect()
}
