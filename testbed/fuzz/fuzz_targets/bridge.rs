//! No line from the other end of the bridge makes its parser panic.
#![no_main]

libfuzzer_sys::fuzz_target!(|line: &[u8]| quorate_sim::bridge::parse_line(line));
