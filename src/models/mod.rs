//! The models. They know no file and no back end. Adding one means adding it to [`MODELS`].

pub mod afmdd;
pub mod bicluster;
mod blend;
pub mod kdbrain;
pub mod linear;
pub mod neural;
#[cfg(test)]
mod oracle;
mod search;
mod stack;

use ndarray::{Array1, Array2, ArrayD};

use crate::base::{
    Key, Node, Opt, Options, Result, Run, State, Type, bad_usage, did_you_mean, list,
};
use crate::engine::Device;
use crate::features::People;

pub const PRESET: Opt = Opt::new(
    "preset",
    Type::Choice(&["tuned", "reference"]),
    "tuned",
    "Which defaults to use: tuned measures best, and reference is the published model and never changes",
);
pub const SEED: Opt =
    Opt::new("seed", Type::Int(0, 1 << 53), "0", "The seed of every random choice");

/// The options that every predictive model has.
pub const COMMON: &[Opt] = &[
    Opt::new("model", Type::Text, "kdbrain", "kdbrain, afmdd, linear or stack"),
    PRESET,
    SEED,
    Opt::new(
        "class_weight",
        Type::Choice(&["none", "balanced"]),
        "none",
        "balanced gives each class the same total weight, and so equal prior odds; for ridge it changes only the calibration",
    ),
    Opt::new(
        "search",
        Type::Structure,
        "",
        "Values to choose among by cross-validation inside each training fold, such as {\"epochs\": [5, 10]}",
    ),
];

pub struct Model {
    pub name: &'static str,
    pub title: &'static str,
    pub citation: &'static str,
    /// Beside [`COMMON`].
    pub options: &'static [&'static [Opt]],
    build: fn(&Options) -> Result<Box<dyn Method>>,
}

pub const MODELS: &[Model] = &[kdbrain::MODEL, afmdd::MODEL, linear::MODEL, stack::MODEL];

impl Model {
    pub fn named(name: &str) -> Result<&'static Self> {
        let names = || MODELS.iter().map(|model| model.name);
        let found = MODELS.iter().find(|model| model.name == crate::cohort::column::plain(name));
        found.ok_or_else(|| {
            bad_usage!(
                "Unknown model '{name}'.{} There are: {}.",
                did_you_mean(name, names()),
                list(names())
            )
        })
    }

    pub fn groups(&self) -> Vec<&'static [Opt]> {
        [&[COMMON], self.options].concat()
    }

    /// The model with these options, not yet fitted.
    pub fn method(&'static self, options: &Options) -> Result<Box<dyn Method>> {
        if options.value("search").is_null() {
            (self.build)(options)
        } else {
            search::build(self, options)
        }
    }
}

/// Training people, and perhaps people to predict. The latter's labels are not here.
pub struct Split {
    pub train: People,
    pub test: Option<People>,
    /// The number of classes, or 1 for a continuous target.
    pub width: usize,
    pub device: Device,
}

/// One fit: the training people's labels, true or permuted.
#[derive(Clone)]
pub struct Task {
    pub values: Vec<f64>,
    pub key: Key,
    /// Whether the fitted state is wanted, and not only its predictions.
    pub keep: bool,
}

/// Scores are people x classes of logits, or one column of values.
#[derive(Default)]
pub struct Fitted {
    /// For the split's test people.
    pub scores: Array2<f64>,
    /// For the training people, each from a fit that did not see them.
    pub inner: Option<Array2<f64>>,
    pub state: Option<State>,
    /// What was chosen while fitting, for the result.
    pub notes: Node,
}

/// Why a model tells held-out people apart.
#[derive(Default)]
pub struct Explained {
    /// How much each edge adds to the separation; empty if the model uses none.
    pub edges: Array1<f64>,
    /// The same for each region's own features; empty if it uses none.
    pub regions: Array1<f64>,
    /// Arrays with one row for each person, to be averaged by class.
    pub details: Vec<(&'static str, ArrayD<f32>)>,
    /// For each region, the scores without it.
    pub ablated: Vec<Array2<f64>>,
}

/// A model with its options.
pub trait Method: Send + Sync {
    /// All work on a split that needs no label, which permutations then share.
    fn prepare<'a>(&'a self, split: &'a Split, run: &Run) -> Result<Box<dyn Prepared + 'a>>;

    fn predict(
        &self,
        state: &State,
        people: &People,
        width: usize,
        run: &Run,
    ) -> Result<Array2<f64>>;

    /// Attributes the sum of `contrast` times the scores; with `full`, also does what takes long.
    fn explain(
        &self,
        state: &State,
        people: &People,
        contrast: &Array2<f64>,
        full: bool,
        run: &Run,
    ) -> Result<Explained>;

    /// What happens inside one member of a deep model.
    fn forward(
        &self,
        _: &State,
        _: &People,
        _width: usize,
        _member: usize,
        _: &Run,
    ) -> Result<Node> {
        Err(bad_usage!("Only KD-Brain and AFMDD have a forward pass to show. Use predict."))
    }

    /// Whether the number of fits, and not the features, decides how long a run takes.
    fn is_deep(&self) -> bool;
}

pub trait Prepared: Sync {
    fn fit(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>>;
}

/// One row a person: 1 for their class and else 0, or their value.
pub fn targets(values: &[f64], width: usize) -> Array2<f64> {
    Array2::from_shape_fn((values.len(), width), |(row, class)| {
        if width == 1 { values[row] } else { f64::from(values[row] == class as f64) }
    })
}

/// Each person's weight in the loss; the mean is 1.
fn weights(values: &[f64], width: usize, balanced: bool) -> Array1<f64> {
    if !balanced || width == 1 {
        return Array1::ones(values.len());
    }
    let counts = targets(values, width).sum_axis(ndarray::Axis(0));
    let classes = counts.iter().filter(|&&count| count > 0.0).count();
    values
        .iter()
        .map(|&class| values.len() as f64 / (classes as f64 * counts[class as usize]))
        .collect()
}

/// Folds inside the training people, as (kept, left out). They use no label, so permutations share them.
fn inner_folds(
    train: &crate::cohort::Cohort,
    most: usize,
    key: Key,
) -> Result<Vec<(Vec<usize>, Vec<usize>)>> {
    use crate::stats::rows_where;
    let kinship = crate::cohort::folds::Kinship::of(train);
    let count = most.min(kinship.families.len());
    if count < 2 {
        return Err(crate::base::bad_data!(
            "Everyone in a training fold is one person or family, which leaves nobody to check on. Check 'family'."
        ));
    }
    let folds = kinship.folds(count, None, key.of("inner"));
    Ok((0..count)
        .map(|fold| {
            (rows_where(&folds, |&own| own != fold), rows_where(&folds, |&own| own == fold))
        })
        .collect())
}
