//! What was read, in words.

use crate::base::list;
use crate::report::words::Participants;
use crate::results::Inspection;

pub fn summary(Inspection { header, site_counts, .. }: &Inspection) -> Vec<String> {
    let people = Participants::of(header);
    let mut lines =
        vec![format!("Read {}, as {}.", people.description(), list(&header.data.layouts))];
    if let Some(sites) = site_counts {
        let sizes = sites.iter().map(|site| format!("{} ({})", site.name, site.count));
        lines.push(format!("Sites: {}.", list(sizes)));
    }
    if header.positive.is_some() {
        lines.push(format!("The positive class is {}.", people.positive_class()));
    }
    lines.extend(header.data.assumptions.iter().cloned());
    if !header.excluded.is_empty() {
        let reasons = header.excluded.iter().map(|scan| format!("{} ({})", scan.id, scan.reason));
        lines.push(format!("Left out: {}.", list(reasons)));
    }
    lines
}
