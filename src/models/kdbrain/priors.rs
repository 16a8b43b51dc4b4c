//! KD-Brain's two priors: what each subnetwork is, and how much it should attend to each other one.

use ndarray::{Array2, Axis, Ix2};
use serde::Deserialize;
use serde_json::Value;

use crate::base::linalg::{single, spectral};
use crate::base::tree::rectangular;
use crate::base::{Opt, Options, Result, Type, bad_usage, list};
use crate::cohort::Network;
use crate::cohort::column::plain;

const DISORDERS: &[&str] = &["asd", "bd", "mdd", "sz", "agnostic"];

pub const OPTIONS: &[Opt] = &[
    Opt::new(
        "disorder",
        Type::Choice(DISORDERS),
        "",
        "Built-in priors for this disorder, or agnostic ones. They are model-written and not clinically validated. Unless set, identities are one-hot and the interaction prior is uniform",
    ),
    Opt::new(
        "priors",
        Type::Structure,
        "",
        "Your own priors: a JSON file or object with networks, texts or embeddings, and interaction",
    ),
    Opt::new(
        "embeddings",
        Type::Structure,
        "",
        "The semantic prior as an array with one row for each subnetwork",
    ),
    Opt::new(
        "interaction_prior",
        Type::Structure,
        "",
        "The interaction prior as subnetworks x subnetworks; rows are scaled to sum to 1",
    ),
];

/// The layout of a priors file, and of each built-in set. Every part is optional.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Priors {
    pub note: String,
    pub encoder: String,
    /// The order of the rows; without it, that of the cohort's networks.
    pub networks: Vec<String>,
    pub texts: Vec<String>,
    pub embeddings: Value,
    pub interaction: Value,
}

impl Priors {
    pub fn parse(value: &Value) -> Result<Self> {
        Self::deserialize(value)
            .map_err(|cause| bad_usage!("The priors are not in the documented form: {cause}."))
    }

    /// Where each network stands in this set.
    fn rows(&self, networks: &[Network]) -> Option<Vec<usize>> {
        if self.networks.is_empty() {
            return Some((0..networks.len()).collect());
        }
        networks
            .iter()
            .map(|network| {
                self.networks.iter().position(|name| plain(name) == plain(&network.name))
            })
            .collect()
    }
}

/// The built-in priors describe ten systems; these are their names in the built-in groupings and Yeo's.
const SYSTEMS: &[(&str, &[&str])] = &[
    ("default", &["dmn", "dm"]),
    ("control", &["cen", "cont", "cc", "fpn", "frontoparietal", "cognitivecontrol"]),
    ("salience", &["sn", "salventattn"]),
    ("dorsal attention", &["dorsattn", "dan"]),
    ("somatomotor", &["sommot", "sm", "smn", "sensorimotor"]),
    ("visual", &["vis", "vi"]),
    ("auditory", &["au"]),
    ("subcortical", &["sc", "subcortex"]),
    ("cerebellar", &["cb", "cerebellum"]),
];

fn system_of(network: &Network) -> Network {
    let system = SYSTEMS.iter().find(|(_, names)| names.contains(&plain(&network.name).as_str()));
    Network {
        name: system.map_or(network.name.as_str(), |(system, _)| system).into(),
        regions: Vec::new(),
    }
}

fn built_in(disorder: &str) -> Priors {
    macro_rules! shipped {
        ($($name:literal)*) => {
            match disorder {
                $($name => include_str!(concat!("priors/", $name, ".json")),)*
                _ => unreachable!("the option's choices"),
            }
        };
    }
    serde_json::from_str(shipped!("asd" "bd" "mdd" "sz" "agnostic"))
        .expect("the built-in priors are valid")
}

/// The semantic coordinates and the interaction prior, both networks x networks.
pub fn resolve(options: &Options, networks: &[Network]) -> Result<(Array2<f32>, Array2<f32>)> {
    let (count, names) = (networks.len(), || list(networks.iter().map(|network| &network.name)));
    let mut sets = Vec::new();
    if let Some(disorder) = options.text("disorder") {
        let (set, systems) =
            (built_in(disorder), networks.iter().map(system_of).collect::<Vec<_>>());
        let rows = set.rows(&systems).ok_or_else(|| bad_usage!("There are no built-in priors for the networks {}. They cover triple, nine and NeuroMark's domains; give your own with 'priors'.", names()))?;
        sets.push((rows, set));
    }
    let own = |set: Priors| match set.rows(networks) {
        Some(rows) => Ok((rows, set)),
        None => Err(bad_usage!(
            "The priors cover {}, but the networks are {}.",
            list(&set.networks),
            names()
        )),
    };
    if !options.value("priors").is_null() {
        sets.push(own(Priors::parse(options.value("priors"))?)?);
    }
    sets.push(own(Priors {
        embeddings: options.value("embeddings").clone(),
        interaction: options.value("interaction_prior").clone(),
        ..Priors::default()
    })?);
    let (mut semantic, mut prior) = (Array2::eye(count), Array2::ones((count, count)));
    for (rows, set) in sets {
        let height = if set.networks.is_empty() { count } else { set.networks.len() };
        let matrix = |value: &Value, what: &str, square: bool| {
            let found =
                rectangular(value).and_then(|values| values.into_dimensionality::<Ix2>().ok());
            let fits = |values: &Array2<f64>| {
                values.nrows() == height
                    && (!square || values.is_square())
                    && values.iter().all(|value| value.is_finite())
            };
            let shape = if square {
                format!("{height} x {height} numbers")
            } else {
                format!("{height} rows of numbers")
            };
            found.filter(fits).map(|values| values.select(Axis(0), &rows)).ok_or_else(|| {
                bad_usage!("The {what} must be {shape}, for the networks {}.", names())
            })
        };
        if !set.embeddings.is_null() {
            semantic = coordinates(&matrix(&set.embeddings, "embeddings", false)?)?;
        }
        if !set.interaction.is_null() {
            prior = matrix(&set.interaction, "interaction prior", true)?.select(Axis(1), &rows);
        }
    }
    let totals = prior.sum_axis(Axis(1));
    if prior.iter().any(|&share| share < 0.0) || totals.iter().any(|total| !total.is_normal()) {
        return Err(bad_usage!(
            "The interaction prior must have no negative value, and no row of zeros."
        ));
    }
    Ok((single(&semantic), single(&(prior / totals.insert_axis(Axis(1))))))
}

/// As many coordinates as there are embeddings, with the inner products of the unit-length ones.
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
