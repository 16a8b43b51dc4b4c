//! The usual statistics: demographics, and group differences for each edge and pair of networks.

use ndarray::{Array1, Array2, Axis};

use crate::base::linalg::{double, single};
use crate::base::{Node, Opt, Options, Result, Run, Type, bad_data, memory, tree};
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Network, Outcome, edges};
use crate::features::{self, Spec, design};
use crate::stats::tests::{Effect, Regression, anova, chi_squared, column_squares, fdr};
use crate::stats::{mean, pick, ranking, rows_where, variance};

const FEATURES: [Opt; 5] = features::options("fisher", "fisher");

pub const OPTIONS: &[&[Opt]] = &[
    FEATURES.split_at(4).0,
    &[
        Opt::new(
            "permutations",
            Type::Int(0, 1_000_000),
            "5000",
            "Permutations for p-values that control the family-wise error",
        ),
        Opt::new(
            "describe",
            Type::List(&Type::Text),
            "",
            "Columns for the demographics table, beside age, sex, motion, site and covariates",
        ),
        crate::models::SEED,
        super::TOP,
    ],
];

/// One line for each column: its values in each class, and a test of their difference.
pub fn demographics(cohort: &Cohort, outcome: &Outcome, more: &[&str]) -> Result<Node> {
    let roles = &cohort.roles;
    let named: Vec<usize> =
        more.iter().map(|name| cohort.find_column(name)).collect::<Result<_>>()?;
    let (mut seen, mut lines) = (Vec::new(), Vec::new());
    let people =
        Kinship::of(cohort).families.iter().flatten().map(|scans| scans[0]).collect::<Vec<_>>();
    let (cohort, labels) = (cohort.select(&people), pick(&outcome.values, &people));
    let groups: Vec<_> = (0..outcome.width())
        .map(|class| rows_where(&labels, |&own| outcome.classes.is_empty() || own == class as f64))
        .collect();
    for number in [roles.age, roles.sex, roles.motion, roles.site]
        .into_iter()
        .flatten()
        .chain(roles.covariates.clone())
        .chain(named)
    {
        if seen.contains(&number) {
            continue;
        }
        seen.push(number);
        let column = cohort.column(number);
        let (levels, codes) = column.groups();
        let values = if [roles.sex, roles.site].contains(&Some(number)) {
            None
        } else {
            column.numbers()?
        };
        let present = |rows: &Vec<usize>| {
            rows.iter().copied().filter(|&row| !column.cells[row].is_empty()).collect::<Vec<_>>()
        };
        let at_level = |rows: &[usize], level| {
            rows.iter().copied().filter(|&row| codes[row] == level).collect::<Vec<_>>()
        };
        let (groups, filled): (Vec<_>, _) =
            (groups.iter().map(present).collect(), rows_where(&levels, |level| !level.is_empty()));
        let (test, (statistic, p)) = match (&values, outcome.classes.is_empty()) {
            (Some(values), false) => (
                "ANOVA F",
                anova(&groups.iter().map(|rows| pick(values, rows)).collect::<Vec<_>>()),
            ),
            (Some(values), true) => {
                let effect = Regression::new(
                    &pick(values, &groups[0]),
                    Array2::zeros((groups[0].len(), 0)).view(),
                )
                .effect(&pick(&labels, &groups[0]));
                ("Pearson r", (effect.r, effect.p))
            }
            (None, false) => (
                "chi squared",
                chi_squared(
                    Array2::from_shape_fn((groups.len(), filled.len()), |(g, l)| {
                        at_level(&groups[g], filled[l]).len() as f64
                    })
                    .view(),
                ),
            ),
            (None, true) => (
                "ANOVA F",
                anova(
                    &filled
                        .iter()
                        .map(|&level| pick(&labels, &at_level(&groups[0], level)))
                        .collect::<Vec<_>>(),
                ),
            ),
        };
        let cell = |rows: &Vec<usize>| match &values {
            Some(values) => format!(
                "{:.2} \u{b1} {:.2}",
                mean(pick(values, rows)),
                variance(&pick(values, rows)).sqrt()
            ),
            None if filled.len() > 4 => format!(
                "{} different",
                filled.iter().filter(|&&level| !at_level(rows, level).is_empty()).count()
            ),
            None => filled
                .iter()
                .map(|&level| format!("{}: {}", levels[level], at_level(rows, level).len()))
                .collect::<Vec<_>>()
                .join(", "),
        };
        let missing = cohort.size() - groups.iter().map(Vec::len).sum::<usize>();
        lines.push(tree! { "column": column.name, "groups": Node::list(groups.iter().map(cell)), "missing": missing, "test": test, "statistic": statistic, "p_value": p });
    }
    Ok(Node::List(lines))
}

/// Tests of many columns, corrected in two ways.
struct Family {
    effects: Vec<Effect>,
    q: Vec<f64>,
    /// From the permutation distribution of the largest statistic; NaN without permutations.
    family_wise: Vec<f64>,
}

impl Family {
    /// Permutes what the nuisance leaves of the variable and removes the nuisance again (Smith's
    /// method), so that all permutations of all columns are one matrix product.
    fn new(
        values: &Array2<f32>,
        regression: &Regression,
        orders: &(dyn Fn(usize) -> Vec<usize> + Sync),
        permutations: usize,
        run: &Run,
    ) -> Result<Self> {
        let mut unit = Array2::<f32>::zeros(values.dim());
        let blocks =
            unit.axis_chunks_iter_mut(Axis(1), 256).zip(values.axis_chunks_iter(Axis(1), 256));
        let effects = run.consume(blocks, |_, (mut unit, own)| {
            let left = Regression::residuals(
                &regression.basis,
                double(&own).as_standard_layout().into_owned(),
            );
            unit.assign(&single(&to_unit_length(left.clone())));
            Ok(regression.effects_on_residuals(&left))
        })?;
        let effects = effects.concat();
        let mut peaks = run
            .each(permutations.div_ceil(250), |block, _| {
                let orders: Vec<_> =
                    (250 * block..permutations.min(250 * (block + 1))).map(orders).collect();
                let permuted =
                    Array2::from_shape_fn((values.nrows(), orders.len()), |(row, at)| {
                        regression.variable[orders[at][row]]
                    });
                let permuted =
                    single(&to_unit_length(Regression::residuals(&regression.basis, permuted)));
                let mut peaks = Array1::<f32>::zeros(orders.len());
                for part in unit.axis_chunks_iter(Axis(1), 2048) {
                    run.check()?;
                    part.t().dot(&permuted).rows().into_iter().for_each(|row| {
                        peaks.zip_mut_with(&row, |peak, r| *peak = peak.max(r.abs()))
                    });
                }
                Ok(peaks.to_vec())
            })?
            .concat();
        peaks.sort_unstable_by(f32::total_cmp);
        let family_wise =
            effects.iter().map(|effect| match effect.r.is_nan() || permutations == 0 {
                true => f64::NAN,
                false => {
                    (1 + permutations
                        - peaks.partition_point(|&peak| f64::from(peak) < effect.r.abs() - 1e-6))
                        as f64
                        / (1 + permutations) as f64
                }
            });
        Ok(Self {
            family_wise: family_wise.collect(),
            q: fdr(&effects.iter().map(|effect| effect.p).collect::<Vec<_>>()),
            effects,
        })
    }

    /// The strongest, as lines of a table.
    fn table<'a>(&self, most: usize, names: impl Fn(usize) -> [&'a str; 2]) -> Node {
        let order = ranking(&self.effects.iter().map(|effect| effect.t.abs()).collect::<Vec<_>>());
        Node::list(order.into_iter().take(most).map(|at| {
            let (Effect { slope, r, t, p, size }, [from, to]) = (self.effects[at], names(at));
            tree! { "from": from, "to": to, "difference": slope, "effect_size": size, "r": r, "t": t, "p_value": p, "q_value": self.q[at], "p_fwe": self.family_wise[at] }
        }))
    }

    fn counts(&self) -> Node {
        let below = |values: &[f64]| values.iter().filter(|&&p| p <= 0.05).count();
        tree! { "tests": self.effects.len(), "significant_fdr": below(&self.q), "significant_fwe": self.family_wise.iter().any(|p| !p.is_nan()).then(|| below(&self.family_wise)) }
    }
}

fn to_unit_length(columns: Array2<f64>) -> Array2<f64> {
    let scale =
        column_squares(&columns).mapv(|sum| if sum > 0.0 { sum.sqrt().recip() } else { 0.0 });
    columns * scale
}

/// Each pair of networks that has an edge, with those edges.
pub fn network_pairs(networks: &[Network], regions: usize) -> Vec<([usize; 2], Vec<usize>)> {
    let pair = |(a, b): (usize, usize)| {
        let mut own: Vec<usize> = networks[a]
            .regions
            .iter()
            .flat_map(|&from| {
                networks[b].regions.iter().filter_map(move |&to| edges::index(regions, from, to))
            })
            .collect();
        own.sort_unstable();
        own.dedup();
        (!own.is_empty()).then_some(([a, b], own))
    };
    (0..networks.len())
        .flat_map(|a| (a..networks.len()).map(move |b| (a, b)))
        .filter_map(pair)
        .collect()
}

pub fn compare(cohort: &Cohort, options: &Options, run: &Run) -> Result<Node> {
    let mut cohort = cohort.labelled()?;
    let outcome = cohort.outcome()?;
    if outcome.classes.len() > 2 {
        return Err(bad_data!(
            "A comparison takes two classes, but there are {}. Correct the labels, or choose two with 'where', such as group=A|B.",
            crate::base::list(&outcome.classes)
        ));
    }
    let rows = Kinship::of(&cohort).independent(|_| true);
    if rows.len() < cohort.size() {
        cohort.warn(format!(
            "The tests use one scan of each person or family: {} of {}.",
            rows.len(),
            cohort.size()
        ));
    }
    let (tested, permutations) = (cohort.select(&rows), options.int("permutations"));
    let regression =
        Regression::new(&pick(&outcome.values, &rows), design::nuisance(&tested, true)?.view());
    if regression.freedom < 2.0 || regression.variable.iter().all(|&left| left == 0.0) {
        return Err(bad_data!(
            "Site and covariates leave nothing of the label to test. Add people, or adjust for less ('covariates', site=none)."
        ));
    }
    run.stage("Comparing");
    memory::require(12.0 * cohort.size() as f64 * cohort.edge_count() as f64, "This comparison")?;
    let mut values =
        Spec::on_edges(&options.with("harmonise", false))?[0].fit_measure(&cohort, run)?.1;
    let pairs = cohort
        .atlas
        .networks(cohort.options.value("networks"))?
        .map(|networks| (network_pairs(&networks, cohort.regions()), networks));
    let means = pairs.as_ref().map(|(pairs, _)| {
        Array2::from_shape_fn((cohort.size(), pairs.len()), |(row, pair)| {
            mean(pairs[pair].1.iter().map(|&edge| values[[row, edge]].into()))
        })
    });
    let (exchange, key) =
        (Kinship::of(&tested).exchange(&vec![0; rows.len()]), options.key().of("compare"));
    let test = |all: &Array2<f32>| {
        let mut own = all.select(Axis(0), &rows);
        let typical = crate::base::linalg::column_moments(own.view()).0;
        features::fill(&mut own, &typical);
        Family::new(
            &own,
            &regression,
            &|number| exchange.permutation(key.at(number)),
            permutations,
            run,
        )
    };
    let by_edge = test(&std::mem::take(&mut values))?;
    let (names, ends): (_, Vec<_>) =
        (&cohort.atlas.names, edges::pairs(cohort.regions()).collect());
    let all = |of: fn(&Effect) -> f64| Node::numbers(by_edge.effects.iter().map(of));
    let edges = by_edge.counts().and(tree! {
        "top": by_edge.table(options.int("top"), |edge| [&names[ends[edge].0], &names[ends[edge].1]]),
        "difference": all(|effect| effect.slope),
        "effect_size": all(|effect| effect.size),
        "t": all(|effect| effect.t),
        "p_value": all(|effect| effect.p),
        "q_value": by_edge.q.clone(),
        "p_fwe": by_edge.family_wise.clone(),
    });
    let networks = pairs.zip(means).map(|((pairs, networks), means)| {
        let (family, named) = (test(&single(&means))?, |pair: usize| pairs[pair].0.map(|end| networks[end].name.as_str()));
        Ok(family.counts().and(tree! { "top": family.table(pairs.len(), named), "pairs": Node::list((0..pairs.len()).map(|pair| named(pair).join(" - "))), "means": means }))
    });
    let adjusted = cohort
        .roles
        .site
        .iter()
        .chain(&cohort.roles.covariates)
        .map(|&column| &cohort.columns[column]);
    Ok(cohort.header("comparison", Some(&outcome)).and(tree! {
        "options": options.only(OPTIONS),
        "demographics": demographics(&cohort, &outcome, &options.texts("describe"))?,
        "tested": rows.len(),
        "adjusted_for": Node::list(adjusted),
        "edges": edges,
        "networks": networks.transpose()?,
    }))
}
