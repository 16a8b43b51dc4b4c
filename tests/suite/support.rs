//! Cohorts, folders and assertions that several files of tests use.

use std::fmt::Debug;
use std::io::Write;
use std::path::{Path, PathBuf};

use bnkit::api;
use bnkit::base::{Key, Node, Result};
use bnkit::cohort::{Cohort, edges};
use bnkit::engine::{Device, DeviceChoice};
use bnkit::io::Arrays;
use bnkit::io::archive::Archive;
use ndarray::{Array, Array1, Array2, ArrayD, ArrayView2, Dimension};
use serde_json::{Value, json};

pub use crate::lookup::Lookup;

pub const MODELS: [&str; 4] = ["linear", "kdbrain", "afmdd", "stack"];

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Whether a test that needs something from outside the project must be skipped for lack of it.
/// In CI nothing is skipped: the test fails.
pub fn skips_without(what: &str, present: bool) -> bool {
    if present {
        return false;
    }
    assert!(std::env::var_os("CI").is_none(), "{what} is missing");
    // Past the harness's capture, which would hide it.
    let note = format!("skipped: {what} is missing\n");
    std::io::stderr().write_all(note.as_bytes()).unwrap();
    true
}

/// Third-party data, which only CI is required to have.
pub fn shared(name: &str) -> Option<PathBuf> {
    let name = format!("../shared/{name}");
    let path = project(&name);
    if skips_without(&name, path.exists()) { None } else { Some(path) }
}

/// An array of an archive in `tests/cases`.
pub fn stored(file: &str, name: &str) -> ArrayD<f64> {
    let mut archive = Archive::open(&project("tests/cases").join(file)).unwrap();
    archive.read(name).unwrap().numbers().unwrap().clone()
}

/// The union of two objects of options.
pub fn and(mut options: Value, more: Value) -> Value {
    options.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    options
}

/// Options that make a model quick, without turning any of its steps off.
pub fn small(model: &str) -> Value {
    let sizes = match model {
        "kdbrain" => json!({"ensemble": 2, "epochs": 4, "width": 8, "hidden": 4, "channels": 4}),
        "afmdd" => json!({"ensemble": 2, "epochs": 4, "width": 8, "size": 4, "min_links": 4}),
        "stack" => json!({
            "members": "linear,linear:pearson,kdbrain",
            "member_options": {"kdbrain": {"ensemble": 2, "epochs": 2, "width": 8}},
        }),
        _ => json!({}),
    };
    and(json!({"model": model}), sizes)
}

/// Options for one cross-validation of a small model in three folds.
pub fn quick(model: &str) -> Value {
    and(small(model), json!({"repeats": 1, "folds": 3}))
}

pub fn simulate(options: Value) -> Cohort {
    let sizes = json!({"people": 60, "region_count": 18, "time_points": 80});
    api::simulate(&and(sizes, options), None).unwrap()
}

pub fn evaluate(cohort: &Cohort, options: Value) -> Node {
    api::evaluate(cohort, &options, None).unwrap()
}

/// Standard normal values.
pub fn noise(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    Array2::from_shape_simple_fn((rows, columns), Key(seed).normals())
}

/// A cohort from people x edges of roughly unit variance.
pub fn from_edges(values: &Array2<f64>, options: Value) -> Cohort {
    let correlations = values.mapv(|value| (0.15 * value).tanh());
    let arrays = Arrays::Double(correlations.view().into_dyn());
    let cohort = api::from_memory(arrays, &options, None).unwrap();
    // Whatever a test has planted, it must not pass for another order of the edges.
    assert!(cohort.record.assumptions.iter().any(|line| line.contains("order (1,2), (1,3)")));
    cohort
}

pub fn from_series(series: &[Array2<f64>], options: Value) -> Result<Cohort> {
    let copy = |person: usize| Ok(series[person].clone());
    api::from_memory(Arrays::Series(series.len(), &copy), &options, None)
}

/// 0, 1, 0, 1 and so on.
pub fn alternating(people: usize) -> Vec<usize> {
    (0..people).map(|person| person % 2).collect()
}

/// Each person's group, such as a site or a family, when `size` neighbours form one.
pub fn in_groups_of(size: usize, people: usize) -> Vec<usize> {
    (0..people).map(|person| person / size).collect()
}

/// Pearson's r between the columns, exactly symmetric.
pub fn correlations(series: &Array2<f64>) -> Array2<f64> {
    let column = |region: usize| series.column(region).to_vec();
    Array2::from_shape_fn((series.ncols(), series.ncols()), |(a, b)| {
        if a == b { 1.0 } else { bnkit::stats::correlation(&column(a.min(b)), &column(a.max(b))) }
    })
}

/// A matrix as the contents of a text file.
pub fn text(values: ArrayView2<f64>, separator: &str) -> String {
    let mut contents = String::new();
    for row in values.rows() {
        let cells: Vec<String> = row.iter().map(f64::to_string).collect();
        contents += &cells.join(separator);
        contents.push('\n');
    }
    contents
}

/// Fails on NaN, and if there are no values.
#[track_caller]
pub fn assert_near<'a>(
    actual: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
    tolerance: f64,
) {
    let actual: Vec<f64> = actual.into_iter().copied().collect();
    let expected: Vec<f64> = expected.into_iter().copied().collect();
    assert_eq!(actual.len(), expected.len(), "the number of values");
    assert!(!actual.is_empty(), "there are no values");
    for (index, (actual, expected)) in actual.into_iter().zip(expected).enumerate() {
        let gap = (actual - expected).abs();
        assert!(gap <= tolerance, "value {index} is {actual}, expected {expected}");
    }
}

/// Unlike `Iterator::all`, fails if there are no items.
#[track_caller]
pub fn assert_all<T: Copy + Debug>(items: impl IntoIterator<Item = T>, holds: impl Fn(T) -> bool) {
    let items: Vec<T> = items.into_iter().collect();
    assert!(!items.is_empty(), "there are no items");
    for (index, item) in items.into_iter().enumerate() {
        assert!(holds(item), "item {index} is {item:?}");
    }
}

/// Asserts an error whose message holds all these words.
#[track_caller]
pub fn assert_fault<T>(outcome: Result<T>, words: &[&str]) {
    let message = outcome.err().expect("a fault").message;
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

/// Asserts that one of the texts under `key` holds these words.
#[track_caller]
pub fn assert_says(result: &Node, key: &str, words: &str) {
    let lines = result.texts(key);
    assert!(lines.iter().any(|line| line.contains(words)), "no '{words}' in {lines:?}");
}

/// Asserts that a scan's edges are these correlations.
#[track_caller]
pub fn assert_edges(cohort: &Cohort, scan: usize, expected: &Array2<f64>) {
    let actual: Vec<f64> = cohort.scans[scan].data.edges.iter().map(|&edge| edge.into()).collect();
    assert_near(&actual, &edges::from_matrix(expected.view()), 2e-6);
}

/// Asserts that a process ended with this status and wrote these words to its standard error.
#[track_caller]
pub fn assert_exit(output: &std::process::Output, status: i32, words: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{message}");
    assert!(message.contains(words), "no '{words}' in: {message}");
}

/// A temporary folder, which is removed when dropped.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// `people.csv`, and time series in `data/` in which patients' first four regions are coupled.
    pub fn study(people: usize) -> Self {
        let folder = Self::new();
        let mut table = "participant_id,group,site,age\n".to_owned();
        for person in 0..people {
            let id = format!("sub-{:02}", person + 1);
            let is_patient = person % 2 == 1;
            let coupling = Array1::from_shape_fn(12, |region| f64::from(is_patient && region < 4));
            let common_signal = noise(60, 1, 999 + person as u64);
            let series = noise(60, 12, person as u64) + common_signal * coupling;
            folder.write(&format!("data/{id}.txt"), text(series.view(), " "));

            let group = if is_patient { "ASD" } else { "HC" };
            let site = ["A", "B"][person / 2 % 2];
            let age = 20 + person * 7 % 31;
            table += &format!("{id},{group},{site},{age}\n");
        }
        folder.write("people.csv", table);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    /// Writes a MAT file.
    pub fn mat(&self, name: &str, variables: Vec<(&str, Node)>) -> PathBuf {
        let mut bytes = Vec::new();
        bnkit::io::mat::write_tree(&mut bytes, &map(variables)).unwrap();
        self.write(name, bytes)
    }

    pub fn load(&self, name: &str, options: Value) -> Result<Cohort> {
        api::load(&[self.path(name)], &options, None)
    }

    /// The command line, run in this folder; arguments are split at spaces.
    pub fn command(&self, arguments: &str) -> assert_cmd::Command {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_bnkit"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    /// Runs the command line, which must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) {
        self.command(arguments).assert().success();
    }

    /// A line for bash in this folder, in which `$BNKIT` is the command line.
    #[cfg(unix)]
    pub fn shell(&self, line: &str) -> std::process::Command {
        let mut command = std::process::Command::new("bash");
        command
            .args(["-c", line])
            .current_dir(self.0.path())
            .env("BNKIT", env!("CARGO_BIN_EXE_bnkit"))
            .stdout(std::process::Stdio::null())
            .stderr(std::process::Stdio::piped());
        command
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn result(&self, name: &str) -> Node {
        api::read_result(&self.path(name)).unwrap()
    }
}

pub fn lacks_gpu() -> bool {
    skips_without("a GPU adapter", Device::choose(DeviceChoice::Gpu, true).is_ok())
}

/// The arguments that name the files of [`Folder::study`].
pub const STUDY: &str = "data --participants people.csv";

pub fn map(entries: Vec<(&str, Node)>) -> Node {
    Node::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

pub fn ids(cohort: &Cohort) -> Vec<&str> {
    cohort.scans.iter().map(|scan| scan.id.as_str()).collect()
}

/// A result as it comes back from a file.
pub fn through_json(result: &Node) -> Node {
    api::result_from_json(&result.to_json()).unwrap()
}

pub fn array<T: Copy + Into<f64>, D: Dimension>(values: Array<T, D>) -> Node {
    Node::Array { values: values.as_standard_layout().mapv(Into::into).into_dyn(), index: false }
}
