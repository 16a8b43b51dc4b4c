//! Comparing IDs, which tables, spreadsheets and file names each spell their own way.

/// Runs of letters and of digits, in lower case and without leading zeros.
fn runs(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.to_lowercase().chars().collect();
    let kind = |c: &char| (c.is_ascii_digit(), c.is_alphanumeric());
    let runs =
        characters.chunk_by(|a, b| kind(a) == kind(b)).filter(|run| run[0].is_alphanumeric());
    let unpadded = |run: &[char]| {
        let zeros = run.iter().take_while(|&&c| c == '0').count().min(run.len() - 1);
        run[zeros..].iter().collect()
    };
    runs.map(unpadded).collect()
}

/// A key that sorts 1000 after 999.
pub fn natural(text: &str) -> (Vec<(usize, String)>, String) {
    let weighed = |run: String| (if is_number(&run) { run.len() } else { usize::MAX }, run);
    (runs(text).into_iter().map(weighed).collect(), text.to_owned())
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The parts that identify: `27018`, `27018.0` and `sub-0027018` all give `["27018"]`.
pub fn tokens(id: &str) -> Vec<String> {
    let whole = id.split_once(['.', ',']).filter(|(whole, rest)| {
        is_number(whole) && rest.len() < 3 && rest.bytes().all(|b| b == b'0')
    });
    let mut tokens = runs(whole.map_or(id, |(whole, _)| whole));
    if tokens.len() > 1 {
        tokens.retain(|token| !["sub", "subj", "subject"].contains(&token.as_str()));
    }
    tokens
}

/// The value of a BIDS entity, such as `01` for `ses` in `sub-3_ses-01_bold`.
pub fn entity<'a>(name: &'a str, key: &str) -> Option<&'a str> {
    name.split(['_', '/', '\\', '.']).find_map(|part| part.strip_prefix(key)?.strip_prefix('-'))
}

/// The name without parts such as `ses-2` or `run1`, which tell one person's scans apart.
pub fn person_of(name: &str) -> String {
    let is_visit = |part: &&str| {
        let part = part.to_lowercase();
        let mut rests = ["ses", "session", "run", "visit", "task", "acq", "dir"]
            .into_iter()
            .filter_map(|key| part.strip_prefix(key));
        rests.any(|rest| rest.starts_with('-') || is_number(rest))
    };
    let mut parts = name.split('_');
    parts
        .next()
        .into_iter()
        .chain(parts.filter(|part| !is_visit(part)))
        .collect::<Vec<_>>()
        .join("_")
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
