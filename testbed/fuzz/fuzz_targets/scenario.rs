//! Any bytes are a scenario or an error, and a scenario survives being written and read again.
#![no_main]

use quorate_sim::Scenario;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match Scenario::parse(bytes) {
        Ok(scenario) => assert_eq!(Scenario::parse(scenario.to_json().as_bytes()).expect("it was valid"), scenario),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
