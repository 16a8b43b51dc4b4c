//! From an evaluation's pieces to its result. Merging does this too, so it needs no data.

use ndarray::{Array2, ArrayView2, Axis, Ix2};

use super::folds::units;
use crate::base::{Node, Result, tree};
use crate::cohort::ids::natural;
use crate::stats::hypothesis::{FoldMean, Regression, permutation_p_value};
use crate::stats::{mean, metrics, pick, rows_where};
use crate::study::ledger::damaged;
use crate::study::{explain, predict};

/// Confounds that reach this AUC, or as far above a correlation of zero, are worth a warning.
const CONFOUNDING: f64 = 0.08;

/// Under the null, a cross-validated score varies about so much more than one on separate people.
const CROSS_VALIDATION_VARIANCE: f64 = 1.5;
/// With fewer, no p-value can reach 0.05.
const FEWEST_PERMUTATIONS: usize = 19;

struct Fold<'a> {
    rows: Vec<usize>,
    truth: Vec<f64>,
    piece: &'a Node,
}

struct Summary<'a> {
    header: &'a Node,
    folds: Vec<Fold<'a>>,
    /// Folds in one repeat.
    count: usize,
    width: usize,
    truth: &'a [f64],
    /// One row of each person or family.
    independent: Vec<usize>,
}

pub fn summarise(header: Node, pieces: &[Node]) -> Result<Node> {
    let permutations = header.number("options.permutations") as usize;
    let summary = Summary::new(&header, pieces, permutations).ok_or_else(damaged)?;
    let (name, chance) = (metrics::names(summary.width)[0], metrics::chance(summary.width));
    let scores = summary.scores("model");
    let fit = tree! { "fits": Node::list(summary.folds.iter().filter_map(|fold| fold.piece.find("notes").cloned())) };
    let per_fold = metrics::names(summary.width)
        .iter()
        .enumerate()
        .fold(tree! {}, |all, (at, name)| all.with(name, scores.column(at).to_owned()));
    let mut result = summary.metrics("model");
    let permutation = (permutations > 0).then(|| {
        let score = |fold, permutation| if let Node::Number(score) = pieces[units(summary.count, fold, permutations).start + permutation] { score } else { f64::NAN };
        let null: Vec<f64> = (1..=permutations).map(|permutation| mean((0..summary.count).map(|fold| score(fold, permutation)))).collect();
        let observed = mean(scores.column(0).iter().take(summary.count).copied());
        tree! { "p_value": permutation_p_value(observed, &null), "observed": observed, "null": null }
    });
    let above_chance = match permutation.as_ref().filter(|_| permutations >= FEWEST_PERMUTATIONS) {
        Some(test) => test.number("p_value") <= 0.05,
        None => result.values(&format!("intervals.{name}"))[0] > chance,
    };
    let (pooled, full) = (summary.pooled(), !header.flag("options.scores_only"));
    let explanations: Vec<&Node> =
        summary.folds.iter().filter_map(|fold| fold.piece.find("explanation")).collect();
    let confounds =
        header.find("confounds").cloned().map(|confounds| confounds.and(summary.confounds()));
    let only_confounds = confounds
        .as_ref()
        .is_some_and(|check| check.flag("confounded") && !check.flag("model_adds"));
    let doubt = explain::doubt(above_chance, only_confounds);
    result = result.and(tree! {
        "above_chance": above_chance,
        "permutation": permutation,
        "folds": header.find("folds").cloned().map(|folds| folds.with("scores", per_fold).and(fit)),
        "predictions": predict::describe(&header, &pooled),
        "baselines": full.then(|| tree! { "linear": summary.baseline("linear"), "majority": summary.baseline("majority") }),
        "confounds": confounds,
        "motion": header.find("motion").cloned().map(|motion| motion.and(summary.motion(&pooled))),
        "explanation": (!explanations.is_empty()).then(|| explain::summarise(&header, &explanations, doubt)).transpose()?,
    });
    let result = result.and(summary.sites());
    Ok(header.and(result))
}

impl<'a> Summary<'a> {
    /// None if the header and the pieces do not fit each other.
    fn new(header: &'a Node, pieces: &'a [Node], permutations: usize) -> Option<Self> {
        let (ids, width, count) = (
            header.texts("subjects.ids"),
            header.items("classes").len().max(1),
            header.number("folds.count") as usize,
        );
        let truth =
            header.values(if width == 1 { "subjects.labels" } else { "subjects.class_index" });
        let assigned =
            header.array("folds.fold_index")?.view().into_dimensionality::<Ix2>().ok()?;
        let lengths = [
            truth.len(),
            assigned.ncols(),
            header.values("folds.independent").len(),
            header
                .find("subjects.sites")
                .map_or(ids.len(), |_| header.items("subjects.sites").len()),
        ];
        let labels_fit =
            width == 1 || truth.iter().all(|class| (0.0..width as f64).contains(class));
        (lengths == [ids.len(); 4]
            && labels_fit
            && (2..=1000).contains(&count)
            && permutations <= pieces.len())
        .then_some(())?;
        let mut by_id: Vec<usize> = (0..ids.len()).collect();
        by_id.sort_by_cached_key(|&row| natural(ids[row]));
        let fold = |number: usize| {
            let rows: Vec<usize> = by_id
                .iter()
                .copied()
                .filter(|&row| assigned[[number / count, row]] == (number % count) as f64)
                .collect();
            let piece = pieces.get(units(count, number, permutations))?.first()?;
            let fits = |name: &str| {
                piece.array(name).is_some_and(|predicted| predicted.shape() == [rows.len(), width])
            };
            let optional = ["linear", "confounds"].iter().all(|name| {
                piece.has(name) == pieces[0].has(name) && (fits(name) || !piece.has(name))
            });
            (fits("model") && fits("majority") && optional).then(|| Fold {
                truth: pick(truth, &rows),
                rows,
                piece,
            })
        };
        Some(Self {
            header,
            folds: (0..count * assigned.nrows()).map(fold).collect::<Option<_>>()?,
            count,
            width,
            truth,
            independent: rows_where(header.values("folds.independent"), |&is| is == 1.0),
        })
    }

    fn predicted(fold: &Fold<'a>, model: &str) -> ArrayView2<'a, f64> {
        fold.piece
            .array(model)
            .and_then(|all| all.view().into_dimensionality().ok())
            .expect("checked when the summary was made")
    }

    /// Folds x metrics.
    fn scores(&self, model: &str) -> Array2<f64> {
        let rows: Vec<_> = self
            .folds
            .iter()
            .map(|fold| metrics::all(Self::predicted(fold, model), &fold.truth))
            .collect();
        Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).expect("equal sizes")
    }

    fn metrics(&self, model: &str) -> Node {
        let (mut means, mut spreads, mut intervals) = (tree! {}, tree! {}, tree! {});
        for (name, scores) in metrics::names(self.width).iter().zip(self.scores(model).columns()) {
            let found = FoldMean::new(scores.iter().copied(), self.count);
            let (low, high) = match *name {
                "r" => (-1.0, 1.0),
                "r2" => (f64::MIN, 1.0),
                "mae" => (0.0, f64::MAX),
                _ => (0.0, 1.0),
            };
            (means, spreads) = (means.with(name, found.mean), spreads.with(name, found.spread));
            let mut interval = found.interval().map(|end| end.clamp(low, high));
            if *name == metrics::names(self.width)[0] && model != "majority" {
                let people = (&pick(self.truth, &self.independent)[..], self.width);
                interval =
                    metrics::widened(interval, found.mean, people, CROSS_VALIDATION_VARIANCE);
            }
            intervals = intervals.with(name, interval);
        }
        tree! { "metrics": means, "spread": spreads, "intervals": intervals }
    }

    /// Each person's prediction, averaged over repeats.
    fn pooled(&self) -> Array2<f64> {
        let mut pooled = Array2::zeros((self.truth.len(), self.width));
        for fold in &self.folds {
            for (&row, predicted) in fold.rows.iter().zip(Self::predicted(fold, "model").rows()) {
                pooled
                    .row_mut(row)
                    .scaled_add(self.count as f64 / self.folds.len() as f64, &predicted);
            }
        }
        pooled
    }

    /// Another model's scores, and the paired test of the difference in the first metric.
    fn baseline(&self, name: &str) -> Node {
        let name = if self.folds[0].piece.has(name) { name } else { "model" };
        let gain = FoldMean::new(
            &self.scores("model").column(0) - &self.scores(name).column(0),
            self.count,
        );
        self.metrics(name).and(tree! { "difference": gain.mean, "difference_interval": gain.interval(), "p_value": gain.p_value() })
    }

    fn confounds(&self) -> Node {
        if !self.folds[0].piece.has("confounds") {
            return tree! {};
        }
        let (alone, chance) = (
            FoldMean::new(self.scores("confounds").column(0).to_vec(), self.count),
            metrics::chance(self.width),
        );
        let added =
            FoldMean::new(self.folds.iter().map(|fold| fold.piece.number("added")), self.count);
        self.baseline("confounds").and(tree! {
            "confounded": alone.interval()[0] > chance && alone.mean - chance >= CONFOUNDING * if self.width == 1 { 2.0 } else { 1.0 },
            "added_r": added.mean,
            "added_p_value": added.p_value(),
            "model_adds": added.mean > 0.0 && added.p_value() < 0.05,
        })
    }

    /// The partial correlation of predictions with head motion, given label and site.
    fn motion(&self, pooled: &Array2<f64>) -> Node {
        let (motion, (names, sites)) = (self.header.values("motion.values"), self.site_codes());
        let mut rows = self.independent.clone();
        rows.retain(|&row| motion.get(row).is_some_and(|value| !value.is_nan()));
        let indicators = Array2::from_shape_fn((sites.len(), names.len()), |(row, site)| {
            f64::from(sites[row] == site)
        });
        let known = ndarray::concatenate![
            Axis(1),
            crate::models::targets(self.truth, self.width),
            indicators
        ]
        .select(Axis(0), &rows);
        let effect = Regression::new(&pick(motion, &rows), known.view())
            .effect(&pick(&pooled.column(self.width - 1).to_vec(), &rows));
        tree! { "r": effect.r, "p_value": effect.p }
    }

    fn site_codes(&self) -> (Vec<String>, Vec<usize>) {
        let mut cells = self.header.texts("subjects.sites");
        cells.resize(self.truth.len(), "");
        crate::cohort::Column { name: "site", cells }.groups()
    }

    /// Scores that compare people of one site, and of one fold, only with each other.
    fn sites(&self) -> Node {
        let ((names, sites), [metric, second, ..]) =
            (self.site_codes(), metrics::names(self.width))
        else {
            unreachable!()
        };
        if names.len() < 2 {
            return tree! {};
        }
        // For a site in a fold: the weight and value of the first metric, and the size and the second.
        let cell = |fold: &Fold<'a>, site: usize| {
            let own = rows_where(&fold.rows, |&row| sites[row] == site);
            let truth = pick(&fold.truth, &own);
            let scores =
                metrics::all(Self::predicted(fold, "model").select(Axis(0), &own).view(), &truth);
            let unlike: usize =
                truth.iter().map(|a| truth.iter().filter(|b| a != *b).count()).sum();
            [
                (if self.width == 1 { own.len().saturating_sub(2) } else { unlike }, scores[0]),
                (own.len(), scores[1]),
            ]
        };
        let cells: Vec<Vec<_>> = (0..names.len())
            .map(|site| self.folds.iter().map(|fold| cell(fold, site)).collect())
            .collect();
        let average = |cells: &[[(usize, f64); 2]], at: usize| {
            let present = cells.iter().map(|cell| cell[at]).filter(|(_, value)| !value.is_nan());
            let (total, sum) = present.fold((0.0, 0.0), |(total, sum), (weight, value)| {
                (total + weight as f64, sum + weight as f64 * value)
            });
            sum / total
        };
        let each = names.iter().zip(&cells).enumerate().map(|(site, (name, cells))| {
            tree! { "name": name, "count": rows_where(&sites, |&own| own == site).len() }
                .with(metric, average(cells, 0))
                .with(second, average(cells, 1))
        });
        tree! { "sites": Node::list(each), "within_site": tree! {}.with(metric, average(&cells.concat(), 0)) }
    }
}
