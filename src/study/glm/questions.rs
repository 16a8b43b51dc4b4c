//! What the options `formula` and `test` ask.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::formula::{Term, parse, with_lower_terms};
use crate::base::{Result, bad_usage};
use crate::cohort::Cohort;

const MOST_TESTS: usize = 100;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct FormulaOptions {
    /// The model of each edge, such as group*sex + age + age^2. Site, covariates and the nuisances
    /// are added.
    formula: Option<String>,
    /// The terms to test, such as group:sex, or scores such as ados,srs, which then share their
    /// corrections; age+age^2 tests two together. Unless set: the label, or the formula's first
    /// term.
    test: Option<Vec<String>>,
}

/// One test.
pub struct Question {
    /// All of its model, each after its parts.
    pub(super) terms: Vec<Term>,
    /// Those that are tested together.
    pub(super) tested: Vec<Term>,
    /// Whether the user wrote the model, and so must have all of it or an error.
    pub(super) is_written: bool,
}

impl FormulaOptions {
    /// A tested term that the formula lacks is added to it, for that test alone.
    pub fn questions(&self, cohort: &Cohort) -> Result<Vec<Question>> {
        let headings = &cohort.columns;
        let formula = self.formula.as_deref().map(|text| parse("formula", text, headings));
        let formula = formula.transpose()?.unwrap_or_default();
        let mut tests: Vec<Vec<Term>> = Vec::new();
        for text in self.test.iter().flatten() {
            // In SPSS `a*b` is the interaction alone, and in R all three terms.
            if text.replace("**", "^").contains('*') && !text.contains('`') {
                return Err(bad_usage!(
                    "test={text} is ambiguous. For the interaction write {}, and to test several \
                     terms together join them with +.",
                    text.replace('*', ":")
                ));
            }
            let tested = parse("test", text, headings)?;
            if !tests.contains(&tested) {
                tests.push(tested);
            }
            if tests.len() > MOST_TESTS {
                return Err(bad_usage!("'test' has over {MOST_TESTS} terms. Name fewer."));
            }
        }
        let is_written = !formula.is_empty() || !tests.is_empty();
        if tests.is_empty() {
            tests.push(vec![default_test(cohort, &formula)?]);
        }
        let question = |tested: Vec<Term>| {
            let terms = with_lower_terms(&[&formula[..], &tested].concat())?;
            Ok(Question { terms, tested, is_written })
        };
        tests.into_iter().map(question).collect()
    }
}

fn default_test(cohort: &Cohort, formula: &[Term]) -> Result<Term> {
    let Some(first) = formula.first() else { return cohort.label_column().map(Term::of) };
    let label = cohort.roles.label.map(Term::of).filter(|label| formula.contains(label));
    Ok(label.unwrap_or_else(|| first.clone()))
}

impl Question {
    pub fn has(&self, column: usize) -> bool {
        self.terms.iter().any(|term| term.has(column))
    }

    /// The columns of the model, in the order in which they come.
    pub(super) fn columns(&self) -> Vec<usize> {
        columns_of(&self.terms)
    }

    pub(super) fn tested_columns(&self) -> Vec<usize> {
        columns_of(&self.tested)
    }

    /// Whether some term has a power of the column.
    pub(super) fn raises(&self, column: usize) -> bool {
        self.terms.iter().flat_map(Term::powers).any(|(own, power)| own == column && power > 1)
    }

    pub(super) fn untested(&self) -> impl Iterator<Item = &Term> {
        self.terms.iter().filter(|term| !self.tested.contains(term))
    }
}

fn columns_of(terms: &[Term]) -> Vec<usize> {
    let mut columns = Vec::new();
    for column in terms.iter().flat_map(Term::columns) {
        if !columns.contains(&column) {
            columns.push(column);
        }
    }
    columns
}
