//! The Methods of adjusted tests, and of biclusters.

use super::text::Text;
use crate::base::{Result, list};
use crate::models::bicluster::{self, BrainBicOptions};
use crate::results::{Biclustering, Controls, DesignSummary};
use crate::study::bicluster::{BiclusterOptions, LEAST_AGREEMENT};

pub const FALSE_DISCOVERY_RATE: &str = "Benjamini Y, Hochberg Y (1995). Controlling the false \
    discovery rate. Journal of the Royal Statistical Society B 57, 289-300.";

const SANDWICH: &str = "Bell RM, McCaffrey DF (2002). Bias reduction in standard errors for \
    linear regression with multi-stage samples. Survey Methodology 28, 169-181.";
const DIP: &str = "Hartigan JA, Hartigan PM (1985). The dip test of unimodality. Annals of \
    Statistics 13, 70-84.";

impl Text<'_> {
    fn refits(&mut self, Biclustering { replication, controls, .. }: &Biclustering) {
        if let Some(halves) = replication {
            self.say(format!(
                "Biclusters were fitted apart, with no labels, in two samples of {} and {} scans \
                 that differ in {}.",
                halves.discovery.count, halves.replication.count, halves.column
            ));
        }
        if let Some(Controls { sample, .. }) = controls {
            let whom = list(&sample.levels);
            self.say(format!("Biclusters were also fitted in {} scans of {whom}.", sample.count));
        }
        if replication.is_some() || controls.is_some() {
            self.say(format!(
                "A bicluster counted as found in another fit if people's strengths in it had an \
                 adjusted multiple correlation of at least {LEAST_AGREEMENT} with that fit's, and \
                 either its pattern over edges had too, or its edges overlapped one of that fit's \
                 more than the best pair's did with shuffled regions."
            ));
        }
    }

    /// How the tests of a design were done. Results of 0.1.0 have none, and used other tests.
    pub fn robust_tests(&mut self, design: &DesignSummary) {
        let are_related = design.families < design.tested.positions().len();
        let clustered = if are_related { ", clustered by person or family" } else { "" };
        self.say(format!(
            "Nuisances that are numbers entered as splines, and standard errors were robust to \
             unequal variances{clustered}."
        ));
        self.cite(SANDWICH);
        if !design.inseparable.is_empty() {
            let columns = list(&design.inseparable);
            self.say(format!("What was tested could not be told apart from: {columns}."));
        }
    }
}

pub fn of_biclusters(result: &Biclustering) -> Result<Text<'_>> {
    let model: BrainBicOptions = result.options.read()?;
    let analysis = &result.analysis;
    let mut text = Text::new(&result.header, &result.options);
    text.measures(&model.features.measures);
    text.adjustments(model.features.harmonise);
    let mut nuisances = analysis.removed.clone().unwrap_or_default();
    nuisances.retain(|column| !result.header.data.covariates.contains(column));
    if !nuisances.is_empty() {
        text.say(format!("These nuisances were removed from each edge: {}.", list(nuisances)));
    }
    text.sentences.extend(model.describe(analysis.biclusters.count));
    text.cite(bicluster::CITATION);
    if result.judged_stability().is_some() {
        let BiclusterOptions { runs, nulls, .. } = result.options.read()?;
        text.say(format!(
            "Stability is the mean Jaccard index with {} fits on 70% of the people, judged \
             against {nulls} cohorts with shuffled edges.",
            runs.saturating_sub(1)
        ));
    }
    let tested_subtypes = result.subtypes.as_ref().is_some_and(|found| found.distinct.is_some());
    if tested_subtypes && analysis.design.is_some() {
        text.say("Distinct subtypes were tested by the dip of each rotated component.");
        text.cite(DIP);
    } else if tested_subtypes {
        text.say(
            "Distinct subtypes were tested by a two-component mixture on each rotated component, \
             against Gaussian data.",
        );
    }
    if result.subtypes.as_ref().is_some_and(|found| found.trait_tests.is_some()) {
        text.say(
            "Subtypes were compared in numbers by an ANOVA-type F, and in categories by chi \
             squared, with the false discovery rate controlled.",
        );
    }
    text.refits(result);
    if analysis.groups.is_some() || analysis.associations.is_some() {
        let scans = if analysis.design.is_some() { "" } else { " on one scan of each family" };
        text.say(format!(
            "Tests used least squares{scans}, adjusted for: {}. Groups were compared only on \
             people whose labels the fit had not seen, and the false discovery rate was \
             controlled.",
            list(analysis.adjusted_for.iter().flatten())
        ));
        text.cite(FALSE_DISCOVERY_RATE);
        if let Some(design) = &analysis.design {
            text.robust_tests(design);
        }
    }
    Ok(text)
}
