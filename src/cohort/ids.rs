//! Comparing IDs, which tables, spreadsheets and file names each spell their own way.

/// Words before a person's number, which identify nobody.
const SUBJECT_WORDS: [&str; 3] = ["sub", "subj", "subject"];
/// What tells one person's scans apart in a name: BIDS entities, and two words in common use.
const VISIT_KEYS: [&str; 7] = ["ses", "session", "run", "visit", "task", "acq", "dir"];

/// Runs of letters and of digits, in lower case and without leading zeros.
fn runs(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.to_lowercase().chars().collect();
    let kind = |c: &char| (c.is_ascii_digit(), c.is_alphanumeric());
    let chunks =
        characters.chunk_by(|a, b| kind(a) == kind(b)).filter(|run| run[0].is_alphanumeric());
    let unpadded = |run: &[char]| {
        let zero_count = run.iter().take_while(|&&c| c == '0').count().min(run.len() - 1);
        run[zero_count..].iter().collect()
    };
    chunks.map(unpadded).collect()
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

/// The name without parts such as `ses-2` or `run1`, which tell one person's scans apart.
pub fn person_of(name: &str) -> String {
    let mut parts = name.split('_');
    let mut person = parts.next().unwrap_or_default().to_owned();
    for part in parts.filter(|part| !is_visit(part)) {
        person.push('_');
        person.push_str(part);
    }
    person
}

/// Whether a part of a name is one of `VISIT_KEYS` followed by a dash or a number.
fn is_visit(part: &str) -> bool {
    let part = part.to_lowercase();
    let mut values = VISIT_KEYS.iter().filter_map(|key| part.strip_prefix(key));
    values.any(|value| value.starts_with('-') || is_number(value))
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
