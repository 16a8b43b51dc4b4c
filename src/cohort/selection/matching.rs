//! A sample whose classes are alike in some columns. It never looks at connectivity.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use ndarray::Array2;

use crate::base::{Result, bad_data, bad_usage, list};
use crate::cohort::column::Levels;
use crate::cohort::folds::{Kinship, Person};
use crate::cohort::record::{Balance, MatchedSample};
use crate::cohort::{Cohort, Outcome};
use crate::stats::matching::{ByClass, MOST_DIFFERENCE, matched_sets, standardised_difference};
use crate::stats::mean;

/// With fewer of each class, a balance would be luck.
const FEWEST_SETS: usize = 5;

/// One column, with a value for each person.
enum Criterion {
    /// Partners are near each other. A person's value is the mean over their scans.
    Numbers(Vec<f64>),
    /// Partners have the same level, which is that of their first scan.
    Levels(Vec<usize>),
}

/// Those who may be matched, in the order of IDs.
struct Candidates {
    people: Vec<Person>,
    classes: Vec<usize>,
    class_count: usize,
}

impl Cohort {
    /// Keeps as many of each class, at each site, and records their balance.
    pub(super) fn keep_matched(&mut self, headings: &[String]) -> Result<()> {
        let columns = self.columns_to_match(headings)?;
        *self = self.labelled()?.with_covariates()?;
        let table = self.clone();
        let labels = table.outcome()?;
        let is_complete =
            |&row: &usize| columns.iter().all(|&own| !table.scans[row].cells[own].is_empty());
        let labels = labels.select(&Vec::from_iter((0..table.size()).filter(is_complete)));
        self.exclude("with every value to match on", |_, scan| {
            let lacking = columns.iter().find(|&&column| scan.cells[column].is_empty())?;
            Some(format!("no value for '{}'", table.columns[*lacking]))
        });
        let candidates = Candidates::of(self, &labels)?;
        for (class, name) in labels.classes.iter().enumerate() {
            let count = candidates.classes.iter().filter(|&&own| own == class).count();
            if count < FEWEST_SETS {
                return Err(bad_data!(
                    "Matching needs {FEWEST_SETS} people of each class with a value for {}, and \
                     '{name}' has {count}. Correct the table, or leave it out with 'where'.",
                    list(self.column_names(&columns))
                ));
            }
        }
        let criteria = columns.iter().map(|&column| candidates.criterion(self, column));
        let criteria: Vec<Criterion> = criteria.collect::<Result<_>>()?;
        let kept = candidates.matched(&criteria, &self.sites());
        if kept.len() < FEWEST_SETS * candidates.class_count {
            return Err(bad_data!(
                "Fewer than {FEWEST_SETS} people of each class can be matched within site on {}, \
                 with standardised differences under {MOST_DIFFERENCE}: the classes hardly \
                 overlap. Match on fewer columns, or across sites with site=none.",
                list(self.column_names(&columns))
            ));
        }

        let everyone = Vec::from_iter(0..candidates.people.len());
        let balance = |(&column, criterion): (&usize, &Criterion)| Balance {
            column: self.columns[column].clone(),
            is_exact: matches!(criterion, Criterion::Levels(_)),
            before: candidates.difference(criterion, &everyone),
            after: candidates.difference(criterion, &kept),
        };
        let rows: HashSet<usize> =
            kept.iter().flat_map(|&person| &candidates.people[person]).copied().collect();
        let left_out = (0..self.size()).filter(|row| !rows.contains(row));
        let sample = MatchedSample {
            balance: columns.iter().zip(&criteria).map(balance).collect(),
            within: self.roles.site.map(|site| self.columns[site].clone()),
            people_before: everyone.len(),
            people: kept.len(),
            left_out: left_out.map(|row| self.scans[row].id.clone()).collect(),
        };
        Arc::make_mut(&mut self.record).matching = Some(sample);
        self.exclude("in the matched sample", |row, _| {
            (!rows.contains(&row)).then(|| "not matched".into())
        });
        Ok(())
    }

    fn columns_to_match(&self, headings: &[String]) -> Result<Vec<usize>> {
        let mut columns = Vec::new();
        for heading in headings {
            let column = self.find_column(heading).map_err(|error| error.at("match_on"))?;
            if Some(column) == self.roles.label {
                return Err(bad_usage!("'{heading}' is the label; take it out of 'match_on'."));
            }
            if !columns.contains(&column) {
                columns.push(column);
            }
        }
        Ok(columns)
    }
}

impl Candidates {
    fn of(cohort: &Cohort, labels: &Outcome) -> Result<Self> {
        if labels.is_continuous() {
            return Err(bad_data!(
                "'match_on' needs a label of classes, and this one is a number. Leave it out: \
                 tests adjust for age, sex and motion in any case."
            ));
        }
        let people: Vec<Person> = Kinship::of(cohort).families.into_iter().flatten().collect();
        let class_of = |rows: &Person| {
            if rows.iter().any(|&row| labels.values[row] != labels.values[rows[0]]) {
                return Err(bad_data!(
                    "'match_on' matches people, but the label varies within {}. Such scans are \
                     paired already; leave it out, or make the label the people's group.",
                    cohort.scans[rows[0]].person
                ));
            }
            Ok(labels.values[rows[0]] as usize)
        };
        let classes = people.iter().map(class_of).collect::<Result<_>>()?;
        Ok(Self { people, classes, class_count: labels.width() })
    }

    fn criterion(&self, cohort: &Cohort, position: usize) -> Result<Criterion> {
        let column = cohort.column(position);
        let Levels { names, codes } = column.levels();
        let are_names = cohort.roles.holds_names(position) || names.len() <= 2;
        let people = self.people.iter();
        Ok(match if are_names { None } else { column.numbers()? } {
            Some(values) => Criterion::Numbers(
                people.map(|rows| mean(rows.iter().map(|&row| values[row]))).collect(),
            ),
            None => Criterion::Levels(people.map(|rows| codes[rows[0]]).collect()),
        })
    }

    /// The people who are kept.
    fn matched(&self, criteria: &[Criterion], sites: &Levels) -> Vec<usize> {
        let mut numbers = Vec::new();
        let mut levels = Vec::new();
        for criterion in criteria {
            match criterion {
                Criterion::Numbers(values) => numbers.push(values),
                Criterion::Levels(codes) => levels.push(codes),
            }
        }
        let mut strata: BTreeMap<Vec<usize>, ByClass> = BTreeMap::new();
        for (person, rows) in self.people.iter().enumerate() {
            let key = levels.iter().map(|codes| codes[person]).chain([sites.codes[rows[0]]]);
            let stratum = strata.entry(key.collect()).or_insert(vec![Vec::new(); self.class_count]);
            stratum[self.classes[person]].push(person);
        }
        let shape = (self.people.len(), numbers.len());
        let values = Array2::from_shape_fn(shape, |(person, column)| numbers[column][person]);
        matched_sets(values.view(), &strata.into_values().collect::<Vec<_>>()).concat()
    }

    /// The standardised difference among some people. For levels it is that of the share of the
    /// level that differs most, with no sign.
    fn difference(&self, criterion: &Criterion, people: &[usize]) -> f64 {
        let difference_in = |value: &dyn Fn(usize) -> f64| {
            let mut groups = vec![Vec::new(); self.class_count];
            for &person in people {
                groups[self.classes[person]].push(value(person));
            }
            standardised_difference(&groups)
        };
        match criterion {
            Criterion::Numbers(values) => difference_in(&|person| values[person]),
            Criterion::Levels(codes) => {
                let levels: HashSet<usize> = codes.iter().copied().collect();
                let of_level = |level| difference_in(&|person| f64::from(codes[person] == level));
                levels.into_iter().map(|level| of_level(level).abs()).fold(0.0, f64::max)
            }
        }
    }
}
