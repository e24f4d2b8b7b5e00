//! Phrases that several commands use.

use indicatif::HumanCount;
use quorate_sim::scenario::Settings;

pub(crate) fn number(count: u64) -> String {
    HumanCount(count).to_string()
}

/// `1 step` or `2 steps`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// `lww (leave=handshake)`.
pub(crate) fn design_label(name: &str, settings: &Settings) -> String {
    let settings: Vec<String> = settings.iter().map(|(name, value)| format!("{name}={value}")).collect();
    if settings.is_empty() { name.to_owned() } else { format!("{name} ({})", settings.join(", ")) }
}
