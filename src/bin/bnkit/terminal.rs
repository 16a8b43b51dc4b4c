//! What the command line prints.

use std::io::Write;

use bnkit::base::{Node, Observer};
use indicatif::{ProgressBar, ProgressStyle};

/// Warnings beyond this many are only in the result.
const WARNINGS_SHOWN: usize = 8;

/// Users' text must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// A closed pipe, as after `| head`, is no fault of ours.
pub fn say(text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", printable(text));
}

pub fn show(result: &Node, all_warnings: bool) {
    result.texts("summary").into_iter().for_each(say);
    let warnings = result.texts("warnings");
    let shown = if all_warnings { warnings.len() } else { warnings.len().min(WARNINGS_SHOWN) };
    warnings[..shown].iter().for_each(|warning| say(&format!("Warning: {warning}")));
    if shown < warnings.len() {
        say(&format!("{} more warnings are in the result.", warnings.len() - shown));
    }
}

/// Runs `work` under a progress bar, if standard error is a terminal.
pub fn with_progress<T>(work: impl FnOnce(Option<Observer>) -> T) -> T {
    let bar = ProgressBar::new(1000).with_style(
        ProgressStyle::with_template("{msg:13} {wide_bar} {percent:>3}% {elapsed}")
            .expect("a valid template"),
    );
    if bar.is_hidden() {
        return work(None);
    }
    let outcome = work(Some(&mut |stage, fraction| {
        bar.set_message(stage.to_owned());
        bar.set_position((1000.0 * fraction) as u64);
        true
    }));
    bar.finish_and_clear();
    outcome
}
