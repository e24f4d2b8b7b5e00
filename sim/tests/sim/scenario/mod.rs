//! Scenario files, and scenarios built in code.

mod library;
mod refusals;
mod spellings;

const EVERYTHING: &str = include_str!("fixtures/v1-scenario.json");
