//! The benchmark of the guide: the same bugs and seeds, hunted with it and without.

use crate::hunt::{Quorate, Suspect};
use crate::options::Bugs;
use crate::{Result, bugs};

/// Far more than any range is hunted for, and far from the seeds that the guide was tuned on.
const RANGES_APART: u64 = 100_000_000;

#[derive(clap::Args)]
#[command(mut_arg("named", |named| named.required(true)))]
pub(crate) struct Args {
    #[command(flatten)]
    bugs: Bugs,
    /// How many ranges of seeds each median is taken over
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=99))]
    ranges: u64,
}

/// The CPU time to the first find.
#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    /// If not, the true cost is higher.
    found: bool,
}

pub(crate) fn run(Args { bugs: Bugs { seeds, named }, ranges }: &Args, profile: &str) -> Result<()> {
    let quorate = Quorate::build("planted", &bugs::plant()?, profile)?;
    println!("| bug | guided | unguided | ratio |\n|---|--:|--:|--:|");
    let mut ratios = Vec::new();
    for &(design, bug) in named {
        let median = |flags| {
            let suspect = Suspect { flags, ..Suspect::of(design, bug) };
            let mut costs = Vec::new();
            for first in (1..=*ranges).map(|range| range * RANGES_APART) {
                let search = quorate.catch(&suspect, first..first + seeds)?;
                costs.push(Cost { seconds: search.cpu_seconds, found: search.catch.is_some() });
            }
            costs.sort_by(|one, other| other.found.cmp(&one.found).then(one.seconds.total_cmp(&other.seconds)));
            Result::Ok(costs[costs.len() / 2])
        };
        let (guided, unguided) = (median(&["--jobs", "1"])?, median(&["--jobs", "1", "--unguided"])?);
        let ratio = unguided.seconds / guided.seconds;
        let verdict = match (guided.found, unguided.found) {
            (true, true) => format!("{ratio:.1}"),
            (true, false) => format!("over {ratio:.1}"),
            (false, true) => format!("under {ratio:.1}"),
            (false, false) => "unknown".to_owned(),
        };
        ratios.push(if guided.found || unguided.found { ratio } else { 1.0 });
        println!("| `{}` | {} | {} | {verdict} |", bug.name, guided.text(), unguided.text());
    }
    let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
    println!("\nThe geometric mean of the ratios is {mean:.1}, with each bound taken as it is and each unknown as 1.");
    Ok(())
}

impl Cost {
    fn text(self) -> String {
        format!("{}{:.1} s", if self.found { "" } else { "over " }, self.seconds)
    }
}
