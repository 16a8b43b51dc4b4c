//! The Methods of results that test groups: a comparison, and biclusters.

use super::text::Text;
use crate::base::{Result, list};
use crate::models::bicluster::{self, BrainBicOptions};
use crate::results::{Biclustering, Comparison};
use crate::study::bicluster::BiclusterOptions;
use crate::study::compare::CompareOptions;

const FALSE_DISCOVERY_RATE: &str = "Benjamini Y, Hochberg Y (1995). Controlling the false \
    discovery rate. Journal of the Royal Statistical Society B 57, 289-300.";

pub fn of_comparison(result: &Comparison) -> Result<Text<'_>> {
    let options: CompareOptions = result.options.read()?;
    let mut text = Text::new(&result.header, &result.options);
    text.measures(&options.measures);
    text.say(format!(
        "Each edge and each pair of networks' mean was regressed on {} by least squares, adjusted \
         for: {}.",
        result.header.label.as_deref().unwrap_or_default(),
        list(&result.adjusted_for)
    ));
    text.say(format!(
        "We controlled the false discovery rate, and the family-wise error by the largest \
         statistic in {} permutations within sites.",
        options.permutations
    ));
    text.cite(FALSE_DISCOVERY_RATE);
    Ok(text)
}

pub fn of_biclusters(result: &Biclustering) -> Result<Text<'_>> {
    let model: BrainBicOptions = result.options.read()?;
    let analysis = &result.analysis;
    let mut text = Text::new(&result.header, &result.options);
    text.measures(&model.features.measures);
    text.adjustments(model.features.harmonise);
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
    if result.subtypes.as_ref().is_some_and(|subtypes| subtypes.distinct.is_some()) {
        text.say(
            "Distinct subtypes were tested by a two-component mixture on each rotated component, \
             against Gaussian data.",
        );
    }
    if analysis.groups.is_some() || analysis.associations.is_some() {
        text.say(format!(
            "Tests used least squares on one scan of each person or family, adjusted for: {}. \
             Groups were compared only on people whose labels the fit had not seen, and the false \
             discovery rate was controlled.",
            list(analysis.adjusted_for.iter().flatten())
        ));
        text.cite(FALSE_DISCOVERY_RATE);
    }
    Ok(text)
}
