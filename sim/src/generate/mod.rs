//! Scenarios from seeds, swarm style: a seed first picks a world and which episodes it has, and only then the steps.

mod blows;
mod dice;
mod episodes;
mod fault_budget;
mod script;
mod settings;
mod world;

use std::ops::RangeInclusive;
use std::time::Duration;

use quorate_core::Capabilities;

pub(crate) use self::blows::Blows;
use self::dice::{Dice, Stream};
use self::episodes::Repertoire;
use self::fault_budget::FaultBudget;
use self::script::{Bounds, Script};
pub(crate) use self::settings::draw as draw_settings;
use self::world::Temper;
use crate::Scenario;
use crate::scenario::{Chaos, Step, StepKind, edit, limits};

/// In heartbeats.
const SHORTEST_RUN: u32 = 200;
/// How many in a hundred of the worlds that could change over to seeds do that, and nothing else.
const CONVERSIONS: u32 = 2;

/// The scenario of `seed`, with a size in `nodes` and steps from `faults` (any, if that is empty).
pub(crate) fn scenario(
    seed: u64,
    nodes: &RangeInclusive<u32>,
    faults: &[StepKind],
    capabilities: &Capabilities,
) -> Scenario {
    let mut dice = Dice::new(seed, Stream::World, capabilities.timing);
    let size = world::size(&mut dice, nodes);
    let temper = Temper::draw(&mut dice).for_size(size as usize);
    let repertoire = Repertoire::draw(&mut dice, temper, faults, capabilities);
    let mut scenario = world::stage(&mut dice, size, repertoire.temper, capabilities);
    if capabilities.disk {
        scenario.disk = episodes::disks::disk(&mut dice);
    }
    let most = if repertoire.temper == Temper::Calm { 4 } else { dice.one_of([3, 6, 10]) };
    let episodes = dice.number(1..=most);

    let mut script = Script {
        dice: Dice::new(seed, Stream::Steps, capabilities.timing),
        budget: FaultBudget::new(scenario.initial_nodes().collect(), repertoire.temper == Temper::Rough),
        temper: repertoire.temper,
        capabilities,
        faults,
        stage: &scenario,
        bounds: None,
        now: Duration::from_secs(1),
        steps: Vec::new(),
    };
    let converts = dice.percent(CONVERSIONS) && episodes::deploys::make_the_founder_a_seed(&mut script);
    if !converts {
        for _ in 0..episodes {
            repertoire.play(&mut script);
            script.now += script.dice.gap();
        }
        repertoire.close(&mut script);
    }

    scenario.steps = script.finish();
    scenario.settle = Some(settle(&scenario.steps, capabilities));
    scenario.name = format!("hunt-{seed}");
    let about = if converts { "a founder that becomes a seed" } else { repertoire.temper.about() };
    scenario.about = format!("Generated: {about}.");
    scenario
}

/// Longer than the grace, and the same for most designs, so that a seed gives them the same steps.
fn quiet_spell(capabilities: &Capabilities) -> Duration {
    capabilities.grace().max(capabilities.timing.heartbeat.saturating_mul(90))
}

/// Long enough for the end checks to be judged, in whole seconds.
fn settle(steps: &[Step], capabilities: &Capabilities) -> Duration {
    let ends = steps.iter().filter_map(|step| step.trigger.time());
    let rest =
        capabilities.timing.heartbeat.saturating_mul(SHORTEST_RUN).saturating_sub(ends.max().unwrap_or_default());
    Duration::from_secs(
        rest.max(quiet_spell(capabilities) + capabilities.timing.leave_deadline).as_millis().div_ceil(1000) as u64,
    )
}

/// The steps that `chaos` adds to `scenario` under `seed`.
pub(crate) fn chaos_steps(scenario: &Scenario, chaos: &Chaos, capabilities: &Capabilities, seed: u64) -> Vec<Step> {
    let nodes = edit::started(scenario);
    if nodes.is_empty() {
        return Vec::new();
    }
    let mut dice = Dice::new(seed, Stream::Chaos, capabilities.timing);
    let temper = Temper::draw(&mut dice).max(Temper::Rough).for_size(nodes.len());
    // A file may repeat a verb any number of times.
    let faults: Vec<StepKind> = StepKind::ALL.iter().copied().filter(|kind| chaos.faults.contains(kind)).collect();
    let repertoire = Repertoire::draw(&mut dice, temper, &faults, capabilities);
    let horizon = limits::SIMULATED.saturating_sub(scenario.settle_for(capabilities));
    let bounds = Bounds { steps: chaos.steps as usize, latest: chaos.lasting, horizon };
    let mut script = Script {
        dice,
        budget: FaultBudget::new(nodes.into_iter().collect(), repertoire.temper == Temper::Rough),
        temper: repertoire.temper,
        capabilities,
        faults: &faults,
        stage: scenario,
        bounds: Some(bounds),
        now: Duration::ZERO,
        steps: Vec::new(),
    };
    // An episode can come to nothing, such as a partition of one node, so the tries are counted.
    for _ in 0..bounds.steps * 8 {
        if !script.has_room() {
            break;
        }
        let share = chaos.lasting.saturating_sub(script.now) / (bounds.steps - script.steps.len() + 1) as u32;
        script.now += script.dice.up_to(share * 2);
        repertoire.play(&mut script);
    }
    script.finish()
}
