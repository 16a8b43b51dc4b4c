//! A comparison of groups, in words.

use crate::base::list;
use crate::report::words::Participants;
use crate::results::{Comparison, TestFamily};

pub fn summary(result: &Comparison) -> Vec<String> {
    let people = Participants::of(&result.header);
    let mut lines = vec![
        format!(
            "Compared {} by {}, adjusted for: {}.",
            people.description(),
            people.label(),
            list(&result.adjusted_for)
        ),
        how_many_differ(&result.edges.family, "edges"),
    ];
    if let Some(networks) = &result.networks {
        lines.push(how_many_differ(&networks.family, "pairs of networks"));
    }
    lines
}

fn how_many_differ(family: &TestFamily, what: &str) -> String {
    let stricter = match family.significant_fwe {
        Some(count) => format!(", and {count} at a family-wise error of 5%"),
        None => String::new(),
    };
    format!(
        "Of {} {what}, {} differ at a false discovery rate of 5%{stricter}.",
        family.tests, family.significant_fdr
    )
}
