use std::ops::RangeInclusive;

use quorate_sim::explore::{Hunt, Shrinker};
use quorate_sim::scenario::{Settings, StepKind};
use quorate_sim::{Scenario, Simulation};

use super::campaign::{Campaign, Flags};
use super::flags;
use crate::exit::{Error, Result, Status};
use crate::input::{Context, Options, ScenarioFile, flag};
use crate::output::{ShellCommand, print_raw};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    flags: Flags,
    /// How many nodes a cluster starts with: N, or A..B with B [default: 3..9]
    #[arg(long, value_name = "A..B", value_parser = flags::nodes)]
    nodes: Option<RangeInclusive<u32>>,
    /// Use only these verbs of the scenario format, such as partition,crash,join [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = flags::fault)]
    faults: Vec<StepKind>,
    /// Keep the default of every setting that --set does not give, and draw none
    #[arg(long)]
    fixed_settings: bool,
    /// Run only the scenario that each seed draws, and no branches of it
    #[arg(long)]
    unguided: bool,
    /// Print the scenario that this seed stands for
    #[arg(long, value_name = "SEED", value_parser = flag::seed, allow_negative_numbers = true)]
    emit: Option<u64>,
    /// Save failures as they were generated
    #[arg(long, conflicts_with = "budget")]
    no_shrink: bool,
    /// The most runs to spend on shrinking each failure
    #[arg(long, value_name = "RUNS", value_parser = flags::budget, default_value_t = Shrinker::DEFAULT_BUDGET)]
    budget: u32,
    #[command(flatten)]
    options: Options,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Status> {
    let options = &args.options;
    if !args.faults.is_empty() && args.faults.iter().all(|&kind| kind == StepKind::Heal) {
        return Err(Error::usage("--faults: `heal` alone has nothing to heal, so add partition, cut, drop or delay"));
    }
    // An empty scenario takes the flags, so that they are checked and explained as everywhere else.
    let base = options.setup(context, &ScenarioFile::generated(Scenario::new(1)))?.simulation;
    let (settings, nodes) = (&base.scenario().settings, args.nodes.unwrap_or(Hunt::DEFAULT_NODES));
    let hunt = Hunt::new(base.design(), settings.clone()).map_err(Error::usage)?;
    let hunt = hunt.with_nodes(nodes.clone()).with_faults(args.faults.iter().copied());
    let hunt = hunt.with_max_events(options.max_events.unwrap_or(Simulation::DEFAULT_MAX_EVENTS));
    let hunt = if args.fixed_settings { hunt.with_fixed_settings() } else { hunt };
    let hunt = if args.unguided { hunt.unguided() } else { hunt };
    if let Some(seed) = args.emit {
        print_raw(&hunt.simulation(seed).map_err(Error::usage)?.scenario().to_json());
        return Ok(Status::Sound);
    }

    let faults: Vec<&str> = args.faults.iter().map(|kind| kind.name()).collect();
    let protocol = options.protocol.as_deref().unwrap_or(base.design().name());
    let scope = Scope { nodes, faults: faults.join(","), fixed_settings: args.fixed_settings, unguided: args.unguided };
    let rerun = &|seed| one_seed(context, protocol, settings, &scope, seed).checks_and_limit(options);
    let shrink_budget = (!args.no_shrink).then_some(args.budget);
    Campaign { context, options, subject: hunt.into(), shrink_budget, rerun }.run(&args.flags)
}

/// The flags that decide what a seed stands for, apart from the design and its settings.
pub(super) struct Scope {
    pub(super) nodes: RangeInclusive<u32>,
    pub(super) faults: String,
    pub(super) fixed_settings: bool,
    pub(super) unguided: bool,
}

/// The command that hunts `seed` alone.
pub(super) fn one_seed(
    context: &Context,
    protocol: &str,
    settings: &Settings,
    scope: &Scope,
    seed: u64,
) -> ShellCommand {
    let mut command = context.command("hunt").flag("--protocol", protocol).settings(settings);
    if scope.nodes != Hunt::DEFAULT_NODES {
        command = command.flag("--nodes", format_args!("{}..{}", scope.nodes.start(), scope.nodes.end()));
    }
    if !scope.faults.is_empty() {
        command = command.flag("--faults", &scope.faults);
    }
    for (switch, is_on) in [("--fixed-settings", scope.fixed_settings), ("--unguided", scope.unguided)] {
        command = if is_on { command.arg(switch) } else { command };
    }
    command.flag("--seeds", format_args!("{seed}..{}", seed.saturating_add(1)))
}
