//! Whose scan this is, and which of theirs: the one model of person, session, task and run.
//!
//! A session is one visit, and a task what the person did in the scanner. Runs are the recordings
//! of one task in one session. Every layout puts what it knows into a [`ScanName`].

use super::ids::is_number;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ScanName {
    pub person: String,
    pub session: Option<String>,
    pub task: Option<String>,
    /// BIDS's `acq`: a protocol, of which one session may have several.
    pub acquisition: Option<String>,
    /// The parts of the name that tell runs apart, such as `dir-AP` and `run-2`.
    pub run: Vec<String>,
}

/// The two things by which a person's scans differ, and which a table may name too.
#[derive(Clone, Copy)]
pub enum Occasion {
    Session,
    Task,
}

impl Occasion {
    pub fn of(self, name: &ScanName) -> Option<&str> {
        match self {
            Self::Session => name.session.as_deref(),
            Self::Task => name.task.as_deref(),
        }
    }

    /// Whether these scans name more than one.
    pub fn varies<'a>(self, names: impl Iterator<Item = &'a ScanName>) -> bool {
        let mut values = names.filter_map(|name| self.of(name));
        values.next().is_some_and(|first| values.any(|other| other != first))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Entity {
    Session,
    Task,
    Acquisition,
    Run,
    /// All runs together.
    Concatenation,
}

/// BIDS's keys, and three more in common use. After the first part of a name they are always keys.
const KEYS: [(&str, Entity); 8] = [
    ("ses", Entity::Session),
    ("session", Entity::Session),
    ("visit", Entity::Session),
    ("task", Entity::Task),
    ("condition", Entity::Task),
    ("acq", Entity::Acquisition),
    ("run", Entity::Run),
    ("dir", Entity::Run),
];
/// These name a session if one digit follows, as in `P07_tp2`.
const SHORT_SESSION_KEYS: [&str; 8] = ["sess", "scan", "timepoint", "time", "tp", "wave", "t", "v"];
const SESSION_WORDS: [&str; 5] = ["pre", "post", "baseline", "followup", "retest"];
const CONCATENATION_WORDS: [&str; 2] = ["concat", "concatenated"];
/// A longer number is more likely a person's than a session's or a run's.
const MOST_DIGITS: usize = 2;

/// A stretch of a name between underscores; `session_1` counts as one.
struct Part {
    text: String,
    /// What it names and its value, unless it belongs to the person.
    entity: Option<(Entity, String)>,
    /// Whether it could also be a part of a person's ID.
    is_doubtful: bool,
}

impl ScanName {
    /// From an ID or a file's stem, such as `sub-1_ses-2_run-1`, `P07_post` or `9001_session_2`.
    pub fn parse(name: &str) -> Self {
        let mut parsed = Self::default();
        let mut of_person = Vec::new();
        for Part { text, entity, .. } in parts(name) {
            match entity {
                None => of_person.push(text),
                Some((Entity::Run, _)) => parsed.run.push(text),
                Some((Entity::Session, value)) => extend(&mut parsed.session, value),
                Some((Entity::Task, value)) => extend(&mut parsed.task, value),
                Some((Entity::Acquisition, value)) => extend(&mut parsed.acquisition, value),
                Some((Entity::Concatenation, _)) => {}
            }
        }
        Self { person: of_person.join("_"), ..parsed }
    }

    /// A name without only those parts that cannot be a person's.
    pub fn sure_person(name: &str) -> String {
        let kept = parts(name).into_iter().filter(|part| part.entity.is_none() || part.is_doubtful);
        kept.map(|part| part.text).collect::<Vec<_>>().join("_")
    }

    /// The session and the task together.
    pub fn occasion(&self) -> String {
        [&self.session, &self.task].map(|value| value.as_deref().unwrap_or_default()).join("/")
    }

    /// The name that all runs of one scan share.
    pub fn without_run(&self) -> Self {
        Self { run: Vec::new(), ..self.clone() }
    }
}

/// A name may have two parts of one kind, as `visit1_pre` has.
fn extend(value: &mut Option<String>, more: String) {
    *value = Some(value.take().into_iter().chain([more]).collect::<Vec<_>>().join("_"));
}

/// An ID without its parts that name a run.
pub fn id_without_run(id: &str) -> String {
    let kept = parts(id).into_iter().filter(|part| !matches!(part.entity, Some((Entity::Run, _))));
    kept.map(|part| part.text).collect::<Vec<_>>().join("_")
}

fn parts(name: &str) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    let name = name.replace("-ses-", "_ses-").replace("-run-", "_run-");
    let mut texts = name.split('_').peekable();
    while let Some(text) = texts.next() {
        let number = texts.peek().filter(|next| is_number(next) && next.len() <= MOST_DIGITS);
        if let Some(&number) = number
            && let Some(entity) = key_before_number(text, parts.last())
        {
            texts.next();
            let entity = Some((entity, number.to_owned()));
            parts.push(Part { text: format!("{text}_{number}"), entity, is_doubtful: true });
        } else {
            let number_follows = texts.peek().is_some_and(|next| is_number(next));
            parts.push(single_part(text, parts.is_empty(), number_follows));
        }
    }
    // Without a number of their own, as in `run1` or `study_session_12`, the number is the person.
    let has_digit = |part: &Part| part.text.contains(|letter: char| letter.is_ascii_digit());
    if !parts.iter().any(|part| part.entity.is_none() && has_digit(part)) {
        for part in parts.iter_mut().filter(|part| part.is_doubtful) {
            part.entity = None;
        }
    }
    parts
}

/// What a word names when an underscore and a number follow it.
fn key_before_number(word: &str, before: Option<&Part>) -> Option<Entity> {
    // ADHD-200's runs are named `session_1_rest_2`.
    let follows_session =
        before.is_some_and(|part| matches!(part.entity, Some((Entity::Session, _))));
    if follows_session && word == "rest" {
        return Some(Entity::Run);
    }
    KEYS.iter().find(|(key, _)| word.eq_ignore_ascii_case(key)).map(|&(_, entity)| entity)
}

fn single_part(text: &str, is_first: bool, number_follows: bool) -> Part {
    let after = |key: &str| {
        let (start, rest) = text.split_at_checked(key.len())?;
        start.eq_ignore_ascii_case(key).then_some(rest)
    };
    let part = |entity, value: &str, is_doubtful| Part {
        text: text.into(),
        entity: Some((entity, value.into())),
        is_doubtful,
    };
    for (key, entity) in KEYS {
        let Some(rest) = after(key) else { continue };
        if let Some(value) = rest.strip_prefix('-') {
            return part(entity, value, is_first);
        }
        let is_long = rest.len() > MOST_DIGITS;
        // CONN pads its conditions, but `run007` is a person.
        if is_number(rest) && (!is_long || entity == Entity::Task) {
            return part(entity, rest, is_first || is_long);
        }
    }
    let is_digit = |rest: &str| rest.len() == 1 && is_number(rest);
    let is_numbered =
        !number_follows && SHORT_SESSION_KEYS.iter().any(|key| after(key).is_some_and(is_digit));
    let is_word = SESSION_WORDS.iter().any(|word| text.eq_ignore_ascii_case(word));
    // At the start of a name, `T1` may be a site, and `test` the other half of `train`.
    if is_word || !is_first && (is_numbered || text.eq_ignore_ascii_case("test")) {
        return part(Entity::Session, text, true);
    }
    if CONCATENATION_WORDS.iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return part(Entity::Concatenation, text, true);
    }
    Part { text: text.into(), entity: None, is_doubtful: false }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_usual_spellings_give_person_session_and_run() {
        for (name, person, session, run) in [
            ("sub-1_ses-b_task-rest_dir-AP_run-2", "sub-1", Some("b"), "dir-AP run-2"),
            ("sub-ann-ses-2", "sub-ann", Some("2"), ""),
            ("x9001_session_1_rest_2_aal", "x9001_aal", Some("1"), "rest_2"),
            ("P07_Post", "P07", Some("Post"), ""),
            ("pre_P07_run1", "P07", Some("pre"), "run1"),
            ("P07_tp2", "P07", Some("tp2"), ""),
            ("UM_1_0050272", "UM_1_0050272", None, ""),
            ("study_session_12", "study_session_12", None, ""),
            ("test_07", "test_07", None, ""),
            ("HC_rest_07", "HC_rest_07", None, ""),
            ("P7_visit1_pre_run2", "P7", Some("1_pre"), "run2"),
            ("P7_concat", "P7", None, ""),
            ("ADNI2_T1_07", "ADNI2_T1_07", None, ""),
            ("site1_run007", "site1_run007", None, ""),
            ("run7", "run7", None, ""),
        ] {
            let parsed = ScanName::parse(name);
            assert_eq!(parsed.person, person);
            assert_eq!(parsed.session.as_deref(), session, "{name}");
            assert_eq!(parsed.run.join(" "), run, "{name}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::property_cases(300))]

        #[test]
        fn a_session_and_a_run_never_change_the_person(
            person in "[A-Z]{1,4}[-_]?[0-9]{2,6}",
            session in "(ses-[a-z0-9]{1,3}|session_[1-9]|visit[1-9]|post)",
            run in "run[-_]?[1-9]",
        ) {
            let id = format!("{person}_{session}_{run}");
            prop_assert_eq!(&ScanName::parse(&id).person, &person);
            prop_assert_eq!(id_without_run(&id), format!("{person}_{session}"));
        }
    }
}
