//! What one set of biclusters says of a cohort: members, group differences, associations and hubs.

use ndarray::{Array2, Axis};

use super::quality::{self, Block};
use crate::base::linalg::double;
use crate::base::{Node, Options, Result, Run, bad_data, tree};
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Outcome, edges};
use crate::features::design;
use crate::models::bicluster::Biclusters;
use crate::models::bicluster::start::Factors;
use crate::stats::hypothesis::{Effect, Regression, fdr};
use crate::stats::{mean, pick, ranking, rows_where};

/// A bicluster's regions at either end of the ranking.
const HUBS: usize = 5;
const FEWEST_TO_TEST: usize = 6;

pub struct Analyst<'a> {
    cohort: &'a Cohort,
    outcome: Option<&'a Outcome>,
    /// Whether each scan's label had no part in the fit.
    tested: &'a [bool],
    kinship: Kinship,
    /// The columns to relate to, with their values.
    scores: Vec<(usize, Vec<f64>)>,
    adjusted: Vec<usize>,
}

fn line(effect: &Effect) -> Node {
    tree! { "difference": effect.slope, "effect_size": effect.size, "t": effect.t, "p_value": effect.p }
}

/// Adds q-values to the lines of several tables, from one correction over all of them.
fn corrected<const N: usize>(tables: [Vec<Node>; N]) -> [Node; N] {
    let mut q =
        fdr(&tables.iter().flatten().map(|line| line.number("p_value")).collect::<Vec<_>>())
            .into_iter();
    tables.map(|lines| Node::list(lines.into_iter().map(|line| line.with("q_value", q.next()))))
}

impl<'a> Analyst<'a> {
    pub fn new(
        cohort: &'a Cohort,
        outcome: Option<&'a Outcome>,
        tested: &'a [bool],
        options: &Options,
    ) -> Result<Self> {
        let find = |option| {
            options
                .texts(option)
                .into_iter()
                .filter(|name| *name != "none")
                .map(|name| cohort.find_column(name))
                .collect::<Result<Vec<_>>>()
        };
        let values = |column| {
            Ok((
                column,
                cohort.column(column).numbers()?.ok_or_else(|| {
                    bad_data!(
                        "Column '{}' holds words; only numbers can be associated.",
                        cohort.columns[column]
                    )
                })?,
            ))
        };
        let (roles, usable) = (&cohort.roles, design::confounds(cohort));
        let usual = [roles.age, roles.sex]
            .into_iter()
            .flatten()
            .filter(|column| usable.contains(column))
            .collect();
        let mut adjusted = [
            if options.value("adjust").is_null() { usual } else { find("adjust")? },
            roles.covariates.clone(),
            roles.site.into_iter().collect(),
        ]
        .concat();
        adjusted.sort_unstable();
        adjusted.dedup();
        let scores = find("associate")?.into_iter().map(values).collect::<Result<_>>()?;
        Ok(Self { cohort, outcome, tested, kinship: Kinship::of(cohort), scores, adjusted })
    }

    pub fn columns(&self) -> Node {
        Node::list(self.scores.iter().map(|(column, values)| tree! { "name": &self.cohort.columns[*column], "values": values.clone() }))
    }

    fn regression(
        &self,
        variable: &[f64],
        rows: &[usize],
        except: Option<usize>,
    ) -> Result<Regression> {
        let (people, columns): (_, Vec<_>) = (
            self.cohort.select(rows),
            self.adjusted.iter().copied().filter(|&column| Some(column) != except).collect(),
        );
        let mut regression = Regression::new(
            &pick(variable, rows),
            design::matrix(&design::terms(&people, &columns)?, &people)?.view(),
        );
        if rows.len() < FEWEST_TO_TEST {
            regression.freedom = 0.0;
        }
        Ok(regression)
    }

    /// With `components`, which come from the fit, quality is measured too.
    pub fn describe(
        &self,
        found: &Biclusters,
        options: &Options,
        components: Option<(&Factors, &[usize])>,
        run: &Run,
    ) -> Result<Node> {
        let margins = found.margins(self.cohort, run)?;
        let members = tree! {
            "count": margins.nrows(),
            "subjects": margins.mapv(|margin| f64::from(margin > 0.0)),
            "edges": found.patterns.edges.clone(),
            "strength": margins.clone(),
        };
        if options.has("scores_only") && options.flag("scores_only") {
            return Ok(tree! { "biclusters": members });
        }
        let (values, regions) = (found.connectivity(self.cohort, run)?, self.cohort.regions());
        let by_id = self.cohort.by_id();
        let block = |at: usize| {
            (
                by_id.iter().copied().filter(|&row| margins[[at, row]] > 0.0).collect(),
                rows_where(found.patterns.edges.row(at), |&member| member > 0.0),
            )
        };
        let blocks: Vec<Block> = (0..margins.nrows()).map(block).collect();
        let (mut connectivity, mut participation) =
            (Array2::zeros(margins.dim()), Array2::zeros(margins.dim()));
        for (at, (_, own)) in blocks.iter().enumerate() {
            let outside = quality::outside_weights(own, regions);
            for (person, row) in values.rows().into_iter().enumerate() {
                // Signed, so that edges that are weaker in members do not cancel the stronger ones.
                connectivity[[at, person]] = mean(own.iter().map(|&edge| {
                    f64::from(row[edge] * found.patterns.pattern[[at, edge]].signum())
                }));
                let ratio = mean(own.iter().map(|&edge| row[edge].abs().into()))
                    / row
                        .iter()
                        .zip(&outside)
                        .map(|(value, weight)| f64::from(value.abs()) * weight)
                        .sum::<f64>();
                participation[[at, person]] = if ratio.is_finite() { ratio } else { f64::NAN };
            }
        }
        let measures = [
            ("membership", &margins.mapv(|margin| f64::from(margin > 0.0))),
            ("connectivity", &connectivity),
            ("pc", &participation),
        ];
        Ok(tree! {
            "biclusters": members.and(tree! { "pattern": found.patterns.pattern.clone(), "connectivity": connectivity.clone(), "pc": participation.clone() }),
            "quality": components.map(|components| quality::quality(&values, &blocks, regions, components, run)).transpose()?,
            "groups": self.outcome.map(|outcome| self.group_tests(outcome, &values, &blocks, measures)).transpose()?,
            "associations": (!self.scores.is_empty()).then(|| self.associations(&connectivity)).transpose()?,
            "adjusted_for": Node::list(self.adjusted.iter().map(|&column| &self.cohort.columns[column])),
            "hubs": self.hubs(&values, &blocks),
            "picture": picture(&values, &margins, found, &by_id),
        })
    }

    /// The positive class against the rest, on people whose labels the fit did not see.
    fn group_tests(
        &self,
        outcome: &Outcome,
        values: &Array2<f32>,
        blocks: &[Block],
        measures: [(&str, &Array2<f64>); 3],
    ) -> Result<Node> {
        let positive: Vec<f64> = outcome
            .values
            .iter()
            .map(|&class| f64::from(class as usize == outcome.width() - 1))
            .collect();
        let means = |rows: &[usize], value: &dyn Fn(usize) -> f64| {
            let [rest, own] = [0.0, 1.0].map(|side| {
                mean(rows.iter().filter(|&&row| positive[row] == side).map(|&row| value(row)))
            });
            tree! { "mean_positive": own, "mean_other": rest }
        };
        let (everyone, names) =
            (self.kinship.independent(|row| self.tested[row]), &self.cohort.atlas.names);
        let (regression, ends): (_, Vec<_>) =
            (self.regression(&positive, &everyone, None)?, edges::pairs(names.len()).collect());
        let (mut overall, mut by_edge) = (Vec::new(), Vec::new());
        for (at, (people, own)) in blocks.iter().enumerate() {
            for (name, measure) in measures {
                let effect = regression.effect(&pick(&measure.row(at).to_vec(), &everyone));
                overall.push(
                    tree! { "bicluster": at + 1, "measure": name }
                        .and(means(&everyone, &|row| measure[[at, row]]))
                        .and(line(&effect)),
                );
            }
            let rows = self.kinship.independent(|row| self.tested[row] && people.contains(&row));
            let block = Array2::from_shape_fn((rows.len(), own.len()), |(row, edge)| {
                f64::from(values[[rows[row], own[edge]]])
            });
            for (&edge, effect) in
                own.iter().zip(self.regression(&positive, &rows, None)?.effects(block))
            {
                let place = tree! { "bicluster": at + 1, "from": &names[ends[edge].0], "to": &names[ends[edge].1] };
                by_edge.push(
                    place.and(means(&rows, &|row| values[[row, edge]].into())).and(line(&effect)),
                );
            }
        }
        let [tests, edges] = corrected([overall, by_edge]);
        let found = tree! { "tested": Node::numbers(self.tested.iter().map(|&tested| tested.into())), "tests": tests, "edges": edges };
        let significant = ["tests", "edges"]
            .iter()
            .flat_map(|key| found.items(key))
            .filter(|line| line.number("q_value") <= 0.05)
            .count();
        Ok(found.with("significant", significant))
    }

    /// Everyone, and then each class.
    fn groups(&self) -> Vec<(&str, Option<f64>)> {
        let classes = self.outcome.into_iter().flat_map(|outcome| &outcome.classes);
        [("all", None)]
            .into_iter()
            .chain((0..).zip(classes).map(|(class, name)| (name.as_str(), Some(f64::from(class)))))
            .collect()
    }

    fn is_in(&self, class: Option<f64>, row: usize) -> bool {
        class.zip(self.outcome).is_none_or(|(class, outcome)| outcome.values[row] == class)
    }

    fn associations(&self, connectivity: &Array2<f64>) -> Result<Node> {
        let mut lines = Vec::new();
        for (column, scores) in &self.scores {
            for (group, class) in self.groups() {
                // Across classes a score may stand in for the label, so those whose labels were seen stay out.
                let rows = self.kinship.independent(|row| {
                    !scores[row].is_nan()
                        && self.is_in(class, row)
                        && (class.is_some() || self.tested[row])
                });
                let effects = self
                    .regression(scores, &rows, Some(*column))?
                    .effects(connectivity.t().select(Axis(0), &rows));
                lines.extend((1_usize..).zip(effects).filter(|_| !rows.is_empty()).map(|(number, effect)| {
                    tree! { "bicluster": number, "column": &self.cohort.columns[*column], "group": group, "count": rows.len(), "r": effect.r, "p_value": effect.p }
                }));
            }
        }
        let [lines] = corrected([lines]);
        Ok(lines)
    }

    /// Each bicluster's regions, by the mean absolute connectivity of their edges in it.
    fn hubs(&self, values: &Array2<f32>, blocks: &[Block]) -> Node {
        let (names, mut lines) = (&self.cohort.atlas.names, Vec::new());
        let ends: Vec<_> = edges::pairs(names.len()).collect();
        for ((number, (people, own)), (group, class)) in (1_usize..)
            .zip(blocks)
            .flat_map(|block| self.groups().into_iter().map(move |group| (block, group)))
        {
            let (rows, mut strengths): (Vec<_>, _) = (
                people.iter().filter(|&&row| self.is_in(class, row)).collect(),
                vec![Vec::new(); names.len()],
            );
            for &edge in own {
                let typical = mean(rows.iter().map(|&&row| values[[row, edge]].into())).abs();
                [ends[edge].0, ends[edge].1]
                    .into_iter()
                    .for_each(|end| strengths[end].push(typical));
            }
            let (degrees, strengths): (Vec<_>, Vec<_>) =
                strengths.into_iter().map(|own| (own.len(), mean(own))).unzip();
            let order: Vec<usize> = ranking(&strengths)
                .into_iter()
                .filter(|&region| !strengths[region].is_nan())
                .collect();
            let few = HUBS.min(order.len() / 2);
            lines.extend(order.iter().enumerate().map(|(rank, &region)| {
                let role = if rank < few { "central" } else if rank >= order.len() - few { "peripheral" } else { "" };
                tree! { "bicluster": number, "group": group, "region": &names[region], "rank": rank + 1, "strength": strengths[region], "edges": degrees[region], "role": role }
            }));
        }
        Node::List(lines)
    }
}

/// The z-scored matrix with people and edges sorted by their first bicluster, averaged down to a
/// size that can be drawn. Each edge is signed so that its bicluster's members are high.
fn picture(
    values: &Array2<f32>,
    margins: &Array2<f64>,
    found: &Biclusters,
    by_id: &[usize],
) -> Node {
    let (count, (centre, spread)) =
        (margins.nrows(), crate::base::linalg::column_moments(values.view()));
    let sorted = |memberships: &Array2<f64>, mut items: Vec<usize>| {
        let homes: Vec<usize> = memberships
            .columns()
            .into_iter()
            .map(|own| own.iter().position(|&margin| margin > 0.0).unwrap_or(count))
            .collect();
        items.sort_by_key(|&item| homes[item]);
        let bounds = Node::numbers((0..count).map(|at| {
            items.partition_point(|&item| homes[item] <= at) as f64 / items.len() as f64
        }));
        (items, homes, bounds)
    };
    let ((people, _, people_bounds), (edges, homes, edge_bounds)) = (
        sorted(margins, by_id.to_vec()),
        sorted(&double(&found.patterns.edges), (0..values.ncols()).collect()),
    );
    let (height, width) = (people.len().min(60), edges.len().min(100));
    let part = |items: &[usize], at: usize, of: usize| {
        items[at * items.len() / of..(at + 1) * items.len() / of].to_vec()
    };
    let matrix = Array2::from_shape_fn((height, width), |(row, column)| {
        let own = part(&edges, column, width);
        let scaled = |person: usize, edge: usize| {
            (values[[person, edge]] - centre[edge]) / spread[edge]
                * found
                    .patterns
                    .pattern
                    .get([homes[edge], edge])
                    .map_or(1.0, |value| value.signum())
        };
        (1e3 * mean(
            part(&people, row, height)
                .into_iter()
                .flat_map(|person| own.iter().map(move |&edge| scaled(person, edge).into())),
        ))
        .round()
            / 1e3
    });
    tree! { "matrix": matrix, "people_bounds": people_bounds, "edge_bounds": edge_bounds }
}
