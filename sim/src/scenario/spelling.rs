use quorate_core::settings::normalize_name;

/// More names than this are no help in a message.
const MOST_LISTED: usize = 24;
/// No valid name comes near this length, and comparing costs the product of two lengths.
const LONGEST_COMPARED: usize = 100;

/// Reads `5`, `5.0` or `5e3`. A huge number saturates, so that the caller can name its limit.
pub fn parse_whole(text: &str) -> Result<u64, String> {
    let text = text.trim();
    // In much of the world, 1.000 is a thousand.
    if text.ends_with(".000") {
        return Err(format!("{text:?} can be read in two ways: write it without the point"));
    }
    let numeric = text.trim_start_matches('+').starts_with(|first: char| first.is_ascii_digit());
    let float = text.parse::<f64>().ok().filter(|number| numeric && number.trunc() == *number);
    let whole = text.parse().ok().or(float.map(|number| number as u64));
    whole.ok_or_else(|| format!("{text:?} is not a whole number of 0 or more"))
}

/// A message that refuses `name` as a `what`, with the nearest of the `known` names, or else all of them.
///
/// ```
/// let message = quorate_sim::scenario::unknown_name("verb", "crsh", ["crash", "leave"]);
/// assert_eq!(message, "unknown verb `crsh`: did you mean `crash`?");
/// ```
pub fn unknown_name<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let refusal = format!("unknown {what} `{name}`");
    match nearest(name, &known) {
        Some(nearest) => format!("{refusal}: did you mean `{nearest}`?"),
        None if (1..=MOST_LISTED).contains(&known.len()) => format!("{refusal}: use one of {}", known.join(", ")),
        None => refusal,
    }
}

fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    if name.len() > LONGEST_COMPARED {
        return None;
    }
    let name = normalize_name(name);
    let (distance, closest) =
        known.iter().map(|&it| (strsim::damerau_levenshtein(&name, it), it)).min_by_key(|&(distance, _)| distance)?;
    if distance <= name.chars().count().max(closest.len()).div_ceil(3) {
        return Some(closest);
    }
    let extends = |long: &str, short: &str| short.len() >= 3 && long.starts_with(short);
    known.iter().copied().find(|it| extends(it, &name) || extends(&name, it))
}
