//! How fast the simulator is.

use std::process::Command;
use std::time::Duration;

use quorate_sim::Scenario;

use crate::Result;
use crate::child::{Programs, measure, median};

const ROUNDS: usize = 5;

/// Frames for each CPU second. The engines take turns, so that a noisy moment hits them all.
pub(crate) fn frames(programs: &Programs) -> Result<()> {
    let peers = programs.peers()?;
    println!(
        "| nodes | Quorate | madsim | turmoil | bare heap loop | Quorate / madsim | Quorate / bare |\n|---|---|---|---|---|---|---|"
    );
    for (nodes, seconds, sweep, seeds) in [(5, 120, 1500, [80, 2, 2000]), (50, 30, 12, [3, 1, 60])] {
        let mut rates: [Vec<f64>; 4] = Default::default();
        for _ in 0..ROUNDS {
            let ours = programs.quorate(
                &format!("sweep scenario.json --protocol lww --jobs 1 --seeds {sweep}"),
                Some(&Scenario::new(nodes)),
            )?;
            rates[0].push(ours.stat("frames") / ours.cpu_seconds);
            for ((engine, seeds), rates) in ["madsim", "turmoil", "bare"].into_iter().zip(seeds).zip(&mut rates[1..]) {
                let seconds = if engine == "turmoil" { seconds / 10 } else { seconds };
                let cost =
                    measure(Command::new(&peers).arg(engine).args([nodes, seconds, seeds].map(|n| n.to_string())))?;
                rates.push(cost.output.as_f64().ok_or("the peer printed no count")? / cost.cpu_seconds);
            }
        }
        let [ours, madsim, turmoil, bare] = rates.map(|rates| median(rates) / 1e6);
        println!(
            "| {nodes} | {ours:.1} M | {madsim:.2} M | {turmoil:.3} M | {bare:.1} M | {:.1} | {:.2} |",
            ours / madsim,
            ours / bare
        );
    }
    Ok(())
}

pub(crate) fn hunt(programs: &Programs) -> Result<()> {
    const SEEDS: f64 = 4000.0;
    let (mut rates, mut length): ([Vec<f64>; 2], f64) = Default::default();
    for _ in 0..ROUNDS {
        for (jobs, rates) in (1..).zip(&mut rates) {
            let cost = programs.quorate(&format!("hunt --seeds {SEEDS} --jobs {jobs}"), None)?;
            rates.push(SEEDS / cost.wall_seconds);
            length = cost.stat("simulated_ms") / 1000.0 / SEEDS;
        }
    }
    let [one, two] = rates.map(median);
    println!("| mean simulated seconds | seeds/s, one job | two jobs | speed-up |\n|---|---|---|---|");
    println!("| {length:.0} | {one:.0} | {two:.0} | {:.2} |", two / one);
    Ok(())
}

/// Ten times the seeds, and ten times the simulated time.
pub(crate) fn growth(programs: &Programs) -> Result<()> {
    println!("| run | CPU s | peak MiB |\n|---|---|---|");
    let row = |label: &str, arguments: &str, scenario: &Scenario| -> Result<()> {
        let costs = (0..3).map(|_| programs.quorate(arguments, Some(scenario))).collect::<Result<Vec<_>>>()?;
        let cpu = median(costs.iter().map(|cost| cost.cpu_seconds).collect());
        println!("| {label} | {cpu:.2} | {:.1} |", median(costs.iter().map(|cost| cost.peak_mib).collect()));
        Ok(())
    };
    let mut scenario = Scenario::new(5);
    for seeds in [2000, 20_000] {
        row(&format!("{seeds} seeds"), &format!("sweep scenario.json --jobs 1 --seeds {seeds}"), &scenario)?;
    }
    for days in [1, 10] {
        scenario.settle = Some(Duration::from_secs(days * 86_400));
        row(&format!("one seed, {days} d"), "run scenario.json", &scenario)?;
    }
    Ok(())
}
