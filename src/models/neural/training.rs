//! Trains an ensemble for each task of a split.

use ndarray::{Array1, Array2, Axis, array};

use super::{Forward, Loaded, Output, as_scores, store_weights};
use crate::base::linalg::single;
use crate::base::{Node, Options, Result, Run, State, bad_data, memory, tree};
use crate::cohort::describe_networks;
use crate::engine::{Fit, Graph, Inference, Optimiser, Session, Tensor, Trainer};
use crate::models::blend::Blend;
use crate::models::{Fitted, Prepared, Split, Task, inner_folds, targets, weights};
use crate::stats::{mean, variance};

/// Members leave out a tenth of the training people at least.
const MOST_INNER_FOLDS: usize = 10;

/// Beyond this, a slope that is mostly chance would be magnified.
const MOST_GAIN: f64 = 3.0;

/// Steers one fit between epochs.
pub trait Coach {
    fn control(&self) -> f32;
    fn review(&mut self, training_accuracy: f64);
    /// What the result shows of this fit.
    fn notes(&self) -> Node;
}

pub fn optimiser(options: &Options) -> Optimiser {
    let momentum = options.is("optimiser", "sgd").then(|| options.real("momentum") as f32);
    Optimiser {
        rate: options.real("rate") as f32,
        weight_decay: options.real("weight_decay") as f32,
        momentum,
    }
}

/// Cross-entropy or squared error, plus the network's penalty. With `counted`, hits are tallied.
pub fn loss<'g>(graph: &'g Graph, forward: Forward<'g>, counted: bool) -> Tensor<'g> {
    let (scores, share) = (forward.scores.t().dense(), 1.0 / graph.batch as f32);
    let truth = graph.targets(scores.shape()[0]).t().dense();
    if counted {
        graph.tally(truth.above(graph.scalar(0.0)).total(scores.top(graph.scalar(1.0)), 1.0));
    }
    let fit = match scores.shape()[0] {
        1 => (scores - truth).total(scores - truth, share),
        _ => truth.total(scores.log_softmax(0), -share),
    };
    forward.penalty.map_or(fit, |penalty| fit + penalty)
}

pub struct Ensemble<'a> {
    options: &'a Options,
    split: &'a Split,
    state: State,
    train: Loaded<'a>,
    test: Option<(Loaded<'a>, Inference)>,
    /// Each member's training rows, and the rows that it leaves out.
    members: Vec<(Vec<u32>, Vec<u32>)>,
}

/// One member's part in one task.
struct Member {
    held_out: Array2<f64>,
    /// For all training people, if calibrating.
    training: Array2<f64>,
    weights: Vec<f32>,
    control: f32,
    notes: Node,
}

impl<'a> Ensemble<'a> {
    pub(super) fn new(
        options: &'a Options,
        split: &'a Split,
        state: State,
        train: Loaded<'a>,
        test: Option<Loaded<'a>>,
    ) -> Result<Self> {
        let (count, narrow) = (options.int("ensemble"), |rows: &[usize]| {
            rows.iter().map(|&row| row as u32).collect()
        });
        let folds = match options.flag("calibrate") {
            true => inner_folds(
                &split.train.cohort,
                if count == 1 { 5 } else { count.min(MOST_INNER_FOLDS) },
                options.key(),
            )?,
            false => vec![((0..train.tables.people()).collect(), Vec::new())],
        };
        let members = folds
            .iter()
            .cycle()
            .take(count.max(folds.len()))
            .map(|(kept, left)| (narrow(kept), narrow(left)))
            .collect();
        let test = test
            .map(|test| test.scoring(test.tables.people()).map(|inference| (test, inference)))
            .transpose()?;
        Ok(Self { options, split, state, train, test, members })
    }

    /// The centre and spread by which a task's targets are scaled for training.
    fn scale(&self, task: &Task) -> Array1<f32> {
        if self.split.width > 1 {
            return array![0.0, 1.0];
        }
        single(&array![mean(task.values.iter().copied()), variance(&task.values).sqrt().max(1e-12)])
    }

    fn train_member(&self, number: usize, tasks: &[Task], run: &Run) -> Result<Vec<Member>> {
        let (Self { options, train, .. }, (rows, left)) = (self, &self.members[number]);
        let (tables, width) = (train.tables.views(), self.split.width);
        let coach = |task: usize| train.network.coach(tasks[task].key.at(number));
        let counted = coach(0).is_some();
        let trainer = Trainer::new(
            &tables,
            (rows.len(), options.int("batch")),
            optimiser(options),
            1,
            |graph, _| loss(graph, train.forward(graph), counted),
        );
        let checking =
            (!left.is_empty()).then(|| train.scoring(train.tables.people())).transpose()?;
        let fit = |task: usize| {
            let (task, scale) = (&tasks[task], self.scale(&tasks[task]));
            let emphasis = weights(&task.values, width, options.is("class_weight", "balanced"))
                .insert_axis(Axis(1));
            let targets =
                (single(&(targets(&task.values, width) * emphasis)) - scale[0]) / scale[1];
            Fit {
                key: task.key.at(number),
                rows: rows.clone(),
                targets,
                weights: trainer.initial_weights(task.key.at(number)),
            }
        };
        let drive = |session: &mut dyn Session, group: std::ops::Range<usize>, run: &Run| {
            let (mut coaches, epochs): (Vec<_>, _) =
                (group.clone().map(coach).collect(), options.int("epochs"));
            let mut controls = Vec::new();
            for epoch in 0..epochs {
                let _progress = run.part(1.0 / (epochs - epoch) as f64);
                controls = coaches
                    .iter()
                    .map(|coach| coach.as_ref().map_or(0.0, |coach| coach.control()))
                    .collect();
                let hits = session.epoch(0, &controls)?;
                for (coach, hits) in
                    coaches.iter_mut().flatten().zip(hits).filter(|_| epoch + 1 < epochs)
                {
                    coach.review(f64::from(hits) / rows.len() as f64);
                }
            }
            let notes: Vec<Node> = coaches
                .iter()
                .map(|coach| coach.as_ref().map(|coach| coach.notes()).into())
                .collect();
            run.consume(session.weights()?, |at, weights| {
                if !weights.iter().fold(true, |all, weight| all & weight.is_finite()) {
                    return Err(bad_data!(
                        "Training diverged. Lower 'rate', or look for extreme values in the data."
                    ));
                }
                let (control, nobody) = (controls[at], || Array2::zeros((0, width)));
                let held_out = self.test.as_ref().map_or_else(nobody, |(test, inference)| {
                    as_scores(inference.run(&test.tables.views(), None, &weights, control))
                });
                let training = checking.as_ref().map_or_else(nobody, |inference| {
                    as_scores(inference.run(&tables, None, &weights, control))
                });
                let weights = if tasks[group.start + at].keep { weights } else { Vec::new() };
                Ok(Member { held_out, training, weights, control, notes: notes[at].clone() })
            })
        };
        trainer.train((&self.split.device, run), tasks.len(), fit, drive)
    }

    /// Each training person's mean score from the members that left them out, and the factor by which
    /// the whole ensemble deserves a steeper slope: it averages away more of the members' own noise.
    fn left_out(&self, members: &[&Member]) -> (Array2<f64>, f64) {
        let (people, width) = members[0].training.dim();
        // Only differences between a person's logits count, and between people.
        let levelled = |scores: &Array2<f64>| {
            let scores = scores - &(scores.sum_axis(Axis(0)) / people as f64);
            if width == 1 {
                scores
            } else {
                &scores - &(scores.sum_axis(Axis(1)) / width as f64).insert_axis(Axis(1))
            }
        };
        let (mut inner, mut outside) =
            (Array2::zeros((people, width)), Array2::<f64>::zeros((people, 1)));
        let (mut sums, mut squares) = (inner.clone(), inner.clone());
        for (member, (_, left)) in members.iter().zip(&self.members) {
            let mut own = levelled(&member.training);
            for row in left.iter().map(|&row| row as usize) {
                inner.row_mut(row).scaled_add(1.0, &member.training.row(row));
                outside[[row, 0]] += 1.0;
                own.row_mut(row).fill(0.0);
            }
            (sums, squares) = (sums + &own, squares + own.pow2());
        }
        let (inner, inside) = (inner / &outside, members.len() as f64 - &outside);
        let noise =
            (squares - sums.pow2() / &inside).sum() / (inside.sum() - people as f64).max(1.0);
        let (total, removed) = (
            levelled(&inner).pow2().sum() / people as f64,
            mean(outside.iter().map(|count| count.recip())) - 1.0 / members.len() as f64,
        );
        (inner, 1.0 / (1.0 - noise * removed / total.max(1e-300)).clamp(1.0 / MOST_GAIN, 1.0))
    }

    fn combine(&self, task: &Task, members: &[&Member]) -> Result<Fitted> {
        let (width, scale) = (self.split.width, self.scale(task));
        let (blend, inner) = if self.options.flag("calibrate") {
            let (inner, gain) = self.left_out(members);
            let inner = Output::unscaled(&scale, inner);
            let blend = |gain| {
                Blend::fit(
                    &[&inner],
                    &task.values,
                    self.options.is("class_weight", "balanced"),
                    gain,
                )
            };
            (blend(gain), Some(blend(1.0).apply(&[&inner])))
        } else {
            (Blend::identity(width), None)
        };
        let output = Output { centre_and_spread: scale, blend };
        let total = members
            .iter()
            .skip(1)
            .fold(members[0].held_out.clone(), |sum, member| sum + &member.held_out);
        let mut fitted = Fitted {
            scores: output.apply(total / members.len() as f64),
            inner,
            ..Fitted::default()
        };
        if task.keep {
            let weights = store_weights(
                self.train.scoring(1)?.parameters(),
                &members.iter().map(|member| &member.weights[..]).collect::<Vec<_>>(),
            );
            let controls: Vec<f32> = members.iter().map(|member| member.control).collect();
            fitted.state = Some(
                output
                    .blend
                    .store(self.state.clone())
                    .with("target", output.centre_and_spread)
                    .holding("weights", &weights)
                    .noting("controls", controls),
            );
        }
        let derived = self
            .state
            .note::<bool>("derived")?
            .then(|| self.state.note::<Vec<_>>("networks"))
            .transpose()?;
        fitted.notes =
            tree! { "derived_networks": derived.map(|networks| describe_networks(&networks)) }
                .and(members[0].notes.clone());
        Ok(fitted)
    }
}

impl Prepared for Ensemble<'_> {
    fn fit(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>> {
        if tasks.iter().any(|task| task.keep) {
            // Kept weights are copied to be stored, and again to be used.
            let each = self.train.scoring(1)?.parameters().last().map_or(0, |last| last.range.end);
            memory::require(12.0 * each as f64 * self.members.len() as f64, "This ensemble")?;
        }
        let members =
            run.each(self.members.len(), |member, run| self.train_member(member, tasks, run))?;
        tasks
            .iter()
            .enumerate()
            .map(|(number, task)| {
                self.combine(
                    task,
                    &members.iter().map(|member| &member[number]).collect::<Vec<_>>(),
                )
            })
            .collect()
    }
}
