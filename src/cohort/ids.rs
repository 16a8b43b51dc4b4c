//! Comparing IDs, which tables, spreadsheets and file names each spell their own way.

/// Words before a person's number, which identify nobody.
const SUBJECT_WORDS: [&str; 3] = ["sub", "subj", "subject"];

/// Runs of letters and of digits, in lower case and without leading zeros.
fn runs(text: &str) -> Vec<String> {
    let mut runs = Vec::new();
    let mut rest = text.trim_start_matches(|letter: char| !letter.is_alphanumeric());
    while let Some(first) = rest.chars().next() {
        let is_other_kind = |letter: char| {
            !letter.is_alphanumeric() || letter.is_ascii_digit() != first.is_ascii_digit()
        };
        let (run, after) = rest.split_at(rest.find(is_other_kind).unwrap_or(rest.len()));
        let unpadded = run.trim_start_matches('0');
        runs.push(if unpadded.is_empty() { "0".into() } else { unpadded.to_lowercase() });
        rest = after.trim_start_matches(|letter: char| !letter.is_alphanumeric());
    }
    runs
}

/// A key that sorts 1000 after 999. The text is cut into runs of digits and of letters; numbers go
/// by their length and then their digits, and words come after them. The text itself breaks ties.
pub fn natural(text: &str) -> (Vec<(usize, String)>, String) {
    let with_rank = |run: String| (if is_number(&run) { run.len() } else { usize::MAX }, run);
    (runs(text).into_iter().map(with_rank).collect(), text.to_owned())
}

/// Whether the text is digits and nothing else.
pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// An ID without the `.0` or `,00` that a spreadsheet adds. Three zeros could be thousands.
fn without_zero_decimals(id: &str) -> &str {
    let is_zero = |decimals: &str| decimals.len() < 3 && decimals.bytes().all(|byte| byte == b'0');
    match id.split_once(['.', ',']) {
        Some((whole, decimals)) if is_number(whole) && is_zero(decimals) => whole,
        _ => id,
    }
}

/// The parts that identify: `27018`, `27018.0` and `sub-0027018` all give `["27018"]`.
pub fn tokens(id: &str) -> Vec<String> {
    let mut tokens = runs(without_zero_decimals(id));
    if tokens.len() > 1 {
        tokens.retain(|token| !SUBJECT_WORDS.contains(&token.as_str()));
    }
    tokens
}

/// The value of a BIDS entity, such as `01` for `ses` in `sub-3_ses-01_bold`.
pub fn entity<'a>(name: &'a str, key: &str) -> Option<&'a str> {
    name.split(['_', '/', '\\', '.']).find_map(|part| part.strip_prefix(key)?.strip_prefix('-'))
}

/// The same for IDs that differ only in punctuation, case, leading zeros or a `sub` before them:
/// `NDAR_INV7` and `sub-ndarinv7`. Saved models hold it, so it is part of their format.
pub fn loose_key(id: &str) -> String {
    let id = without_zero_decimals(id).to_lowercase();
    let after_word =
        |word: &&str| id.strip_prefix(word).filter(|rest| rest.starts_with(['-', '_']));
    let id = SUBJECT_WORDS.iter().find_map(after_word).unwrap_or(&id);
    tokens(&id.replace(|letter: char| !letter.is_alphanumeric(), "")).join("-")
}

/// The number of an ID that is words and then one number, such as `NYU_51`.
pub fn number_after_words(id: &str) -> Option<String> {
    let mut tokens = tokens(id);
    let number = tokens.pop().filter(|last| is_number(last))?;
    (!tokens.is_empty() && !tokens.iter().any(|token| is_number(token))).then_some(number)
}

/// Whether only punctuation stands between two of an ID's numbers.
pub fn divides_numbers(id: &str) -> bool {
    tokens(id).windows(2).any(|pair| pair.iter().all(|token| is_number(token)))
}

/// Whether a table's name and a scan's mean one session, task or run, as `ses-02`, `S2` and `2` do.
pub fn same_occasion(first: &str, second: &str) -> bool {
    // A scan may name two things, as `drug_pre` does, and a table only one.
    if second.contains('_') && second.split('_').any(|part| part.eq_ignore_ascii_case(first)) {
        return true;
    }
    let first = runs(first);
    let second = runs(second);
    let adds_one_word = |long: &[String], short: &[String]| {
        long.split_first().is_some_and(|(word, rest)| !is_number(word) && rest == short)
    };
    first.concat() == second.concat()
        || adds_one_word(&first, &second)
        || adds_one_word(&second, &first)
}

/// The site, and whether this is a patient, from a REST-meta-MDD ID such as `S20-1-0007`.
pub fn rest_meta_mdd(id: &str) -> Option<(&str, bool)> {
    match id.split('-').collect::<Vec<_>>()[..] {
        [site, group @ ("1" | "2"), number]
            if is_number(site.strip_prefix('S')?) && is_number(number) =>
        {
            Some((site, group == "1"))
        }
        _ => None,
    }
}
