//! What the command line prints.

use std::io::Write;

use bnkit::api;
use bnkit::base::{Node, Observer, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Deserialize;

/// Warnings beyond this many are only in the result.
const WARNINGS_SHOWN: usize = 8;
const PROGRESS_STEPS: u64 = 1000;

/// The parts of a result that are shown. Not every kind has both.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Shown {
    summary: Vec<String>,
    warnings: Vec<String>,
}

/// Users' text must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}

/// A closed pipe, as after `| head`, is no fault of ours.
pub fn say(text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", printable(text));
}

/// Prints a result's summary and its first warnings.
pub fn show(result: &Node) -> Result<()> {
    let Shown { summary, warnings } = api::typed(result)?;
    summary.iter().for_each(|sentence| say(sentence));
    warnings.iter().take(WARNINGS_SHOWN).for_each(|warning| warn(warning));
    if warnings.len() > WARNINGS_SHOWN {
        say(&format!("{} more warnings are in the result.", warnings.len() - WARNINGS_SHOWN));
    }
    Ok(())
}

/// Prints all that may need action, and then the summary.
pub fn show_warnings_first(result: &Node) -> Result<()> {
    let Shown { summary, warnings } = api::typed(result)?;
    warnings.iter().for_each(|warning| warn(warning));
    summary.iter().for_each(|sentence| say(sentence));
    Ok(())
}

fn warn(warning: &str) {
    say(&format!("Warning: {warning}"));
}

/// Runs `work` under a progress bar, if standard error is a terminal.
pub fn with_progress<T>(work: impl FnOnce(Option<Observer>) -> T) -> T {
    let style = ProgressStyle::with_template("{msg:13} {wide_bar} {percent:>3}% {elapsed}");
    let bar = ProgressBar::new(PROGRESS_STEPS).with_style(style.expect("a valid template"));
    if bar.is_hidden() {
        return work(None);
    }
    let outcome = work(Some(&mut |stage, fraction| {
        bar.set_message(stage.to_owned());
        bar.set_position((PROGRESS_STEPS as f64 * fraction) as u64);
        true
    }));
    bar.finish_and_clear();
    outcome
}
