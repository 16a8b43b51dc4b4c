//! The one error type.

use std::fmt::{self, Display};
use std::path::Path;

/// The kind of fault, which decides the C status and the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Data,
    Usage,
    File,
    Cancelled,
    Memory,
    Device,
    Internal,
}

/// A fault, with a message that names its cause and remedy.
#[derive(Clone, Debug)]
pub struct Error {
    pub kind: Kind,
    pub message: String,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// For `map_err` on a file operation; `action` is a verb such as "read".
    pub fn file<'a>(action: &'a str, path: &'a Path) -> impl Fn(std::io::Error) -> Self + 'a {
        move |cause| {
            let remedy = "Check the path, its permissions and the free space.";
            Self::new(Kind::File, format!("Cannot {action} {}: {cause}. {remedy}", path.display()))
        }
    }

    /// Puts where the fault was met, such as in which file, before the message. A failed file
    /// operation, which names its path already, and a cancellation stay as they are.
    pub fn at(self, place: impl Display) -> Self {
        match self.kind {
            Kind::File | Kind::Cancelled => self,
            kind => Self::new(kind, format!("{place}: {}", self.message)),
        }
    }

    /// A name that stays the same between releases.
    pub fn identifier(&self) -> &'static str {
        match self.kind {
            Kind::Data => "bnkit:data",
            Kind::Usage => "bnkit:usage",
            Kind::File => "bnkit:file",
            Kind::Cancelled => "bnkit:cancelled",
            Kind::Memory => "bnkit:memory",
            Kind::Device => "bnkit:device",
            Kind::Internal => "bnkit:internal",
        }
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// An error in the data, with a message as for `format!`.
macro_rules! bad_data {
    ($($text:tt)*) => { $crate::base::Error::new($crate::base::Kind::Data, format!($($text)*)) };
}
/// An error in the options or the call, with a message as for `format!`.
macro_rules! bad_usage {
    ($($text:tt)*) => { $crate::base::Error::new($crate::base::Kind::Usage, format!($($text)*)) };
}
pub(crate) use {bad_data, bad_usage};

/// Joins items for a message, cutting a long list short.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 12;
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 if shown.is_empty() => "none".into(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A question about the known name that is most like a mistyped one; empty if none is close.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    /// Longer than any name; it bounds the cost of comparing.
    const MOST_CHARACTERS: usize = 100;
    /// Jaro-Winkler similarity, from 0 to 1. A choice: lower would suggest unrelated names.
    const LEAST_LIKENESS: f64 = 0.75;
    let typed = typed.chars().take(MOST_CHARACTERS).collect::<String>().to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&typed, &name.to_lowercase());
    let close = known.into_iter().filter(|name| likeness(name) >= LEAST_LIKENESS);
    let nearest = close.max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    nearest.map_or(String::new(), |name| format!(" Did you mean '{name}'?"))
}
