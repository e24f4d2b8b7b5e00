//! Parsers for the values of flags, which take the same spellings as files.

use std::time::Duration;

use quorate_core::settings::{normalize_name, parse_duration};
use quorate_sim::scenario::limits;
use quorate_sim::scenario::parse_whole;

pub(crate) fn seed(text: &str) -> Result<u64, String> {
    Some(parse_whole(text)?).filter(|&seed| seed <= limits::SEED).ok_or_else(|| "a seed must be below 2^53".to_owned())
}

/// A whole number of at least 1.
pub(crate) fn count(text: &str) -> Result<u64, String> {
    Some(parse_whole(text)?).filter(|&count| count > 0).ok_or_else(|| "it must be at least 1".to_owned())
}

pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    parse_duration(text)
}

pub(crate) fn name(text: &str) -> Result<String, String> {
    Some(normalize_name(text)).filter(|name| !name.is_empty()).ok_or_else(|| "a name is missing".to_owned())
}

/// `KEY=VALUE`.
pub(crate) fn setting(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE, such as down-after=10s")?;
    Ok((name(key)?, value.trim().to_owned()))
}
