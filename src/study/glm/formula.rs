//! Formulas such as `group*sex + age + age^2`.
//!
//! From the loosest sign to the tightest: `+` lists terms, `*` crosses them, `:` multiplies them
//! and `^` raises a column to a power. Brackets group, and backticks quote a heading.

use std::collections::BTreeMap;

use crate::base::{Error, Result, bad_usage};
use crate::cohort::find_column;

const SIGNS: [char; 7] = ['+', '*', ':', '^', '(', ')', '`'];
const MOST_TERMS: usize = 100;
const MOST_POWER: u8 = 5;
/// It also bounds how deep brackets can be.
const MOST_CHARACTERS: usize = 1000;

/// A product of columns: each one's position in the table, and its power. The empty product is the
/// intercept.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term(BTreeMap<usize, u8>);

impl Term {
    pub fn of(column: usize) -> Self {
        Self([(column, 1)].into())
    }

    pub fn powers(&self) -> impl Iterator<Item = (usize, u8)> {
        self.0.iter().map(|(&column, &power)| (column, power))
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.0.keys().copied()
    }

    pub fn has(&self, column: usize) -> bool {
        self.0.contains_key(&column)
    }

    pub fn is_interaction(&self) -> bool {
        self.0.len() > 1
    }

    pub fn without(&self, column: usize) -> Self {
        Self(self.powers().filter(|&(own, _)| own != column).collect())
    }

    pub fn only(&self, column: usize) -> Self {
        Self(self.powers().filter(|&(own, _)| own == column).collect())
    }

    /// As in R, a column times itself is itself.
    fn times(&self, other: &Self) -> Self {
        let mut product = self.clone();
        for (column, power) in other.powers() {
            let own = product.0.entry(column).or_default();
            *own = power.max(*own);
        }
        product
    }

    /// Each term that has one power of one column less.
    fn next_lower(&self) -> impl Iterator<Item = Self> {
        self.powers().map(|(column, power)| {
            let mut lower = self.without(column);
            lower.0.extend((power > 1).then_some((column, power - 1)));
            lower
        })
    }

    pub fn name(&self, headings: &[String]) -> String {
        let factor = |(column, power): (usize, u8)| match power {
            1 => headings[column].clone(),
            _ => format!("{}^{power}", headings[column]),
        };
        self.powers().map(factor).collect::<Vec<_>>().join(":")
    }
}

/// As a formula.
pub fn sum_of(terms: &[Term], headings: &[String]) -> String {
    terms.iter().map(|term| term.name(headings)).collect::<Vec<_>>().join(" + ")
}

/// The terms with all that they contain, each after its parts. Without those, a test would depend
/// on where a column's zero lies.
pub fn with_lower_terms(terms: &[Term]) -> Result<Vec<Term>> {
    fn add(term: &Term, all: &mut Vec<Term>) -> Result<()> {
        if term.0.is_empty() || all.contains(term) {
            return Ok(());
        }
        for lower in term.next_lower().collect::<Vec<_>>().iter().rev() {
            add(lower, all)?;
        }
        push_new(all, term.clone())
    }
    let mut all = Vec::new();
    terms.iter().try_for_each(|term| add(term, &mut all))?;
    Ok(all)
}

fn push_new(terms: &mut Vec<Term>, term: Term) -> Result<()> {
    if !terms.contains(&term) {
        terms.push(term);
    }
    if terms.len() > MOST_TERMS {
        return Err(bad_usage!("The formula has over {MOST_TERMS} terms. Cross fewer columns."));
    }
    Ok(())
}

/// The terms as they are written, without the intercept. `option` names the text in an error.
pub fn parse(option: &str, text: &str, headings: &[String]) -> Result<Vec<Term>> {
    if text.len() > MOST_CHARACTERS {
        return Err(bad_usage!(
            "'{option}' is over {MOST_CHARACTERS} characters long; shorten it."
        ));
    }
    let mut parser = Parser { option, text, rest: text, headings };
    if let Some((response, right_side)) = text.split_once('~') {
        if find_column(headings, response.trim()).is_ok() {
            return Err(parser.fault("connectivity is what is modelled, so put nothing before ~"));
        }
        parser.rest = right_side;
    }
    let mut terms = parser.sum()?;
    if !parser.rest.trim().is_empty() {
        return Err(parser.fault(&format!("'{}' is not expected there", parser.rest.trim())));
    }
    terms.retain(|term| !term.0.is_empty());
    if terms.is_empty() { Err(parser.fault("it names no column")) } else { Ok(terms) }
}

struct Parser<'a> {
    option: &'a str,
    text: &'a str,
    /// What is still to be read.
    rest: &'a str,
    headings: &'a [String],
}

impl<'a> Parser<'a> {
    fn sum(&mut self) -> Result<Vec<Term>> {
        let mut terms = self.crossing()?;
        while self.takes("+") {
            self.crossing()?.into_iter().try_for_each(|term| push_new(&mut terms, term))?;
        }
        Ok(terms)
    }

    fn crossing(&mut self) -> Result<Vec<Term>> {
        let mut terms = self.product()?;
        while self.takes("*") {
            let others = self.product()?;
            let crossed = products(&terms, &others)?;
            others.into_iter().chain(crossed).try_for_each(|term| push_new(&mut terms, term))?;
        }
        Ok(terms)
    }

    fn product(&mut self) -> Result<Vec<Term>> {
        let mut terms = self.factor()?;
        while self.takes(":") {
            terms = products(&terms, &self.factor()?)?;
        }
        Ok(terms)
    }

    fn factor(&mut self) -> Result<Vec<Term>> {
        if self.takes("(") {
            let terms = self.sum()?;
            return if self.takes(")") { Ok(terms) } else { Err(self.fault("a ) is missing")) };
        }
        let heading = self.heading()?;
        if heading == "1" {
            return Ok(vec![Term::default()]);
        }
        let column = find_column(self.headings, heading).map_err(|error| error.at(self.option))?;
        let power =
            if self.takes("^") || self.takes("**") { self.word().parse().ok() } else { Some(1) };
        match power {
            Some(power @ 1..=MOST_POWER) => Ok(vec![Term([(column, power)].into())]),
            _ => Err(self.fault(&format!("a power is a whole number from 1 to {MOST_POWER}"))),
        }
    }

    fn heading(&mut self) -> Result<&'a str> {
        if self.takes("`") {
            let quoted = self.rest.split_once('`');
            let (heading, rest) = quoted.ok_or_else(|| self.fault("a ` is missing"))?;
            self.rest = rest;
            return Ok(heading);
        }
        match self.word() {
            "" => Err(self.fault("a column's name is missing")),
            _ if self.rest.starts_with('(') => Err(self.fault(
                "there are no functions. Name codes in 'categorical', and put a heading that has \
                 brackets between backticks",
            )),
            // Headings match whatever their punctuation, so `-age` would pass for `age`.
            word if word.starts_with('-') || word.contains(" - ") && self.is_no_heading(word) => {
                Err(self.fault("no term can be taken away"))
            }
            word if word.contains('|') && self.is_no_heading(word) => Err(self.fault(
                "there are no random effects; sites, families and repeated scans are allowed for \
                 unasked",
            )),
            word => Ok(word),
        }
    }

    fn is_no_heading(&self, word: &str) -> bool {
        find_column(self.headings, word).is_err()
    }

    /// All up to the next sign.
    fn word(&mut self) -> &'a str {
        let (word, rest) = self.rest.split_at(self.rest.find(SIGNS).unwrap_or(self.rest.len()));
        self.rest = rest;
        word.trim()
    }

    fn takes(&mut self, sign: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(sign);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn fault(&self, cause: &str) -> Error {
        let Self { option, text, .. } = self;
        bad_usage!(
            "Cannot read {option}={text}: {cause}. Write a formula like group*sex + age + age^2, \
             and a test like group:sex."
        )
    }
}

fn products(firsts: &[Term], seconds: &[Term]) -> Result<Vec<Term>> {
    let mut terms = Vec::new();
    for first in firsts {
        seconds.iter().try_for_each(|second| push_new(&mut terms, first.times(second)))?;
    }
    Ok(terms)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn expanded(text: &str) -> Result<String> {
        let headings = ["group", "sex", "age", "IQ (full)"].map(String::from);
        Ok(sum_of(&with_lower_terms(&parse("formula", text, &headings)?)?, &headings))
    }

    #[test]
    fn terms_are_crossed_and_completed() {
        for (text, expected) in [
            ("group*sex + age + age^2", "group + sex + group:sex + age + age^2"),
            ("fc ~ 1 + Sex : GROUP", "group + sex + group:sex"),
            ("group*(sex + age)", "group + sex + age + group:sex + group:age"),
            ("age**2", "age + age^2"),
            ("age^3", "age + age^2 + age^3"),
            ("`IQ (full)` + iq_full", "IQ (full)"),
        ] {
            assert_eq!(expanded(text).unwrap(), expected);
        }
    }

    #[test]
    fn a_fault_names_its_cause() {
        for (text, cause) in [
            ("group +", "name is missing"),
            ("group + I(age^2)", "no functions"),
            ("(group + sex", ") is missing"),
            ("(group + sex)^2", "'^2' is not expected"),
            ("age^0.5", "whole number"),
            ("age ~ group", "nothing before ~"),
            ("group + -age", "taken away"),
            ("group - 1", "taken away"),
            ("group + (1|sex)", "random effects"),
            ("grop", "Did you mean 'group'"),
            ("group^5:sex^5:age^5", "100 terms"),
        ] {
            let message = expanded(text).unwrap_err().message;
            assert!(message.contains(cause), "{text}: {message}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::property_cases(300))]

        #[test]
        fn an_expanded_formula_expands_to_itself(text in "(group|sex|age|[+*:() ]|\\^2){1,9}") {
            if let Ok(once) = expanded(&text) {
                prop_assert_eq!(expanded(&once).unwrap(), once);
            }
        }
    }
}
