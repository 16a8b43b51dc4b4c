//! From a biclustering's pieces to its result: matching, consensus, stability and subtypes.

use ndarray::{Array1, Array2, Axis, Ix2};

use crate::base::{Node, Result, tree};
use crate::cohort::ids::natural;
use crate::stats::cluster::best_pairing;
use crate::stats::{mean, pick, ranking, rows_where};
use crate::study::ledger::damaged;

/// A stable bicluster keeps at least this share of itself, and this much more than any from shuffled edges.
const LEAST_STABILITY: f64 = 0.5;
const MARGIN: f64 = 0.1;

/// Memberships as one text of 0s and 1s for each bicluster, an eighth of the size of numbers.
pub fn pack(margins: &Array2<f64>) -> Node {
    Node::list(margins.rows().into_iter().map(|row| {
        row.iter().map(|&margin| if margin > 0.0 { '1' } else { '0' }).collect::<String>()
    }))
}

fn unpack(piece: &Node, key: &str) -> Result<Array2<f64>> {
    let rows = piece.texts(key);
    let values =
        rows.iter().flat_map(|row| row.bytes()).map(|digit| f64::from(digit == b'1')).collect();
    Array2::from_shape_vec((rows.len(), rows.first().ok_or_else(damaged)?.len()), values)
        .map_err(|_| damaged())
}

/// How far other runs find the reported biclusters again.
pub struct Agreement {
    /// The mean Jaccard index of each bicluster's cells with those of its match.
    pub stability: Array1<f64>,
    /// Biclusters x people in ID order, and x edges: the share of runs in which each is a member.
    subjects: Array2<f64>,
    edges: Array2<f64>,
}

impl Agreement {
    pub fn new<'a>(
        reported: &Node,
        others: impl ExactSizeIterator<Item = &'a Node>,
    ) -> Result<Self> {
        let (people, edges, runs) =
            (unpack(reported, "subjects")?, unpack(reported, "edges")?, others.len() as f64);
        let mut found = Self {
            stability: Array1::zeros(people.nrows()),
            subjects: Array2::zeros(people.dim()),
            edges: Array2::zeros(edges.dim()),
        };
        for other in others {
            let (own_people, own_edges) = (unpack(other, "subjects")?, unpack(other, "edges")?);
            if own_people.dim() != people.dim()
                || own_edges.dim() != edges.dim()
                || edges.nrows() != people.nrows()
            {
                return Err(damaged());
            }
            let similarity = cell_jaccard((&people, &edges), (&own_people, &own_edges));
            for (ours, theirs) in best_pairing(similarity.view()).into_iter().flatten().enumerate()
            {
                found.stability[ours] += similarity[[ours, theirs]];
                found.subjects.row_mut(ours).scaled_add(1.0, &own_people.row(theirs));
                found.edges.row_mut(ours).scaled_add(1.0, &own_edges.row(theirs));
            }
        }
        Ok(Self {
            stability: found.stability / runs,
            subjects: found.subjects / runs,
            edges: found.edges / runs,
        })
    }
}

type Members<'a> = (&'a Array2<f64>, &'a Array2<f64>);

fn cell_jaccard(a: Members, b: Members) -> Array2<f64> {
    let cells = |(people, edges): Members| people.sum_axis(Axis(1)) * edges.sum_axis(Axis(1));
    let shared = a.0.dot(&b.0.t()) * a.1.dot(&b.1.t());
    let union = cells(a).insert_axis(Axis(1)) + cells(b) - &shared;
    shared / union.mapv(|size| size.max(1.0))
}

/// One number of biclusters.
struct Solution<'a> {
    reported: &'a Node,
    agreement: Option<Agreement>,
    /// The greatest stability with shuffled edges; NaN if that was not tried.
    null: f64,
    reconstruction: f64,
}

impl Solution<'_> {
    fn stable(&self) -> Option<Array1<f64>> {
        let agreement = self.agreement.as_ref().filter(|_| !self.null.is_nan())?;
        Some(
            agreement
                .stability
                .mapv(|own| f64::from(own >= LEAST_STABILITY.max(self.null + MARGIN))),
        )
    }

    fn mean_stability(&self) -> f64 {
        mean(self.agreement.iter().flat_map(|agreement| agreement.stability.to_vec()))
    }
}

pub fn summarise(header: Node, pieces: &[Node]) -> Result<Node> {
    let lists: Vec<&[Node]> = pieces
        .iter()
        .map(|piece| if let Node::List(items) = piece { &items[..] } else { &[] })
        .collect();
    let runs = header.number("options.runs") as usize;
    if !(1..=lists.len()).contains(&runs)
        || lists.iter().any(|list| list.is_empty() || list.len() != lists[0].len())
    {
        return Err(damaged());
    }
    let solution = |(at, main): (usize, &'_ Node)| -> Result<(Option<Agreement>, f64, f64)> {
        let others = || lists[1..runs].iter().map(|list| &list[at]);
        let null = lists[runs..]
            .iter()
            .flat_map(|list| list[at].values("stability"))
            .fold(f64::NAN, |most, &own| most.max(own));
        Ok((
            (runs > 1).then(|| Agreement::new(main, others())).transpose()?,
            null,
            mean(others().map(|other| other.number("reconstruction"))),
        ))
    };
    let solutions = lists[0].iter().enumerate().map(|(at, main)| {
        let (agreement, null, reconstruction) = solution((at, main))?;
        Ok(Solution {
            reported: main.find("reported").ok_or_else(damaged)?,
            agreement,
            null,
            reconstruction,
        })
    });
    let solutions: Vec<Solution> = solutions.collect::<Result<_>>()?;
    // The most biclusters that are all stable; failing that, the steadiest solution.
    let all_stable = solutions
        .iter()
        .rposition(|own| own.stable().is_some_and(|stable| stable.iter().all(|&is| is == 1.0)));
    let chosen = &solutions[all_stable.unwrap_or_else(|| {
        ranking(&solutions.iter().map(Solution::mean_stability).collect::<Vec<_>>())[0]
    })];
    let comparison = (solutions.len() > 1).then(|| {
        Node::list(solutions.iter().map(|own| {
            tree! {
                "biclusters": own.reported.number("biclusters.count"),
                "stable": own.stable().map_or(f64::NAN, |stable| stable.sum()),
                "stability": own.mean_stability(),
                "null_stability": own.null,
                "reconstruction": own.reconstruction,
            }
        }))
    });
    let ids = header.texts("subjects.ids");
    let mut by_id: Vec<usize> = (0..ids.len()).collect();
    by_id.sort_by_cached_key(|&row| natural(ids[row]));
    let mut places = vec![0; ids.len()];
    by_id.iter().enumerate().for_each(|(place, &row)| places[row] = place);
    if chosen.agreement.as_ref().is_some_and(|agreement| agreement.subjects.ncols() != ids.len()) {
        return Err(damaged());
    }
    let stability = chosen.agreement.as_ref().map(|Agreement { stability, subjects, edges }| {
        let (subjects, majority) = (subjects.select(Axis(1), &places), |shares: &Array2<f64>| {
            shares.mapv(|share| f64::from(share > 0.5))
        });
        tree! {
            "biclusters": stability.clone(),
            "null": (!chosen.null.is_nan()).then_some(chosen.null),
            "stable": chosen.stable(),
            "any_stable": chosen.stable().map(|stable| stable.sum() > 0.0),
            "consensus": tree! { "subjects": majority(&subjects), "edges": majority(edges) },
            "subjects": subjects,
            "edges": edges.clone(),
        }
    });
    let result = header
        .and(chosen.reported.clone())
        .with("stability", stability)
        .with("comparison", comparison);
    let subtypes = result
        .find("subtypes")
        .cloned()
        .map(|test| {
            let stable = result.values("stability.stable");
            let mut apart = test.values("apart").iter().enumerate();
            let distinct = apart.any(|(at, &apart)| apart == 1.0 && stable.get(at) != Some(&0.0));
            Ok(test.with("distinct", distinct).and(subtypes(&result).ok_or_else(damaged)?))
        })
        .transpose()?;
    Ok(result.with("subtypes", subtypes))
}

/// Each person's strongest bicluster among those not known to be unstable, or 0, and each subtype's profile.
pub fn subtypes(result: &Node) -> Option<Node> {
    let matrix = |key| result.array(key)?.view().into_dimensionality::<Ix2>().ok();
    let (strength, connectivity, stable) = (
        matrix("biclusters.strength")?,
        matrix("biclusters.connectivity")?,
        result.values("stability.stable"),
    );
    let columns = result.items("columns");
    (strength.dim() == connectivity.dim()
        && columns.iter().all(|column| column.values("values").len() == strength.ncols()))
    .then_some(())?;
    let spreads = strength.std_axis(Axis(1), 0.0);
    let label = |person: ndarray::ArrayView1<f64>| {
        let candidates = ranking(&(&person / &spreads).to_vec()).into_iter();
        candidates
            .into_iter()
            .find(|&at| person[at] > 0.0 && stable.get(at) != Some(&0.0))
            .map_or(0, |at| at + 1)
    };
    let labels: Vec<usize> = strength.columns().into_iter().map(label).collect();
    let members: Vec<_> = (0..=strength.nrows())
        .map(|subtype| (subtype, rows_where(&labels, |&own| own == subtype)))
        .filter(|(_, rows)| !rows.is_empty())
        .collect();
    let present = |column: &Node, rows: &[usize]| {
        pick(column.values("values"), rows)
            .into_iter()
            .filter(|value| !value.is_nan())
            .collect::<Vec<_>>()
    };
    let profiles = members.iter().map(|(subtype, rows)| tree! {
        "subtype": *subtype,
        "count": rows.len(),
        "connectivity": connectivity.select(Axis(1), rows).mean_axis(Axis(1)),
        "means": (!columns.is_empty()).then(|| Node::numbers(columns.iter().map(|column| mean(present(column, rows))))),
    });
    Some(tree! { "labels": Node::counts(labels.iter().copied()), "profiles": Node::list(profiles) })
}
