//! A run is a numbered list of fits, each of which leaves a piece of the result. The ledger decides
//! which are this shard's, saves them as they finish, and skips those that a killed run has saved.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::base::{Error, Node, Opt, Options, Result, Type, bad_data, bad_usage, list, tree};
use crate::cohort::Cohort;

pub const SHARDS: &[Opt] = &[
    Opt::new(
        "shard",
        Type::Text,
        "",
        "Do only part I of N, written I/N and counted from 1; merge puts the parts together",
    ),
    Opt::new(
        "checkpoint",
        Type::Text,
        "",
        "A file in which finished fits are saved, so that the same call resumes; the command line keeps one beside its output",
    ),
];

/// A short run thus never touches the disk.
const SAVE_EVERY: Duration = Duration::from_secs(1);
const MOST_SHARDS: usize = 100_000;

/// Reads `I/N`.
pub fn shard_of(text: &str) -> Result<(usize, usize)> {
    let parsed = text
        .split_once('/')
        .and_then(|(index, count)| Some((index.trim().parse().ok()?, count.trim().parse().ok()?)));
    let valid =
        |&(index, count): &(usize, usize)| (1..=count).contains(&index) && count <= MOST_SHARDS;
    parsed.filter(valid).ok_or_else(|| {
        bad_usage!("'shard' is '{text}'; write it as I/N with I from 1 to N, such as 2/8.")
    })
}

pub struct Ledger {
    shard: Option<(usize, usize)>,
    total: usize,
    own: Range<usize>,
    fingerprint: String,
    checkpoint: Option<PathBuf>,
    progress: Mutex<Progress>,
}

struct Progress {
    pieces: BTreeMap<usize, Node>,
    unsaved: Vec<usize>,
    saved_at: Instant,
}

impl Ledger {
    pub fn open(options: &Options, cohort: &Cohort, header: &Node, total: usize) -> Result<Self> {
        let (shard, checkpoint) = (
            options.text("shard").map(shard_of).transpose()?,
            options.text("checkpoint").map(PathBuf::from),
        );
        let own = shard
            .map_or(0..total, |(index, count)| total * (index - 1) / count..total * index / count);
        let settings = || {
            format!(
                "{} {:?} {:?}",
                header.text("kind"),
                header.find("options"),
                header.find("data.options")
            )
        };
        let fingerprint = if shard.is_some() || checkpoint.is_some() {
            cohort.fingerprint(&settings())
        } else {
            String::new()
        };
        let mut pieces = BTreeMap::new();
        if let Some(file) = checkpoint.as_ref().and_then(|path| std::fs::File::open(path).ok()) {
            // A line cut short by a kill does not parse, and its fit is done again.
            let lines = std::io::BufReader::new(file).lines().map_while(Result::ok);
            let saved = lines.filter_map(|line| {
                serde_json::from_str::<(usize, Node)>(line.strip_prefix(&fingerprint)?).ok()
            });
            pieces.extend(saved.filter(|(unit, _)| own.contains(unit)));
        }
        let progress =
            Mutex::new(Progress { pieces, unsaved: Vec::new(), saved_at: Instant::now() });
        Ok(Self { shard, total, own, fingerprint, checkpoint, progress })
    }

    fn lock(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Those of the units that are this shard's and not yet done.
    pub fn pending(&self, units: Range<usize>) -> Vec<usize> {
        let progress = self.lock();
        units
            .filter(|unit| self.own.contains(unit) && !progress.pieces.contains_key(unit))
            .collect()
    }

    pub fn is_shard(&self) -> bool {
        self.shard.is_some()
    }

    pub fn record(&self, finished: impl IntoIterator<Item = (usize, Node)>) -> Result<()> {
        let progress = &mut *self.lock();
        for (unit, piece) in finished {
            progress.pieces.insert(unit, piece);
            progress.unsaved.extend(self.checkpoint.as_ref().map(|_| unit));
        }
        let Some(path) =
            self.checkpoint.as_ref().filter(|_| progress.saved_at.elapsed() >= SAVE_EVERY)
        else {
            return Ok(());
        };
        let line = |unit: usize| {
            format!("\n{}[{unit},{}]", self.fingerprint, progress.pieces[&unit].to_json())
        };
        let lines: String = std::mem::take(&mut progress.unsaved).into_iter().map(line).collect();
        progress.saved_at = Instant::now();
        let file = std::fs::File::options().append(true).create(true).open(path);
        file.and_then(|mut file| file.write_all(lines.as_bytes()))
            .map_err(Error::file("write", path))
    }

    /// The whole result, or this shard's part of it.
    pub fn finish(
        self,
        header: Node,
        summarise: fn(Node, &[Node]) -> Result<Node>,
    ) -> Result<Node> {
        let pieces: Vec<Node> = std::mem::take(&mut self.lock().pieces).into_values().collect();
        let header = header.with("processors", Node::list([crate::engine::processor()]));
        let Some((index, count)) = self.shard else { return summarise(header, &pieces) };
        let shard = tree! { "number": index, "count": count, "fits": self.total, "fingerprint": self.fingerprint };
        // As text, the pieces pass unchanged through any host's own kinds of list.
        let contents =
            serde_json::to_string(&(&header, &pieces)).expect("a tree has only text keys");
        Ok(
            tree! { "kind": "shard", "format": crate::cohort::RESULT_FORMAT, "shard": shard, "contents": contents },
        )
    }
}

/// The header and all pieces, from a complete set of one run's shards.
pub fn gather(shards: &[&Node]) -> Result<(Node, Vec<Node>)> {
    let first =
        shards.first().ok_or_else(|| bad_usage!("There is nothing to merge. Name the shards."))?;
    let mut parts = BTreeMap::new();
    for (at, shard) in (1..).zip(shards) {
        if shard.text("kind") != "shard" {
            return Err(bad_data!(
                "Input {at} is a whole result, not a shard. Merge only the outputs of runs with 'shard'."
            ));
        }
        if ["shard.fingerprint", "shard.count"].iter().any(|key| shard.find(key) != first.find(key))
        {
            return Err(bad_data!(
                "Input {at} comes from other data, options or a different split than input 1. Merge the shards of one run."
            ));
        }
        let contents: (Node, Vec<Node>) =
            serde_json::from_str(shard.text("contents")).map_err(|_| damaged())?;
        if parts.insert(shard.number("shard.number") as usize, contents).is_some() {
            return Err(bad_data!(
                "Shard {} is given twice. Give each once.",
                shard.number("shard.number")
            ));
        }
    }
    let count = (first.number("shard.count") as usize).min(MOST_SHARDS);
    if (1..=count).any(|number| !parts.contains_key(&number)) {
        let missing = (1..=count)
            .filter(|number| !parts.contains_key(number))
            .map(|number| format!("{number}/{count}"));
        return Err(bad_data!("Shards are missing: {}. Run them, and merge again.", list(missing)));
    }
    let kinds = |key| {
        parts
            .values()
            .flat_map(|(header, _)| header.texts(key))
            .map(String::from)
            .collect::<BTreeSet<_>>()
    };
    let (processors, devices) = (kinds("processors"), kinds("devices"));
    let (mut headers, pieces): (Vec<Node>, Vec<Vec<Node>>) = parts.into_values().unzip();
    let (mut header, pieces) = (headers.swap_remove(0), pieces.concat());
    if processors.len() > 1 || devices.len() > 1 {
        let note = format!(
            "The shards ran on different kinds of processor ({}), so the last digits may differ from a single run's.",
            list(processors.iter().chain(&devices))
        );
        let warnings = Node::list(header.texts("warnings").into_iter().chain([note.as_str()]));
        header = header
            .with("warnings", warnings)
            .with("processors", Node::list(processors))
            .with("devices", Node::list(devices));
    }
    if pieces.len() as f64 == first.number("shard.fits") {
        Ok((header, pieces))
    } else {
        Err(damaged())
    }
}

pub fn damaged() -> Error {
    bad_data!("A shard or checkpoint is damaged. Delete it, and run that part again.")
}
