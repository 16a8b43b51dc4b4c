//! What one set of biclusters says of a cohort: members, group differences, associations and hubs.

use ndarray::Array2;

use super::block::{Block, participation};
use super::group_tests::Testing;
use super::hubs::hubs;
use super::options::AssociationOptions;
use super::picture::picture;
use super::quality::quality;
use super::ties::ties;
use super::traits::Trait;
use super::{distinct, unconfounded};
use crate::base::linalg::to_f64;
use crate::base::{Result, Run, bad_data};
use crate::cohort::Cohort;
use crate::models::bicluster::Biclusters;
use crate::models::bicluster::start::Factors;
use crate::results::{Analysis, BiclusterMeasures, Members, MixtureTest, ScoreColumn};
use crate::stats::{mean, positions_where};
use crate::study::design::Design;

/// A label with more values is taken for a score, unless it is known to hold classes.
const MOST_GROUPS: usize = 10;

pub struct Analyst<'a> {
    cohort: &'a Cohort,
    testing: Testing<'a>,
    /// The columns to associate, each with its position in the cohort.
    scores: Vec<(usize, ScoreColumn)>,
}

impl<'a> Analyst<'a> {
    /// `label_is_unseen` says for each scan whether its label had no part in the fit, and
    /// `removed` are the columns that the biclusters' connectivity is cleared of.
    pub fn new(
        cohort: &'a Cohort,
        design: &'a Design,
        label_is_unseen: Vec<bool>,
        removed: &'a [usize],
        options: &AssociationOptions,
    ) -> Result<Self> {
        let mut scores = Vec::new();
        for position in find_columns(cohort, options.associate.as_deref().unwrap_or_default())? {
            let name = cohort.columns[position].clone();
            let Some(values) = cohort.column(position).numbers()? else {
                return Err(bad_data!(
                    "Column '{name}' holds words; only numbers can be associated."
                ));
            };
            scores.push((position, ScoreColumn { name, values }));
        }
        let diagnosis = diagnosis_column(cohort, design).filter(|_| !options.adjust.is_none());
        let testing = Testing { cohort, design, label_is_unseen, removed, diagnosis };
        Ok(Self { cohort, testing, scores })
    }

    pub fn score_columns(&self) -> Vec<ScoreColumn> {
        self.scores.iter().map(|(_, column)| column.clone()).collect()
    }

    /// The columns that describe subtypes. Where the fit saw labels, groups and scores are tested
    /// on the other people, and scores are adjusted as their associations are.
    pub fn traits(&self) -> Result<Vec<Trait>> {
        let Self { cohort, testing, scores } = self;
        let roles = &cohort.roles;
        let everyone = testing.design.everyone.unadjusted();
        let unseen = everyone.among(|row| testing.label_is_unseen[row]);
        let groups = diagnosis_column(cohort, testing.design);
        let usual = [groups, roles.age, roles.sex, roles.motion, roles.site].into_iter().flatten();
        let mut described: Vec<usize> = scores.iter().map(|&(column, _)| column).collect();
        let mut traits = Vec::new();
        for column in usual.chain(testing.design.adjusted()) {
            if !described.contains(&column) {
                described.push(column);
                let frame = if Some(column) == groups { &unseen } else { &everyone };
                let numbers = cohort.measure(column).filter(|_| Some(column) != groups);
                traits.push(match numbers {
                    Some(values) => {
                        Trait::of_numbers(&cohort.columns[column], values, frame, Vec::new())
                    }
                    None => Trait::of_names(&cohort.column(column), frame),
                });
            }
        }
        let all_groups = &testing.subgroups()[0];
        for (column, score) in scores {
            let (frame, adjusted_for) =
                testing.association_frame(*column, &score.values, all_groups)?;
            traits.push(Trait::of_numbers(
                &score.name,
                score.values.clone(),
                &frame,
                cohort.column_names(&adjusted_for),
            ));
        }
        Ok(traits)
    }

    /// Who and what is in each bicluster, and nothing else.
    pub fn members_only(&self, biclusters: &Biclusters, run: &Run) -> Result<Analysis> {
        let margins = biclusters.margins(self.cohort, run)?;
        let members = Members {
            count: biclusters.count(),
            subjects: margins.mapv(|margin| f64::from(margin > 0.0)).into(),
            edges: to_f64(&biclusters.patterns.edges).into(),
            strength: margins.into(),
            measures: None,
        };
        Ok(Analysis {
            biclusters: members,
            quality: None,
            groups: None,
            associations: None,
            adjusted_for: None,
            design: None,
            removed: Some(self.cohort.column_names(self.testing.removed)),
            nuisances: None,
            hubs: None,
            picture: None,
        })
    }

    /// The members and all that is measured and tested on them. Quality is measured only with the
    /// fit's principal `components`, whose people are in the order of IDs.
    pub fn analyse(
        &self,
        biclusters: &Biclusters,
        components: Option<&Factors>,
        run: &Run,
    ) -> Result<Analysis> {
        let Self { cohort, testing, scores } = self;
        let members = self.members_only(biclusters, run)?.biclusters;
        let values = biclusters.connectivity(cohort, run)?;
        let by_id = cohort.by_id();
        let block = |bicluster: usize| Block {
            people: by_id
                .iter()
                .copied()
                .filter(|&row| members.subjects[[bicluster, row]] > 0.0)
                .collect(),
            edges: positions_where(members.edges.row(bicluster), |&member| member > 0.0),
        };
        let blocks: Vec<Block> = (0..members.count).map(block).collect();
        let pattern = &biclusters.patterns.pattern;
        let connectivity = signed_means(&values, &blocks, pattern);
        let unadjusted = signed_means(&biclusters.unadjusted(cohort, run)?, &blocks, pattern);
        let nuisances = ties(cohort, testing.design, members.subjects.view(), unadjusted.view())?;
        let associations = (!scores.is_empty())
            .then(|| testing.associations(scores, &connectivity, &unadjusted))
            .transpose()?;
        let measures = BiclusterMeasures {
            pattern: to_f64(pattern).into(),
            connectivity: connectivity.into(),
            unadjusted: Some(unadjusted.into()),
            pc: participations(&values, &blocks, cohort.regions()).into(),
        };
        let quality_with = |factors| quality(&values, &blocks, cohort, factors, run);
        Ok(Analysis {
            quality: components.map(quality_with).transpose()?,
            groups: testing.class_differences(&values, &blocks, &members.subjects, &measures)?,
            associations,
            adjusted_for: Some(cohort.column_names(&testing.design.adjusted())),
            design: Some(testing.design.summary()),
            removed: Some(cohort.column_names(testing.removed)),
            nuisances: Some(nuisances),
            hubs: Some(hubs(&values, &blocks, &testing.subgroups(), &cohort.atlas.names)),
            picture: Some(picture(&values, &members, pattern, by_id)),
            biclusters: Members { measures: Some(measures), ..members },
        })
    }

    /// Whether people fall into separate groups along the fit's rotated `components`.
    pub fn test_for_subtypes(
        &self,
        biclusters: &Biclusters,
        components: &Factors,
        run: &Run,
    ) -> Result<MixtureTest> {
        let Testing { cohort, design, .. } = self.testing;
        distinct::test(&unconfounded::scores(cohort, design, biclusters, components, run)?, run)
    }
}

/// The label's column if it names groups, even where those cannot be tested, and else the one that
/// has a diagnosis's heading.
fn diagnosis_column(cohort: &Cohort, design: &Design) -> Option<usize> {
    let group_count = |column: usize| {
        cohort.column(column).levels().names.iter().filter(|name| !name.is_empty()).count()
    };
    let names_groups =
        |&label: &usize| design.outcome().is_some() || group_count(label) <= MOST_GROUPS;
    let column = cohort.roles.label.filter(names_groups).or(cohort.roles.diagnosis);
    column.filter(|&column| group_count(column) > 1)
}

/// The word `none` names no column.
fn find_columns(cohort: &Cohort, names: &[String]) -> Result<Vec<usize>> {
    names.iter().filter(|name| *name != "none").map(|name| cohort.find_column(name)).collect()
}

/// Biclusters x people, member or not: the mean over the bicluster's edges. `values` is people x
/// edges, and `pattern` biclusters x edges: how members differ from the others. Its signs keep the
/// edges that are weaker in members from cancelling the stronger ones.
fn signed_means(values: &Array2<f32>, blocks: &[Block], pattern: &Array2<f32>) -> Array2<f64> {
    Array2::from_shape_fn((blocks.len(), values.nrows()), |(bicluster, person)| {
        let signed = |&edge: &usize| values[[person, edge]] * pattern[[bicluster, edge]].signum();
        mean(blocks[bicluster].edges.iter().map(signed).map(f64::from))
    })
}

/// Biclusters x people, member or not: the participation coefficient.
fn participations(values: &Array2<f32>, blocks: &[Block], region_count: usize) -> Array2<f64> {
    let mut pc = Array2::zeros((blocks.len(), values.nrows()));
    for (bicluster, block) in blocks.iter().enumerate() {
        let global_weights = block.global_weights(region_count);
        for (person, row) in values.rows().into_iter().enumerate() {
            let weighted = row.iter().zip(&global_weights);
            let global = weighted.map(|(value, weight)| f64::from(value.abs()) * weight).sum();
            pc[[bicluster, person]] = participation(block.local_connectivity(row), global);
        }
    }
    pc
}
