//! What one set of biclusters says of a cohort: members, group differences, associations and hubs.

use ndarray::Array2;

use super::block::{Block, participation};
use super::group_tests::Testing;
use super::hubs::hubs;
use super::options::AssociationOptions;
use super::picture::picture;
use super::quality::quality;
use crate::base::linalg::to_f64;
use crate::base::{Result, Run, bad_data};
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Outcome};
use crate::features::design;
use crate::models::bicluster::Biclusters;
use crate::models::bicluster::start::Factors;
use crate::results::{Analysis, BiclusterMeasures, Members, ScoreColumn};
use crate::stats::{mean, positions_where};

pub struct Analyst<'a> {
    cohort: &'a Cohort,
    testing: Testing<'a>,
    /// The columns to associate, each with its position in the cohort.
    scores: Vec<(usize, ScoreColumn)>,
}

impl<'a> Analyst<'a> {
    /// `label_is_unseen` says for each scan whether its label had no part in the fit.
    pub fn new(
        cohort: &'a Cohort,
        outcome: Option<&'a Outcome>,
        label_is_unseen: Vec<bool>,
        options: &AssociationOptions,
    ) -> Result<Self> {
        let adjusted = adjusted_columns(cohort, options)?;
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
        let kinship = Kinship::of(cohort);
        let testing = Testing { cohort, outcome, label_is_unseen, kinship, adjusted };
        Ok(Self { cohort, testing, scores })
    }

    pub fn score_columns(&self) -> Vec<ScoreColumn> {
        self.scores.iter().map(|(_, column)| column.clone()).collect()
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
        let measures = measures(&values, &blocks, &biclusters.patterns.pattern, cohort.regions());
        let quality_with = |factors| quality(&values, &blocks, cohort, factors, run);
        let associations = || testing.associations(scores, &measures.connectivity);
        Ok(Analysis {
            quality: components.map(quality_with).transpose()?,
            groups: testing.class_differences(&values, &blocks, &members.subjects, &measures)?,
            associations: (!scores.is_empty()).then(associations).transpose()?,
            adjusted_for: Some(cohort.column_names(&testing.adjusted)),
            hubs: Some(hubs(&values, &blocks, &testing.subgroups(), &cohort.atlas.names)),
            picture: Some(picture(&values, &members, &biclusters.patterns.pattern, by_id)),
            biclusters: Members { measures: Some(measures), ..members },
        })
    }
}

/// The word `none` names no column.
fn find_columns(cohort: &Cohort, names: &[String]) -> Result<Vec<usize>> {
    names.iter().filter(|name| *name != "none").map(|name| cohort.find_column(name)).collect()
}

/// Site, covariates, and the columns that the user named or else age and sex, each once.
fn adjusted_columns(cohort: &Cohort, options: &AssociationOptions) -> Result<Vec<usize>> {
    let roles = &cohort.roles;
    let mut columns = match &options.adjust {
        Some(names) => find_columns(cohort, names)?,
        None => {
            let mut usable = design::confounds(cohort);
            usable.retain(|&column| [roles.age, roles.sex].contains(&Some(column)));
            usable
        }
    };
    columns.extend(roles.covariates.iter().chain(&roles.site));
    columns.sort_unstable();
    columns.dedup();
    Ok(columns)
}

/// Everyone's connectivity and participation coefficient in each bicluster, member or not. `values`
/// is people x edges, and `pattern` biclusters x edges: how members differ from the others.
fn measures(
    values: &Array2<f32>,
    blocks: &[Block],
    pattern: &Array2<f32>,
    region_count: usize,
) -> BiclusterMeasures {
    let mut connectivity = Array2::zeros((blocks.len(), values.nrows()));
    let mut pc = connectivity.clone();
    for (bicluster, block) in blocks.iter().enumerate() {
        let global_weights = block.global_weights(region_count);
        for (person, row) in values.rows().into_iter().enumerate() {
            // Signed, so that edges that are weaker in members do not cancel the stronger ones.
            let signed = |&edge: &usize| f64::from(row[edge] * pattern[[bicluster, edge]].signum());
            connectivity[[bicluster, person]] = mean(block.edges.iter().map(signed));
            let weighted = row.iter().zip(&global_weights);
            let global = weighted.map(|(value, weight)| f64::from(value.abs()) * weight).sum();
            pc[[bicluster, person]] = participation(block.local_connectivity(row), global);
        }
    }
    BiclusterMeasures {
        pattern: to_f64(pattern).into(),
        connectivity: connectivity.into(),
        pc: pc.into(),
    }
}
