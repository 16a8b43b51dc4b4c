//! A cohort as a result tree: the part that opens every result, and what `inspect` adds.

use ndarray::Array2;

use super::{Cohort, Network, Outcome};
use crate::base::{Node, tree};

/// The version of the result tree's layout.
pub const RESULT_FORMAT: usize = 1;

pub fn describe_networks(networks: &[Network]) -> Node {
    Node::list(networks.iter().map(|network| {
        tree! { "name": &network.name, "region_index": Node::counts(network.regions.iter().copied()) }
    }))
}

impl Cohort {
    /// Who and what was used, in the order of every other array.
    pub fn header(&self, kind: &str, outcome: Option<&Outcome>) -> Node {
        let (record, atlas) = (&self.record, &self.atlas);
        let classes = outcome.filter(|outcome| !outcome.classes.is_empty());
        let labels = match (outcome, classes) {
            (_, Some(o)) => Node::list(o.values.iter().map(|&class| &o.classes[class as usize])),
            (Some(continuous), None) => continuous.values.clone().into(),
            (None, _) => self.roles.label.map(|label| Node::list(self.column(label).cells)).into(),
        };
        let (site_names, sites) = self.sites();
        let networks = self.networks().ok().flatten();
        tree! {
            "kind": kind,
            "format": RESULT_FORMAT,
            "version": env!("CARGO_PKG_VERSION"),
            "simulated": record.simulated,
            "subjects": tree! {
                "ids": Node::list(self.scans.iter().map(|scan| &scan.id)),
                "labels": labels,
                "class_index": classes.map(|outcome| outcome.values.clone()),
                "sites": self.roles.site.map(|_| Node::list(sites.iter().map(|&site| &site_names[site]))),
            },
            "label": self.roles.label.map(|label| &self.columns[label]),
            "classes": classes.map(|outcome| Node::list(&outcome.classes)),
            "positive": classes.and_then(|outcome| outcome.classes.last()),
            "regions": tree! {
                "names": Node::list(&atlas.names),
                "atlas": (!atlas.name.is_empty()).then_some(&atlas.name),
                "centres": (!atlas.centres.is_empty()).then(|| Array2::from(atlas.centres.clone())),
                "networks": networks.map(|networks| describe_networks(&networks)),
            },
            "excluded": Node::of(&record.excluded),
            "warnings": Node::list(&record.warnings),
            "data": tree! {
                "layouts": Node::list(&record.layouts),
                "scale": Node::of(&record.scale),
                "assumptions": Node::list(&record.assumptions),
                "covariates": Node::list(self.roles.covariates.iter().map(|&column| &self.columns[column])),
                "flow": Node::of(&record.flow),
                "rows_without_data": Node::list(&record.rows_without_data),
                "data_without_rows": Node::list(&record.data_without_rows),
                "options": Node::of(&*self.options),
            },
        }
    }

    /// What was read and what looks wrong. Faults in the labels are warnings here, not errors.
    pub fn info(&self) -> Node {
        let mut shown = self.labelled().unwrap_or_else(|_| self.clone());
        let outcome = self.roles.label.and_then(|_| {
            self.labelled()
                .and_then(|cohort| cohort.outcome())
                .map_err(|fault| shown.warn(fault.message))
                .ok()
        });
        let counts = |column: usize| {
            let (names, codes) = shown.column(column).groups();
            let count = |group| codes.iter().filter(|&&code| code == group).count();
            Node::list(
                names
                    .iter()
                    .enumerate()
                    .map(|(group, name)| tree! { "name": name, "count": count(group) }),
            )
        };
        let missing = shown.scans.iter().filter_map(|scan| {
            let regions = scan.data.missing_regions();
            let names = Node::list(regions.iter().map(|&region| &self.atlas.names[region]));
            (!regions.is_empty()).then(|| tree! { "id": &scan.id, "regions": names })
        });
        let lengths = shown.scans.iter().filter_map(|scan| Some(scan.data.signal.as_ref()?.length));
        let continuous = outcome.as_ref().is_some_and(|outcome| outcome.classes.is_empty());
        shown.header("cohort", outcome.as_ref()).and(tree! {
            "class_counts": self.roles.label.filter(|_| !continuous).map(counts),
            "site_counts": self.roles.site.map(counts),
            "columns": Node::list(self.columns.iter()),
            "groupings": Node::list(self.atlas.groupings.iter().map(|(name, _)| name)),
            "time_points": shown.has_signals().then(|| Node::counts(lengths)),
            "missing_regions": Node::list(missing),
        })
    }
}
