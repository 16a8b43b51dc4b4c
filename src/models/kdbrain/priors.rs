//! KD-Brain's two priors: what each subnetwork is, and how much it should attend to each other one.
//!
//! The first is the *semantic* prior, from embeddings of texts about the subnetworks, and the
//! second the *interaction* prior.

use std::path::Path;

use ndarray::{Array2, Axis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::built_in::{Disorder, system_of};
use crate::base::linalg::{spectral, to_f32, to_f64};
use crate::base::state::{check_shape, stored_fields};
use crate::base::tree::{Matrix, Node};
use crate::base::{Result, bad_usage, list};
use crate::cohort::Network;
use crate::cohort::column::normalised;
use crate::models::Sources;

/// Where several of these give a prior, the later one counts.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PriorOptions {
    /// Built-in priors for this disorder, or agnostic ones. They are model-written and not
    /// clinically validated. Unless set, identities are one-hot and the interaction prior is
    /// uniform.
    pub disorder: Option<Disorder>,
    /// Your own priors: a JSON file or object with networks, texts or embeddings, and interaction.
    priors: Option<Value>,
    /// The semantic prior as an array with one row for each subnetwork.
    embeddings: Option<Value>,
    /// The interaction prior as subnetworks x subnetworks; rows are scaled to sum to 1.
    interaction_prior: Option<Value>,
}

impl PriorOptions {
    /// The same, with a file's contents in place of its path, and with its texts embedded.
    pub fn resolved(&self, sources: &dyn Sources) -> Result<Self> {
        let mut priors = match &self.priors {
            None => return Ok(self.clone()),
            Some(Value::String(path)) => sources.read_json(Path::new(path))?,
            Some(priors) => priors.clone(),
        };
        let set = PriorSet::parse(&priors)?;
        if set.embeddings.is_none() && !set.texts.is_empty() {
            let encoder = Some(set.encoder.as_str()).filter(|name| !name.is_empty());
            let embeddings = Matrix::from(to_f64(&sources.embed(&set.texts, encoder)?));
            if let Value::Object(entries) = &mut priors {
                entries.insert("embeddings".into(), json!(Node::of(&embeddings)));
            }
        }
        Ok(Self { priors: Some(priors), ..self.clone() })
    }
}

/// The layout of a priors file, and of each built-in set. Every part is optional.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct PriorSet {
    pub note: String,
    pub encoder: String,
    /// The order of the rows; without it, that of the cohort's networks.
    pub networks: Vec<String>,
    pub texts: Vec<String>,
    pub embeddings: Option<Value>,
    pub interaction: Option<Value>,
}

impl PriorSet {
    pub fn parse(value: &Value) -> Result<Self> {
        Self::deserialize(value)
            .map_err(|cause| bad_usage!("The priors are not in the documented form: {cause}."))
    }

    /// Each network's row in this set; None if the set lacks one.
    fn rows_of(&self, networks: &[&str]) -> Option<Vec<usize>> {
        if self.networks.is_empty() {
            return Some((0..networks.len()).collect());
        }
        let row_of =
            |name: &&str| self.networks.iter().position(|row| normalised(row) == normalised(name));
        networks.iter().map(row_of).collect()
    }
}

/// The priors for one list of subnetworks. Both are subnetworks x subnetworks.
#[derive(Clone, Debug)]
pub struct Priors {
    /// Each subnetwork's coordinates, which have the inner products of the texts' embeddings.
    pub semantic: Array2<f32>,
    /// The interaction prior, whose rows sum to 1.
    pub prior: Array2<f32>,
}
stored_fields!(Priors, notes = [], parts = [semantic, prior]);

impl Priors {
    pub fn new(options: &PriorOptions, networks: &[Network]) -> Result<Self> {
        let names: Vec<&str> = networks.iter().map(|network| network.name.as_str()).collect();
        let mut semantic = Array2::eye(names.len());
        let mut interaction = Array2::ones((names.len(), names.len()));
        for MatchedSet { set, rows } in matched_sets(options, &names)? {
            let size = if set.networks.is_empty() { names.len() } else { set.networks.len() };
            let wrong_shape = |what: &str, shape: String| {
                bad_usage!("The {what} must be {shape}, for the networks {}.", list(&names))
            };
            if let Some(given) = &set.embeddings {
                let embeddings = finite_matrix(given)
                    .filter(|matrix| matrix.nrows() == size)
                    .ok_or_else(|| wrong_shape("embeddings", format!("{size} rows of numbers")))?;
                semantic = coordinates(&embeddings.select(Axis(0), &rows))?;
            }
            if let Some(given) = &set.interaction {
                let shape = format!("{size} x {size} numbers");
                let all = finite_matrix(given)
                    .filter(|matrix| matrix.dim() == (size, size))
                    .ok_or_else(|| wrong_shape("interaction prior", shape))?;
                interaction = all.select(Axis(0), &rows).select(Axis(1), &rows);
            }
        }
        Ok(Self { semantic: to_f32(&semantic), prior: to_f32(&as_shares(interaction)?) })
    }

    /// Fails unless priors from a file are for so many subnetworks.
    pub fn check(&self, network_count: usize) -> Result<()> {
        check_shape("semantic", &self.semantic, &[network_count; 2])?;
        check_shape("prior", &self.prior, &[network_count; 2])
    }
}

/// A set of priors, and each of the cohort's networks' row in it.
struct MatchedSet {
    set: PriorSet,
    rows: Vec<usize>,
}

/// The sets that the options give, each to be overruled by those after it.
fn matched_sets(options: &PriorOptions, networks: &[&str]) -> Result<Vec<MatchedSet>> {
    let mut sets = Vec::new();
    if let Some(disorder) = options.disorder {
        let set: PriorSet =
            serde_json::from_str(disorder.json()).expect("built-in priors are valid");
        let systems: Vec<&str> = networks.iter().map(|name| system_of(name)).collect();
        let rows = set.rows_of(&systems).ok_or_else(|| {
            bad_usage!(
                "There are no built-in priors for the networks {}. They cover triple, nine and \
                 NeuroMark's domains; give your own with 'priors'.",
                list(networks)
            )
        })?;
        sets.push(MatchedSet { set, rows });
    }
    if let Some(priors) = &options.priors {
        let set = PriorSet::parse(priors)?;
        let rows = set.rows_of(networks).ok_or_else(|| {
            let covered = list(&set.networks);
            bad_usage!("The priors cover {covered}, but the networks are {}.", list(networks))
        })?;
        sets.push(MatchedSet { set, rows });
    }
    let set = PriorSet {
        embeddings: options.embeddings.clone(),
        interaction: options.interaction_prior.clone(),
        ..PriorSet::default()
    };
    sets.push(MatchedSet { set, rows: (0..networks.len()).collect() });
    Ok(sets)
}

fn finite_matrix(given: &Value) -> Option<Matrix> {
    Matrix::from_json(given).filter(|matrix| matrix.iter().all(|value| value.is_finite()))
}

/// The rows, each scaled to sum to 1.
fn as_shares(interaction: Array2<f64>) -> Result<Array2<f64>> {
    let totals = interaction.sum_axis(Axis(1));
    let has_negative = interaction.iter().any(|&value| value < 0.0);
    if has_negative || totals.iter().any(|total| !total.is_normal()) {
        return Err(bad_usage!(
            "The interaction prior must have no negative value, and no row of zeros."
        ));
    }
    Ok(interaction / totals.insert_axis(Axis(1)))
}

/// `(U U')^(1/2)` for the embeddings `U` at unit length: as many coordinates as there are
/// embeddings, with the same inner products.
fn coordinates(embeddings: &Array2<f64>) -> Result<Array2<f64>> {
    let lengths = embeddings.map_axis(Axis(1), |row| row.dot(&row).sqrt());
    if lengths.iter().any(|length| !length.is_normal()) {
        return Err(bad_usage!(
            "An embedding is all zeros. To remove the semantic prior, set lambda_sp=0."
        ));
    }
    let unit = embeddings / &lengths.insert_axis(Axis(1));
    spectral(unit.dot(&unit.t()).view(), |value| value.max(0.0).sqrt())
}
