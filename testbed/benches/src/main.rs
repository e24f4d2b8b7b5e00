//! Measures the `quorate` command beside its peers in one run, and prints the tables of `docs/performance.md`.
//!
//! `cargo run --release -p quorate-benches [-- SECTION…]`, where the sections are `frames`, `hunt`, `growth`, `scale`,
//! `ten-thousand`, `release` and, for `docs/deploying.md`, `nodes`. The first four run by default.

mod child;
#[cfg(target_os = "linux")]
mod nodes;
mod release;
mod scale;
mod speed;

use child::Programs;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let mut sections: Vec<String> = std::env::args().skip(1).collect();
    if sections.is_empty() {
        sections = ["frames", "hunt", "growth", "scale"].map(str::to_owned).into();
    }
    let programs = Programs::build()?;
    for section in sections {
        println!("\n## {section}\n");
        match section.as_str() {
            "frames" => speed::frames(&programs)?,
            "hunt" => speed::hunt(&programs)?,
            "growth" => speed::growth(&programs)?,
            "scale" => {
                // A child's peak memory is never below its parent's, which the large run raises.
                scale::vector_clock(&programs)?;
                scale::consensus(&[5, 1000, 5000])?;
            }
            "ten-thousand" => scale::consensus(&[10_000])?,
            "release" => {
                release::hunt(&programs)?;
                println!();
                release::ten_thousand(&programs)?;
            }
            #[cfg(target_os = "linux")]
            "nodes" => nodes::join_leave_failover_and_idle_cost(),
            _ => return Err(format!("there is no section named {section}").into()),
        }
    }
    Ok(())
}
