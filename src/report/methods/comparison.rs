//! The Methods of a comparison.

use super::statistics::FALSE_DISCOVERY_RATE;
use super::text::Text;
use crate::base::{Result, list};
use crate::results::{Comparison, QcFc, TermTest};
use crate::stats::components::{EXTENT_POWER, HEIGHT_POWER, LOWEST_THRESHOLD, STEP};
use crate::study::compare::CompareOptions;

const ANOVA_TYPE: &str = "Brunner E, Dette H, Munk A (1997). Box-type approximations in \
    nonparametric factorial designs. Journal of the American Statistical Association 92, \
    1494-1502.";
const NBS: &str = "Zalesky A, Fornito A, Bullmore ET (2010). Network-based statistic: identifying \
    differences in brain networks. NeuroImage 53, 1197-1207.";
const THRESHOLD_FREE: &str = "Baggio HC et al. (2018). Statistical inference in brain graphs \
    using threshold-free network-based statistics. Human Brain Mapping 39, 2289-2302.";
const QC_FC: &str = "Ciric R et al. (2017). Benchmarking of participant-level confound regression \
    strategies for the control of motion artifact in studies of functional connectivity. \
    NeuroImage 154, 174-187.";

pub fn of_comparison(result: &Comparison) -> Result<Text<'_>> {
    let options: CompareOptions = result.options.read()?;
    let mut text = Text::new(&result.header, &result.options);
    text.measures(&options.measures);
    for test in result.terms() {
        text.regression(test);
    }
    let mut null = "permutations within sites";
    if let Some(design) = &result.first.design {
        text.robust_tests(design);
        null = "sign flips of the reduced model's residuals, by person or family";
    }
    text.say(match options.permutations {
        0 => "We controlled the false discovery rate.".into(),
        count => format!(
            "We controlled the false discovery rate, and the family-wise error by the largest \
             statistic in {count} {null}."
        ),
    });
    text.cite(FALSE_DISCOVERY_RATE);
    if let Some(tests) = &result.tests {
        text.say(format!("Each correction was over all {} tested terms.", tests.len()));
    }
    if result.terms().iter().any(|test| test.pairwise.is_some()) {
        text.say("Pairs of groups were tested in the same model, with one correction over all.");
    }
    if result.first.significant_components.is_some() {
        text.components(&options, result.all_tests().any(|test| test.edges.f.is_some()));
    }
    if let Some(check) = &result.qc_fc {
        text.qc_fc(check);
    }
    Ok(text)
}

impl Text<'_> {
    fn regression(&mut self, test: &TermTest) {
        let label = self.header.label.as_deref().unwrap_or_default();
        self.say(format!(
            "Each edge{} was regressed on {} by least squares, adjusted for: {}.",
            if test.networks.is_some() { " and each pair of networks' mean" } else { "" },
            test.glm.as_ref().map_or(label, |glm| &glm.test),
            list(&test.adjusted_for)
        ));
        let Some(glm) = &test.glm else { return };
        if glm.formula != glm.test {
            self.say(format!(
                "In the formula {}, numbers were centred and factors coded to sum to zero ({}).",
                glm.formula,
                glm.coding.join("; ")
            ));
        }
        if glm.contrast.is_none() {
            self.say(format!(
                "Its {} degrees of freedom were tested together by an ANOVA-type F.",
                glm.test_freedom
            ));
            self.cite(ANOVA_TYPE);
        }
    }

    fn components(&mut self, options: &CompareOptions, has_an_f: bool) {
        let or_f = if has_an_f { ", or the F with the same p-value" } else { "" };
        self.say(format!(
            "For the network-based statistic, edges beyond |t| = {}{or_f} formed connected \
             components, those of each sign apart, whose numbers of edges were compared with the \
             largest in each flip.",
            options.threshold.0
        ));
        self.cite(NBS);
        if options.threshold_free {
            self.say(format!(
                "Its threshold-free form had E = {EXTENT_POWER} and H = {HEIGHT_POWER}, with \
                 thresholds from z = {LOWEST_THRESHOLD} in steps of {STEP}."
            ));
            self.cite(THRESHOLD_FREE);
        }
    }

    fn qc_fc(&mut self, check: &QcFc) {
        self.say(format!(
            "QC-FC was each edge's partial correlation with {}, adjusted for: {}.",
            check.column,
            list(&check.adjusted_for)
        ));
        if check.distance_dependence.is_some() {
            self.say("Its distance dependence was its rank correlation with the edges' lengths.");
        }
        self.cite(QC_FC);
    }
}
