//! Today's `quorate` beside the last release. They take turns, so that a noisy moment hits both.

use crate::child::{Programs, spread};
use crate::{Result, scale};

const RELEASE: &str = "577000f";
const ROUNDS: u64 = 3;

pub(crate) fn hunt(today: &Programs) -> Result<()> {
    let release = Programs::build_at(RELEASE)?;
    let hunts = [(RELEASE, &release, ""), ("today", today, ""), ("today, unguided", today, " --unguided")];
    let mut samples: [[Vec<f64>; 2]; 3] = Default::default();
    for _ in 0..ROUNDS {
        for ((_, programs, flag), [seconds, frames]) in hunts.iter().zip(&mut samples) {
            let cost = programs.quorate(&format!("hunt --seeds 1000 --jobs 1{flag}"), None)?;
            seconds.push(cost.stat("simulated_ms") / 1000.0 / cost.cpu_seconds);
            frames.push(cost.stat("frames") / 1e6 / cost.cpu_seconds);
        }
    }
    println!("| for each CPU second | simulated seconds | million frames |\n|---|---|---|");
    for ((name, ..), [seconds, frames]) in hunts.into_iter().zip(samples) {
        println!("| {name} | {} | {} |", spread(seconds, 0), spread(frames, 2));
    }
    Ok(())
}

pub(crate) fn ten_thousand(today: &Programs) -> Result<()> {
    let (release, scenario) = (Programs::build_at(RELEASE)?, scale::some_crash(10_000));
    println!("| seed | {RELEASE}, CPU s | today | {RELEASE}, peak MiB | today |\n|---|---|---|---|---|");
    for seed in 0..ROUNDS {
        let sweep = format!("sweep scenario.json --jobs 1 --seeds {seed}..{}", seed + 1);
        let (then, now) = (release.quorate(&sweep, Some(&scenario))?, today.quorate(&sweep, Some(&scenario))?);
        let cells = [then.cpu_seconds, now.cpu_seconds, then.peak_mib, now.peak_mib].map(|it| format!("{it:.0}"));
        println!("| {seed} | {} |", cells.join(" | "));
    }
    Ok(())
}
