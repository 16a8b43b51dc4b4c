//! `stack`: several models and feature sets, weighted by their predictions inside the training fold.

use ndarray::Array2;
use serde_json::Value;

use super::blend::Blend;
use super::{Explained, Fitted, Method, Model, Prepared, Split, Task};
use crate::base::{Node, Opt, Options, Result, Run, State, Type, bad_usage, tree};
use crate::features::People;

pub const MODEL: Model = Model {
    name: "stack",
    title: "a stack of models",
    citation: "Breiman L (1996). Stacked regressions. Machine Learning 24, 49-64.",
    options: &[OPTIONS],
    build,
};

const OPTIONS: &[Opt] = &[
    Opt::new("members", Type::List(&Type::Text), "linear:tangent,linear:pearson,linear:regional,kdbrain", "Each member as model or model:connectivity, with its preset's other defaults. regional is passed over where there are no time series").reference("linear,kdbrain,afmdd"),
    Opt::new("member_options", Type::Structure, "", "Options for members, by their entry in 'members', such as {\"kdbrain\": {\"epochs\": 8}}"),
    crate::features::options("", "")[4],
    super::neural::NETWORKS,
];

struct Stack {
    members: Vec<(String, Box<dyn Method>)>,
    /// Each member's options in full, so that a saved stack does not follow later defaults.
    resolved: Value,
    balanced: bool,
}

fn build(options: &Options) -> Result<Box<dyn Method>> {
    let (names, own) = (options.texts("members"), options.value("member_options"));
    let fits = |given: &serde_json::Map<String, Value>| {
        given.iter().all(|(name, value)| names.contains(&name.as_str()) && value.is_object())
    };
    if !(1..=20).contains(&names.len()) || !own.is_null() && !own.as_object().is_some_and(fits) {
        return Err(bad_usage!(
            "'members' must name 1 to 20 models, and 'member_options' give an object for some of those names."
        ));
    }
    let (mut members, mut resolved) = (Vec::new(), serde_json::Map::new());
    for name in names {
        let (model, connectivity) =
            name.split_once(':').map_or((name, None), |(model, kind)| (model, Some(kind)));
        let model = Model::named(model)?;
        if model.name == MODEL.name {
            return Err(bad_usage!("A stack cannot be a member of a stack."));
        }
        let mut given = options.only(&model.groups());
        (given["model"], given["connectivity"]) = (model.name.into(), connectivity.into());
        own[name]
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| given[key] = value.clone());
        given["calibrate"] = true.into();
        let parsed = Options::parse(&model.groups(), &given)
            .map_err(|error| error.at(name))?
            .with("search", Value::Null);
        members.push((name.into(), model.method(&parsed)?));
        resolved.insert(name.into(), parsed.only(&model.groups()));
    }
    Ok(Box::new(Stack {
        members,
        resolved: resolved.into(),
        balanced: options.is("class_weight", "balanced"),
    }))
}

/// A fitted stack's members with their states, and its blend.
type Restored = (Vec<(Box<dyn Method>, State)>, Blend);

fn restore(state: &State, width: usize) -> Result<Restored> {
    let (used, resolved): (Vec<String>, Value) = (state.note("used")?, state.note("options")?);
    let member = |(number, name): (usize, &String)| {
        let model = Model::named(resolved[name]["model"].as_str().unwrap_or_default())?;
        Ok((
            model.method(&Options::parse(&model.groups(), &resolved[name])?)?,
            state.part(&format!("members.{number}")),
        ))
    };
    if used.is_empty() {
        return Err(State::damaged("used"));
    }
    Ok((
        used.iter().enumerate().map(member).collect::<Result<_>>()?,
        Blend::restore(state, used.len(), width)?,
    ))
}

impl Method for Stack {
    fn prepare<'a>(&'a self, split: &'a Split, run: &Run) -> Result<Box<dyn Prepared + 'a>> {
        let usable = |(name, _): &&(String, _)| {
            self.members.len() == 1
                || !name.ends_with(":regional")
                || split.train.cohort.has_signals()
        };
        let members = self
            .members
            .iter()
            .filter(usable)
            .map(|(name, method)| Ok((name.as_str(), method.prepare(split, run)?)));
        Ok(Box::new(Members { stack: self, members: members.collect::<Result<_>>()? }))
    }

    fn predict(
        &self,
        state: &State,
        people: &People,
        width: usize,
        run: &Run,
    ) -> Result<Array2<f64>> {
        let (members, blend) = restore(state, width)?;
        let scores: Vec<_> = members
            .iter()
            .map(|(method, state)| method.predict(state, people, width, run))
            .collect::<Result<_>>()?;
        Ok(blend.apply(&scores.iter().collect::<Vec<_>>()))
    }

    fn explain(
        &self,
        state: &State,
        people: &People,
        contrast: &Array2<f64>,
        _: bool,
        run: &Run,
    ) -> Result<Explained> {
        let (members, blend) = restore(state, contrast.ncols())?;
        let mut total = Explained::default();
        for ((method, state), &weight) in
            members.iter().zip(&blend.weights).filter(|(_, weight)| **weight > 0.0)
        {
            let own = method.explain(state, people, contrast, false, run)?;
            for (total, own) in [(&mut total.edges, own.edges), (&mut total.regions, own.regions)] {
                match (total.is_empty(), own.is_empty()) {
                    (true, _) => *total = own * weight,
                    (false, false) => total.scaled_add(weight, &own),
                    (false, true) => {}
                }
            }
        }
        Ok(total)
    }

    fn is_deep(&self) -> bool {
        self.members.iter().any(|(_, method)| method.is_deep())
    }
}

struct Members<'a> {
    stack: &'a Stack,
    members: Vec<(&'a str, Box<dyn Prepared + 'a>)>,
}

impl Prepared for Members<'_> {
    fn fit(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>> {
        let fitted =
            run.each(self.members.len(), |member, run| self.members[member].1.fit(tasks, run))?;
        let names: Vec<&str> = self.members.iter().map(|(name, _)| *name).collect();
        let combine = |(number, task): (usize, &Task)| {
            let own = || fitted.iter().map(|member| &member[number]);
            let inner: Vec<_> =
                own().map(|fit| fit.inner.as_ref().expect("members are calibrated")).collect();
            let blend = Blend::fit(&inner, &task.values, self.stack.balanced, 1.0);
            let start = || {
                blend.store(
                    State::default().noting("used", &names).noting("options", &self.stack.resolved),
                )
            };
            let state = task.keep.then(|| {
                own()
                    .flat_map(|fit| &fit.state)
                    .enumerate()
                    .fold(start(), |all, (n, own)| all.holding(&format!("members.{n}"), own))
            });
            let notes = tree! { "members": Node::list(names.iter().copied()), "weights": blend.weights.clone() };
            Fitted {
                scores: blend.apply(&own().map(|fit| &fit.scores).collect::<Vec<_>>()),
                inner: None,
                state,
                notes,
            }
        };
        Ok(tasks.iter().enumerate().map(combine).collect())
    }
}
