use std::path::{Path, PathBuf};

use bnkit::api;
use bnkit::base::{Key, Node, Result};
use bnkit::cohort::Cohort;
use bnkit::io::Arrays;
use ndarray::{Array2, ArrayView2};
use serde_json::{Value, json};

pub const MODELS: [&str; 4] = ["linear", "kdbrain", "afmdd", "stack"];

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// What a test needs from outside the project; without it the test is skipped, except in CI.
pub fn needed<T>(what: &str, found: Option<T>) -> Option<T> {
    assert!(found.is_some() || std::env::var_os("CI").is_none(), "{what} is missing");
    found.or_else(|| skip(what))
}

fn skip<T>(what: &str) -> Option<T> {
    // Past the harness's capture, which would hide it.
    let note = format!("skipped: {what} is missing\n");
    std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
    None
}

/// Third-party data, which no machine is required to have.
pub fn shared(path: &str) -> Option<PathBuf> {
    let found = Some(project("../shared").join(path)).filter(|path| path.exists());
    found.or_else(|| skip("../shared"))
}

/// The union of two objects of options.
pub fn and(mut options: Value, more: Value) -> Value {
    options.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    options
}

/// Options that make a model quick, without turning any of its steps off.
pub fn small(model: &str) -> Value {
    and(
        json!({"model": model}),
        match model {
            "kdbrain" => {
                json!({"ensemble": 2, "epochs": 4, "width": 8, "hidden": 4, "channels": 4})
            }
            "afmdd" => json!({"ensemble": 2, "epochs": 4, "width": 8, "size": 4, "min_links": 4}),
            "stack" => {
                json!({"members": "linear,linear:pearson,kdbrain", "member_options": {"kdbrain": {"ensemble": 2, "epochs": 2, "width": 8}}})
            }
            _ => json!({}),
        },
    )
}

pub fn simulate(options: Value) -> Cohort {
    api::simulate(&and(json!({"people": 60, "region_count": 18, "time_points": 80}), options), None)
        .unwrap()
}

pub fn evaluate(cohort: &Cohort, options: Value) -> Node {
    api::evaluate(cohort, &options, None).unwrap()
}

pub fn noise(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    Array2::from_shape_simple_fn((rows, columns), Key(seed).normals())
}

/// A cohort from people x edges of roughly unit variance.
pub fn from_edges(values: &Array2<f64>, options: Value) -> Cohort {
    api::from_memory(
        Arrays::Double(values.mapv(|value| (0.15 * value).tanh()).view().into_dyn()),
        &options,
        None,
    )
    .unwrap()
}

pub fn from_series(series: &[Array2<f64>], options: Value) -> Result<Cohort> {
    api::from_memory(
        Arrays::Series(series.len(), &|person| Ok(series[person].clone())),
        &options,
        None,
    )
}

pub fn alternating(people: usize) -> Vec<usize> {
    (0..people).map(|person| person % 2).collect()
}

pub fn correlations(series: &Array2<f64>) -> Array2<f64> {
    let column = |at: usize| series.column(at).to_vec();
    Array2::from_shape_fn((series.ncols(), series.ncols()), |(a, b)| {
        if a == b { 1.0 } else { bnkit::stats::correlation(&column(a.min(b)), &column(a.max(b))) }
    })
}

pub fn text(values: ArrayView2<f64>, separator: &str) -> String {
    values
        .rows()
        .into_iter()
        .map(|row| row.iter().map(f64::to_string).collect::<Vec<_>>().join(separator) + "\n")
        .collect()
}

pub fn assert_near<'a>(
    found: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
    tolerance: f64,
) {
    let (found, expected): (Vec<_>, Vec<_>) =
        (found.into_iter().collect(), expected.into_iter().collect());
    assert!(
        found.len() == expected.len() && !found.is_empty(),
        "{} values, expected {}",
        found.len(),
        expected.len()
    );
    found.iter().zip(&expected).enumerate().for_each(|(at, (a, b))| {
        assert!((*a - *b).abs() <= tolerance, "value {at} is {a}, expected {b}")
    });
}

#[track_caller]
pub fn assert_fault<T>(outcome: Result<T>, words: &[&str]) {
    let message = outcome.err().expect("a fault").message;
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn mat(&self, name: &str, variables: Vec<(&str, Node)>) -> PathBuf {
        let mut bytes = Vec::new();
        bnkit::io::mat::write_tree(&mut bytes, &map(variables)).unwrap();
        self.write(name, bytes)
    }

    pub fn load(&self, name: &str, options: Value) -> Result<Cohort> {
        api::load(&[self.path(name)], &options, None)
    }

    /// `people` time series in `data/`, in which patients' first regions are coupled, and `people.csv`.
    pub fn study(people: usize) -> Self {
        let (folder, mut table) = (Self::new(), "participant_id,group,site,age\n".to_owned());
        for person in 0..people {
            let series = noise(60, 12, person as u64)
                + noise(60, 1, 999 + person as u64)
                    * ndarray::Array1::from_shape_fn(12, |region| {
                        f64::from(region < 4) * (person % 2) as f64
                    });
            folder.write(&format!("data/sub-{:02}.txt", person + 1), text(series.view(), " "));
            table += &format!(
                "sub-{:02},{},{},{}\n",
                person + 1,
                ["HC", "ASD"][person % 2],
                ["A", "B"][person / 2 % 2],
                20 + person * 7 % 31
            );
        }
        folder.write("people.csv", table);
        folder
    }

    /// The command line, run in this folder; arguments are split at spaces.
    pub fn command(&self, arguments: &str) -> assert_cmd::Command {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_bnkit"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn result(&self, name: &str) -> Node {
        api::read_result(&self.path(name)).unwrap()
    }
}

pub fn map(entries: Vec<(&str, Node)>) -> Node {
    Node::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

pub fn ids(cohort: &Cohort) -> Vec<&str> {
    cohort.scans.iter().map(|scan| scan.id.as_str()).collect()
}

/// Asserts that a scan's edges are these correlations.
#[track_caller]
pub fn assert_edges(cohort: &Cohort, scan: usize, expected: &Array2<f64>) {
    let found: Vec<f64> = cohort.scans[scan].data.edges.iter().map(|&edge| edge.into()).collect();
    assert_near(&found, &bnkit::cohort::edges::from_matrix(expected.view()), 2e-6);
}
