//! The sentences on how features were made.

use super::text::Text;
use crate::base::list;
use crate::cohort::Scale;
use crate::features::{Estimator, Harmonise, Measure, MeasureOptions, TangentMean};

const COMBAT: &str = "Johnson WE, Li C, Rabinovic A (2007). Adjusting batch effects in microarray \
    expression data using empirical Bayes methods. Biostatistics 8, 118-127.";
const TANGENT: &str = "Varoquaux G et al. (2010). Detection of brain functional-connectivity \
    difference in post-stroke patients using group-level covariance modeling. MICCAI.";

impl Text<'_> {
    pub fn measures(&mut self, options: &MeasureOptions) {
        let scale = self.header.data.scale;
        let described: Vec<String> =
            options.connectivity.iter().map(|&measure| describe(measure, options, scale)).collect();
        self.say(format!("The features were {}.", described.join(" and ")));
        if options.connectivity.contains(&Measure::Tangent) {
            self.cite(TANGENT);
        }
    }

    /// What was removed from the features: the effects of sites, and of covariates.
    pub fn adjustments(&mut self, harmonise: Harmonise) {
        let header = self.header;
        if harmonise.is_on() && header.subjects.sites.is_some() {
            self.say(
                "ComBat removed the effect of each site with three or more training scans, \
                 without using labels.",
            );
            self.cite(COMBAT);
        }
        if !header.data.covariates.is_empty() {
            self.say(format!("We regressed out: {}.", list(&header.data.covariates)));
        }
    }
}

fn describe(measure: Measure, options: &MeasureOptions, scale: Scale) -> String {
    let shrunk = if options.estimator == Estimator::LedoitWolf && scale == Scale::TimeSeries {
        "with Ledoit-Wolf shrinkage".into()
    } else {
        format!("shrunk toward the identity by {}", options.shrinkage)
    };
    match measure {
        Measure::Pearson if scale == Scale::Raw => "the connectivity values as given".into(),
        Measure::Pearson => "Pearson correlations".into(),
        Measure::Fisher => "Fisher-transformed correlations".into(),
        Measure::LedoitWolf => "shrunk correlations".into(),
        Measure::Partial => format!("partial correlations, {shrunk}"),
        Measure::Tangent => {
            let mean = match options.tangent_mean {
                TangentMean::Arithmetic => "arithmetic",
                TangentMean::Geometric => "geometric",
            };
            format!("correlation matrices, {shrunk}, in the tangent space at their {mean} mean")
        }
        Measure::Regional => "each region's lag-1 autocorrelation and relative amplitude".into(),
    }
}
