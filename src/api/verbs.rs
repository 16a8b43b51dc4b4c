//! The table of verbs, from which `describe` and the command line are built.

use serde_json::Value;

use super::calls;
use super::options::{self, EmbedOptions, ThreadOptions, WriteOptions, chosen_model, with_threads};
use crate::base::options::{Declarations, Options};
use crate::base::{Node, Observer, Result};
use crate::cohort::Cohort;
use crate::cohort::simulate::SimulateOptions;
use crate::features::FeatureOptions;
use crate::io::{LoadOptions, MemoryOptions};
use crate::study::Saved;
use crate::study::bicluster::AssignOptions;
use crate::study::compare::CompareOptions;
use crate::study::predict::{ExplainOptions, ForwardOptions, PredictOptions};

pub struct Verb {
    pub name: &'static str,
    options: fn() -> Declarations,
    /// Whether it also takes the options of the model that it is asked to use.
    pub takes_model: bool,
    /// None for a verb that only the library has.
    pub command: Option<Command>,
}

/// A verb on the command line.
pub struct Command {
    pub about: &'static str,
    pub action: Action,
    /// The same as the verb's, unless the command does the work of more than one.
    options: fn() -> Declarations,
}

/// What a command takes and gives, which decides its arguments.
#[derive(Clone, Copy)]
pub enum Action {
    /// From a cohort to a result's folder. A `splittable` one has shards and checkpoints.
    Study {
        call: StudyCall,
        splittable: bool,
    },
    /// From a saved model and a cohort to a result's folder.
    UseModel(ModelCall),
    Inspect,
    Connectivity,
    Fit,
    Match,
    Merge,
    Embed,
}

type StudyCall = fn(&Cohort, &Value, Option<Observer>) -> Result<(Node, Option<Saved>)>;
type ModelCall = fn(&Saved, &Cohort, &Value, Option<Observer>) -> Result<Node>;

/// Every command that reads data takes this verb's options too.
pub const LOAD: Verb = Verb::new("load", with_threads::<LoadOptions>);

pub const VERBS: &[Verb] = &[
    LOAD,
    Verb::new("cohort", with_threads::<MemoryOptions>),
    Verb::new("simulate", with_threads::<SimulateOptions>),
    Verb::new("inspect", Vec::new).with_command_taking(
        "Show what was read, and what looks wrong",
        Action::Inspect,
        ThreadOptions::declarations,
    ),
    Verb::new("connectivity", with_threads::<FeatureOptions>)
        .with_command("Write people x regions x regions", Action::Connectivity),
    Verb::new("evaluate", options::of_evaluate).taking_a_model().with_command(
        "Cross-validate a model beside a baseline, with a permutation test if asked",
        Action::Study {
            call: |cohort, given, observer| Ok((calls::evaluate(cohort, given, observer)?, None)),
            splittable: true,
        },
    ),
    Verb::new("fit", options::of_fit)
        .taking_a_model()
        .with_command("Fit a model on everyone, and save it", Action::Fit),
    // Given a model of biclusters, the command assigns people to them.
    Verb::new("predict", with_threads::<PredictOptions>).with_command_taking(
        "Use a saved model on other people, and score it if they have labels",
        Action::UseModel(calls::predict),
        with_threads::<AssignOptions>,
    ),
    Verb::new("explain", with_threads::<ExplainOptions>).with_command(
        "Rank a saved model's edges and regions on labelled people that it has not seen",
        Action::UseModel(calls::explain),
    ),
    Verb::new("forward", with_threads::<ForwardOptions>),
    Verb::new("bicluster", options::of_bicluster).with_command(
        "Find groups of people that share a pattern on some connections",
        Action::Study { call: calls::bicluster, splittable: true },
    ),
    Verb::new("associate", with_threads::<AssignOptions>),
    Verb::new("match", Vec::new).with_command("Pair the biclusters of two fits", Action::Match),
    Verb::new("compare", with_threads::<CompareOptions>).with_command(
        "Test groups, scores or interactions on edges, pairs of networks and components",
        Action::Study {
            call: |cohort, given, observer| Ok((calls::compare(cohort, given, observer)?, None)),
            splittable: false,
        },
    ),
    Verb::new("merge", Vec::new).with_command("Put the shards of one run together", Action::Merge),
    Verb::new("embed", with_threads::<EmbedOptions>)
        .with_command("Embed texts for KD-Brain's semantic prior", Action::Embed),
    Verb::new("write", WriteOptions::declarations),
];

impl Verb {
    const fn new(name: &'static str, options: fn() -> Declarations) -> Self {
        Self { name, options, takes_model: false, command: None }
    }

    const fn taking_a_model(self) -> Self {
        Self { takes_model: true, ..self }
    }

    const fn with_command(self, about: &'static str, action: Action) -> Self {
        let options = self.options;
        self.with_command_taking(about, action, options)
    }

    const fn with_command_taking(
        self,
        about: &'static str,
        action: Action,
        options: fn() -> Declarations,
    ) -> Self {
        Self { command: Some(Command { about, action, options }), ..self }
    }

    /// Its own options, without a model's.
    pub fn declarations(&self) -> Declarations {
        (self.options)()
    }

    /// The options of the model that these ones choose; none for a verb that takes no model.
    pub fn model_declarations(&self, given: &Value) -> Result<Declarations> {
        Ok(if self.takes_model { chosen_model(given)?.own_declarations() } else { Vec::new() })
    }
}

impl Command {
    /// Its own options, without a cohort's or a model's.
    pub fn declarations(&self) -> Declarations {
        (self.options)()
    }
}
