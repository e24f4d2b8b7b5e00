//! Runs a protocol that lives in another process, in any language, over JSON lines on its standard input and output.
//!
//! [`Design::exec`](crate::Design::exec) is the simulator's end, and [`Server`] is the other end for a protocol in Rust.
//! The manual's page `docs/bridge.md` specifies the lines.
#![allow(unexpected_cfgs, reason = "cargo-fuzz sets `fuzzing`")]

mod host;
mod lines;
mod serve;

pub use host::{Program, ProgramError};
pub use serve::Server;

/// Reads `line` as each thing that either end can expect. No bytes may make it panic.
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub fn parse_line(line: &[u8]) {
    let _ = lines::Hello::read(line, 1).map(host::Declaration::new);
    let _ = lines::read::<lines::Configured>(line, 1).map(lines::Configured::into_result);
    if let Ok(stepped) = lines::read::<lines::Stepped<&serde_json::value::RawValue>>(line, 1) {
        let bounds = lines::Bounds {
            incarnations: true,
            items: 8,
            marks: &["mark"],
            message_types: &["type"],
            events: &["event"],
            invariants: &["safe"],
        };
        for effect in stepped.effects {
            let _ = lines::EffectLine::read(effect).and_then(|line| line.into_effect(&bounds, |_, _| ()));
        }
    }
    let _ = serde_json::from_slice::<lines::Numbered<lines::Request<String>>>(line);
}
