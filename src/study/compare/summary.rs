//! From the corrected tests of one hypothesis to their part of a result.

use super::corrections::{Corrected, TestedComponent};
use crate::cohort::edges;
use crate::results::{
    Component, ComponentEdge, Difference, Direction, EdgeTests, Glm, NetworkTests, SIGNIFICANCE,
    TermTest, TestFamily,
};
use crate::stats::hypothesis::Effect;
use crate::stats::{largest_first, pick};
use crate::study::glm::{Hypothesis, LinearModel};
use crate::study::options::Top;

/// One hypothesis, tested.
pub struct Tests {
    pub edges: Corrected,
    pub networks: Option<Corrected>,
}

/// What the tested columns are called.
pub struct Names<'a> {
    pub regions: &'a [String],
    /// The two networks of each pair.
    pub network_pairs: Vec<[&'a str; 2]>,
    pub top: Top,
}

/// What one hypothesis's summaries share.
struct Summariser<'a> {
    names: &'a Names<'a>,
    ends: Vec<(usize, usize)>,
    /// Whether the statistic is a t, and not an F.
    has_t: bool,
    /// Where a nuisance cannot be told from what is tested, nothing counts as significant.
    makes_claims: bool,
}

/// It has no design, pairs or means of networks, which only some tests show.
pub fn term_test(
    model: &LinearModel,
    hypothesis: &Hypothesis,
    Tests { edges, networks }: Tests,
    names: &Names,
) -> TermTest {
    let Glm { contrast, .. } = &hypothesis.glm;
    let summariser = Summariser {
        names,
        ends: edges::pairs(names.regions.len()).collect(),
        has_t: contrast.is_some(),
        makes_claims: model.design.inseparable.is_empty(),
    };
    let clusters = edges.clusters.as_ref();
    let tested_components = clusters.map_or(&[][..], |clusters| &clusters.components);
    let component_p_values: Vec<f64> = tested_components.iter().map(|own| own.p_value).collect();
    let component = |tested| summariser.component(tested, &edges.effects);
    let as_tested = |f: f64| if summariser.has_t { f.sqrt() } else { f };
    TermTest {
        glm: Some(hypothesis.glm.clone()),
        tested: hypothesis.rows.len(),
        adjusted_for: model.adjusted_for.clone(),
        design: None,
        networks: networks.map(|tests| summariser.networks(&tests)),
        threshold: clusters.map(|clusters| as_tested(clusters.threshold)),
        components: Some(tested_components.iter().map(component).collect()),
        significant_components: was_flipped(&edges).then(|| summariser.count(&component_p_values)),
        edges: summariser.edges(edges),
        pairwise: None,
    }
}

fn was_flipped(tests: &Corrected) -> bool {
    tests.family_wise.iter().any(|p| !p.is_nan())
}

impl Summariser<'_> {
    fn count(&self, p_values: &[f64]) -> usize {
        p_values.iter().filter(|&&p| self.makes_claims && p <= SIGNIFICANCE).count()
    }

    fn ends(&self, edge: usize) -> [&str; 2] {
        let (from, to) = self.ends[edge];
        [&self.names.regions[from], &self.names.regions[to]]
    }

    /// The counts, and up to `listed_count` columns with the largest statistic. `names` gives the
    /// two regions or networks that a column joins.
    fn family<'n>(
        &self,
        tests: &Corrected,
        listed_count: usize,
        names: impl Fn(usize) -> [&'n str; 2],
    ) -> TestFamily {
        let sizes: Vec<f64> = tests.effects.iter().map(|effect| effect.f).collect();
        let difference = |column: usize| {
            let effect = tests.effects[column];
            let [from, to] = names(column);
            Difference {
                from: from.into(),
                to: to.into(),
                difference: self.has_t.then_some(effect.slope),
                effect_size: effect.size,
                r: effect.r,
                t: self.has_t.then_some(effect.t),
                f: (!self.has_t).then_some(effect.f),
                test_freedom: (!self.has_t).then_some(effect.test_freedom),
                freedom: Some(effect.freedom),
                p_value: effect.p,
                q_value: tests.q_values[column],
                p_fwe: tests.family_wise[column],
            }
        };
        TestFamily {
            tests: tests.effects.len(),
            significant_fdr: self.count(&tests.q_values),
            significant_fwe: was_flipped(tests).then(|| self.count(&tests.family_wise)),
            top: largest_first(&sizes).into_iter().take(listed_count).map(difference).collect(),
        }
    }

    fn edges(&self, tests: Corrected) -> EdgeTests {
        let family = self.family(&tests, self.names.top.edge_count(), |edge| self.ends(edge));
        let of_each = |value: fn(&Effect) -> f64| tests.effects.iter().map(value).collect();
        let (tfnbs, p_tfnbs) =
            tests.clusters.map(|own| (own.scores, own.score_p_values)).unwrap_or_default();
        let claimed_tfnbs = p_tfnbs.as_ref().filter(|_| family.significant_fwe.is_some());
        EdgeTests {
            difference: self.has_t.then(|| of_each(|effect| effect.slope)),
            effect_size: of_each(|effect| effect.size),
            t: self.has_t.then(|| of_each(|effect| effect.t)),
            f: (!self.has_t).then(|| of_each(|effect| effect.f)),
            test_freedom: (!self.has_t).then(|| of_each(|effect| effect.test_freedom)),
            freedom: Some(of_each(|effect| effect.freedom)),
            p_value: of_each(|effect| effect.p),
            q_value: tests.q_values,
            p_fwe: tests.family_wise,
            significant_tfnbs: claimed_tfnbs.map(|p_values| self.count(p_values)),
            tfnbs,
            p_tfnbs,
            family,
        }
    }

    fn networks(&self, tests: &Corrected) -> NetworkTests {
        let pairs = &self.names.network_pairs;
        NetworkTests {
            family: self.family(tests, pairs.len(), |pair| pairs[pair]),
            pairs: pairs.iter().map(|names| names.join(" - ")).collect(),
            means: None,
        }
    }

    fn component(&self, tested: &TestedComponent, effects: &[Effect]) -> Component {
        let mut regions: Vec<usize> =
            tested.edges.iter().flat_map(|&edge| <[usize; 2]>::from(self.ends[edge])).collect();
        regions.sort_unstable();
        regions.dedup();
        let edge = |&edge: &usize| {
            let [from, to] = self.ends(edge);
            ComponentEdge { from: from.into(), to: to.into() }
        };
        Component {
            size: tested.edges.len(),
            direction: match effects[tested.edges[0]].t {
                _ if !self.has_t => Direction::Any,
                t if t > 0.0 => Direction::Stronger,
                _ => Direction::Weaker,
            },
            p_fwe: tested.p_value,
            regions: pick(self.names.regions, &regions),
            edges: tested.edges.iter().map(edge).collect(),
            edge_index: tested.edges.clone(),
        }
    }
}
