//! How fast the simulator is.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::Duration;

use quorate_sim::Scenario;

use crate::Result;
use crate::child::{Programs, measure, median, spread};

const ROUNDS: usize = 5;

/// Frames for each CPU second. The engines take turns, so that a noisy moment hits them all.
pub(crate) fn frames(programs: &Programs) -> Result<()> {
    let peers = programs.peers()?;
    println!("| nodes | engine | million frames for each CPU second | times madsim |\n|---|---|---|---|");
    for (nodes, seconds, designs, engines) in [
        (5, 120, [("lww", 1500), ("consensus", 3000)], [("madsim", 80), ("turmoil", 2), ("bare", 2000)]),
        (50, 30, [("lww", 12), ("consensus", 250)], [("madsim", 3), ("turmoil", 1), ("bare", 60)]),
    ] {
        let mut rates: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
        for _ in 0..ROUNDS {
            for (design, seeds) in designs {
                let sweep = format!("sweep scenario.json --protocol {design} --jobs 1 --seeds {seeds}");
                let cost = programs.quorate(&sweep, Some(&Scenario::new(nodes)))?;
                rates.entry(design).or_default().push(cost.stat("frames") / cost.cpu_seconds / 1e6);
            }
            for (engine, seeds) in engines {
                let seconds = if engine == "turmoil" { seconds / 10 } else { seconds };
                let cost =
                    measure(Command::new(&peers).arg(engine).args([nodes, seconds, seeds].map(|n| n.to_string())))?;
                let frames = cost.output.as_f64().ok_or("the peer printed no count")?;
                rates.entry(engine).or_default().push(frames / cost.cpu_seconds / 1e6);
            }
        }
        for (name, _) in designs.into_iter().chain(engines) {
            let ratios = rates[name].iter().zip(&rates["madsim"]).map(|(rate, madsim)| rate / madsim).collect();
            println!("| {nodes} | {name} | {} | {} |", spread(rates[name].clone(), 2), spread(ratios, 1));
        }
    }
    Ok(())
}

pub(crate) fn hunt(programs: &Programs) -> Result<()> {
    const SEEDS: f64 = 1000.0;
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
