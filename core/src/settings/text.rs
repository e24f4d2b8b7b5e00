//! Names, durations and ratios as people type them. Files and flags both come through here.

use std::time::Duration;

use crate::Ratio;

const MILLION: u128 = 1_000_000;
const LONGEST_MICROS: u128 = 36_500 * 86_400 * MILLION;

const UNITS: [(&[&str], u128); 6] = [
    (&["d", "day", "days"], 86_400 * MILLION),
    (&["h", "hr", "hrs", "hour", "hours"], 3_600 * MILLION),
    (&["m", "min", "mins", "minute", "minutes"], 60 * MILLION),
    (&["s", "sec", "secs", "second", "seconds"], MILLION),
    (&["ms", "msec", "msecs", "millis", "millisecond", "milliseconds"], 1_000),
    (&["us", "µs", "μs", "microsecond", "microseconds"], 1),
];

/// The plain spelling of a name: trimmed, in lower case, and with `-` between its words.
pub fn normalize_name(name: &str) -> String {
    let words: Vec<&str> = name.split_whitespace().collect();
    words.join("-").to_lowercase().replace('_', "-")
}

/// Reads `1500ms`, `1.5s`, `1m30s`, `2 min` or `0`, up to 100 years. The error says what is wrong.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let lower = text.trim().to_lowercase();
    let not_a_duration = || format!("{text:?} is not a duration such as 500ms, 1.5s or 1m30s");
    match millionths(&lower) {
        Some(0) => return Ok(Duration::ZERO),
        Some(_) => return Err(format!("{lower} has no unit: write {lower}s or {lower}ms")),
        None if lower.starts_with('-') => return Err(format!("{text:?} is negative")),
        None if lower.is_empty() => return Err(not_a_duration()),
        None => {}
    }
    let (mut rest, mut total, mut last_unit) = (lower.as_str(), 0, u128::MAX);
    while !rest.is_empty() {
        let (number, after) = split_while(rest, |c| c.is_ascii_digit() || c == '.');
        let (unit, after) = split_while(after, char::is_alphabetic);
        let amount = millionths(number).filter(|_| !unit.is_empty()).ok_or_else(not_a_duration)?;
        let Some(&(_, micros)) = UNITS.iter().find(|(names, _)| names.contains(&unit)) else {
            return Err(format!("{text:?} has the unknown unit `{unit}`: use ms, s, m, h or d"));
        };
        if micros >= last_unit {
            return Err(format!("{text:?} must name each unit once, the largest first"));
        }
        (rest, total, last_unit) = (after, total + amount * micros, micros);
    }
    match total / MILLION {
        micros if micros > LONGEST_MICROS => Err(format!("{text:?} is longer than the limit of 100 years")),
        0 if total > 0 => Err(format!("{text:?} is shorter than a microsecond")),
        micros => Ok(Duration::from_micros(micros as u64)),
    }
}

/// The shortest exact spelling that [`parse_duration`] reads back, such as `90s` or `1500ms`.
pub fn format_duration(duration: Duration) -> String {
    let micros = duration.as_micros();
    if micros == 0 {
        return "0s".to_owned();
    }
    match UNITS[..5].iter().find(|(_, unit)| micros.is_multiple_of(*unit)) {
        Some((names, unit)) => format!("{}{}", micros / unit, names[0]),
        None => format!("{}.{:03}", micros / 1_000, micros % 1_000).trim_end_matches('0').to_owned() + "ms",
    }
}

/// Reads `0.1`, `1e-3` or `10%`. The error says what is wrong.
pub fn parse_ratio(text: &str) -> Result<Ratio, String> {
    let trimmed = text.trim();
    let (number, scale) = trimmed.strip_suffix('%').map_or((trimmed, 1e6), |number| (number.trim_end(), 1e4));
    // Parsing, multiplying and rounding are all fixed by IEEE 754.
    let value = number.parse::<f64>().ok().filter(|value| value.is_finite() && *value >= 0.0);
    let scaled = value.ok_or_else(|| format!("{text:?} is not a number such as 0.1 or 10%"))? * scale;
    if scaled > f64::from(u32::MAX) {
        return Err(format!("{trimmed} is too large"));
    }
    if scaled > 0.0 && scaled < 0.5 {
        return Err(format!("{trimmed} is smaller than a millionth"));
    }
    Ok(Ratio::from_millionths(scaled.round() as u32))
}

fn split_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    let (kept, rest) = text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()));
    (kept, rest.trim_start())
}

/// A plain decimal number in millionths, rounded up.
fn millionths(number: &str) -> Option<u128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    if !digits(whole) || !digits(fraction) || whole.len() + fraction.len() == 0 {
        return None;
    }
    // An absurd number saturates, so that the caller can name the limit.
    let whole = if whole.is_empty() { 0 } else { whole.parse::<u64>().unwrap_or(u64::MAX) };
    let (kept, beyond) = fraction.split_at(fraction.len().min(6));
    let fraction: u128 = format!("{kept:0<6}").parse().ok()?;
    Some(u128::from(whole) * MILLION + fraction + u128::from(beyond.bytes().any(|byte| byte != b'0')))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn spellings_of_one_duration_agree() {
        for text in ["90s", "1m30s", "1.5 min", " 1M 30S ", "90000ms", "0.025h"] {
            assert_eq!(parse_duration(text), Ok(Duration::from_secs(90)), "{text}");
        }
        assert_eq!(parse_duration("0"), Ok(Duration::ZERO));
    }

    #[test]
    fn unclear_durations_are_refused_with_the_cause() {
        for (text, cause) in [
            ("5", "no unit"),
            ("-1s", "negative"),
            ("1m30", "not a duration"),
            ("1,5s", "not a duration"),
            ("", "not a duration"),
            ("3 weeks", "unknown unit"),
            ("1s1s", "each unit once"),
            ("99999999999999999999999d", "100 years"),
            ("0.0000001ms", "microsecond"),
        ] {
            let error = parse_duration(text).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn ratios_take_percentages_and_exponents() {
        for text in ["0.1", "10%", " 10 % ", "1e-1", ".1"] {
            assert_eq!(parse_ratio(text), Ok(Ratio::from_percent(10)), "{text}");
        }
        for text in ["-0.1", "NaN", "inf", "0,1", "1e-9", "1e9"] {
            assert!(parse_ratio(text).is_err(), "{text}");
        }
    }

    proptest! {
        #[test]
        fn durations_round_trip(micros in 0u64..1 << 50, scale in 0u32..9) {
            let duration = Duration::from_micros(micros - micros % 10u64.pow(scale));
            prop_assert_eq!(parse_duration(&format_duration(duration)), Ok(duration));
        }

        #[test]
        fn ratios_round_trip(millionths: u32) {
            let ratio = Ratio::from_millionths(millionths);
            prop_assert_eq!(parse_ratio(&ratio.to_string()), Ok(ratio));
        }
    }
}
