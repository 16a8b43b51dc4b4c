//! A methods paragraph made from the options that were really used, and what to cite.

use super::brain::Brain;
use super::page::Page;
use super::summary::model_title;
use crate::base::{Node, list};
use crate::models::{Model, bicluster};

const COMBAT: &str = "Johnson WE, Li C, Rabinovic A (2007). Adjusting batch effects in microarray expression data using empirical Bayes methods. Biostatistics 8, 118-127.";
const TANGENT: &str = "Varoquaux G et al. (2010). Detection of brain functional-connectivity difference in post-stroke patients using group-level covariance modeling. MICCAI.";
const INTERVALS: &str = "Nadeau C, Bengio Y (2003). Inference for the generalization error. Machine Learning 52, 239-281.";
const PATTERNS: &str = "Haufe S et al. (2014). On the interpretation of weight vectors of linear models in multivariate neuroimaging. NeuroImage 87, 96-110.";
const GRADIENTS: &str =
    "Sundararajan M, Taly A, Yan Q (2017). Axiomatic attribution for deep networks. ICML.";
const FDR: &str = "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate. Journal of the Royal Statistical Society B 57, 289-300.";

#[derive(Default)]
struct Text {
    sentences: Vec<String>,
    citations: Vec<String>,
}

impl Text {
    fn say(&mut self, sentence: impl Into<String>) {
        self.sentences.push(sentence.into());
    }

    fn cite(&mut self, citation: &str) {
        self.citations.push(citation.into());
    }
}

pub fn section(page: &mut Page, result: &Node, brain: &Brain) {
    let (mut text, options) = (Text::default(), result.find("options").unwrap_or(result));
    let atlas = if result.has("regions.atlas") {
        format!(" of the atlas {}", result.text("regions.atlas"))
    } else {
        String::new()
    };
    text.say(format!(
        "We analysed {} scans with {} regions{atlas}, using bnkit {}.",
        result.items("subjects.ids").len(),
        brain.names.len(),
        result.text("version")
    ));
    features(&mut text, result, options);
    match result.text("kind") {
        "comparison" => {
            text.say(format!("Each edge and each pair of networks' mean was regressed on {} by least squares, adjusted for: {}.", result.text("label"), list(result.texts("adjusted_for"))));
            text.say(format!("We controlled the false discovery rate, and the family-wise error by the largest statistic in {} permutations within sites.", options.number("permutations")));
            text.cite(FDR);
        }
        "biclusters" | "assignment" => biclusters(&mut text, result, options),
        "evaluation" | "prediction" => prediction(&mut text, result, options),
        _ => {}
    }
    page.heading("Methods");
    page.paragraph(text.sentences.join(" "));
    if let Node::Map(entries) = options {
        let shown = |value: &Node| {
            Some(value.to_json().replace('"', ""))
                .filter(|json| json.len() < 200)
                .unwrap_or_else(|| "see result.json".into())
        };
        page.paragraph(format!(
            "Options: {}.",
            entries
                .iter()
                .map(|(key, value)| format!("{key} = {}", shown(value)))
                .collect::<Vec<_>>()
                .join("; ")
        ));
    }
    page.items(text.citations, usize::MAX);
}

fn features(text: &mut Text, result: &Node, options: &Node) {
    let estimated =
        options.text("estimator") == "ledoit_wolf" && result.text("data.scale") == "time series";
    let shrunk = if estimated {
        "with Ledoit-Wolf shrinkage".into()
    } else {
        format!("shrunk toward the identity by {}", options.number("shrinkage"))
    };
    let kinds = options.texts("connectivity");
    let named = kinds.iter().map(|&kind| match kind {
        "pearson" if result.text("data.scale") == "raw" => {
            "the connectivity values as given".into()
        }
        "pearson" => "Pearson correlations".into(),
        "fisher" => "Fisher-transformed correlations".into(),
        "ledoit_wolf" => "shrunk correlations".into(),
        "partial" => format!("partial correlations, {shrunk}"),
        "tangent" => format!(
            "correlation matrices, {shrunk}, in the tangent space at their {} mean",
            options.text("tangent_mean")
        ),
        _ => "each region's lag-1 autocorrelation and relative amplitude".into(),
    });
    if !kinds.is_empty() {
        text.say(format!("The features were {}.", named.collect::<Vec<String>>().join(" and ")));
    }
    if kinds.contains(&"tangent") {
        text.cite(TANGENT);
    }
    if options.flag("harmonise") && result.has("subjects.sites") {
        text.say("ComBat removed the effect of each site with three or more training scans, without using labels.");
        text.cite(COMBAT);
    }
    if result.has("data.covariates.0") && result.text("kind") != "comparison" {
        text.say(format!("We regressed out: {}.", list(result.texts("data.covariates"))));
    }
}

fn prediction(text: &mut Text, result: &Node, options: &Node) {
    let (model, number) = (result.text("model"), |key| options.number(key));
    text.say(format!(
        "The model was {} with the {} preset.",
        model_title(result),
        options.text("preset")
    ));
    Model::named(model).iter().for_each(|model| text.cite(model.citation));
    if options.has("epochs") {
        let members = if options.flag("calibrate") && number("ensemble") == 1.0 {
            5.0
        } else {
            number("ensemble")
        };
        text.say(format!(
            "Each of {members} networks was trained for {} epochs ({}, rate {}, batches of {}).",
            number("epochs"),
            options.text("optimiser"),
            number("rate"),
            number("batch")
        ));
    }
    if options.has("solver") {
        let penalty = if number("penalty") > 0.0 {
            format!("of {}", number("penalty"))
        } else {
            "chosen by leaving one training person out".into()
        };
        text.say(format!(
            "It was {} regression, with a penalty {penalty}.",
            if result.has("classes") { options.text("solver") } else { "ridge" }
        ));
    }
    if options.has("members") {
        let used = Some(result.texts("folds.fits.0.members"))
            .filter(|used| !used.is_empty())
            .unwrap_or_else(|| options.texts("members"));
        text.say(format!(
            "Its members ({}) were weighted by their predictions inside the training data.",
            list(used)
        ));
    }
    if options.has("disorder") {
        text.say(format!("The priors were bnkit's model-written ones for '{}', which are not clinically validated.", options.text("disorder")));
    }
    if options.has("search") {
        text.say("The options listed under 'search' were chosen by three-fold cross-validation inside the training data.");
    }
    if result.has("folds") {
        let (count, repeats) = (result.number("folds.count"), result.number("folds.repeats"));
        text.say(match options.text("fold_by") {
            "" => format!("We ran {repeats} x {count}-fold cross-validation, stratified by class and site where these exist, with each person's scans and each family in one fold."),
            column => format!("We left out each of the {count} values of '{column}' in turn."),
        });
        text.say("Everything that is learned, preprocessing included, was learned inside the training fold. Intervals and paired tests use the corrected resampled t statistic.");
        text.cite(INTERVALS);
    } else if result.has("metrics") {
        text.say("The saved model was applied unchanged; intervals come from 1,000 bootstrap samples of people.");
    }
    if result.has("permutation") {
        text.say(format!("Labels were permuted {} times within fold and site, and the model refitted on the first repeat's folds.", number("permutations")));
    }
    if result.has("explanation") {
        let (how, citation) = if model == "linear" {
            ("the activation pattern", PATTERNS)
        } else {
            ("integrated gradients from the training mean", GRADIENTS)
        };
        let how = if model == "stack" {
            "the members' activation patterns and integrated gradients"
        } else {
            how
        };
        text.say(format!("Edges were ranked by their part in the separation of held-out people, according to {how}."));
        text.cite(citation);
    }
}

fn biclusters(text: &mut Text, result: &Node, options: &Node) {
    text.say(format!("BrainBiC was started from varimax-rotated principal components and trained for up to {} epochs, with {} biclusters.", options.number("epochs"), result.number("biclusters.count")));
    let fixed = options.has("subject_threshold") || options.has("edge_threshold");
    text.say(match (fixed, options.flag("refine")) {
        (true, _) => "Membership followed the thresholds listed below.",
        (false, true) => "Membership followed Otsu's threshold, and was then refined by alternating least squares.",
        (false, false) => "Membership followed Otsu's threshold.",
    });
    text.cite(bicluster::CITATION);
    if result.has("stability.null") {
        text.say(format!("Stability is the mean Jaccard index with {} fits on 70% of the people, judged against {} cohorts with shuffled edges.", options.number("runs") - 1.0, options.number("nulls")));
    }
    if result.has("subtypes.distinct") {
        text.say("Distinct subtypes were tested by a two-component mixture on each rotated component, against Gaussian data.");
    }
    if result.has("groups") || result.has("associations") {
        text.say(format!("Tests used least squares on one scan of each person or family, adjusted for: {}. Groups were compared only on people whose labels the fit had not seen, and the false discovery rate was controlled.", list(result.texts("adjusted_for"))));
        text.cite(FDR);
    }
}
