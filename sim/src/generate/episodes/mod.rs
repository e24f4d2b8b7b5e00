//! Episodes: each writes a step, or a few that belong together. To teach the hunt a new fault, add one to `EPISODES`.

mod ambushes;
mod arrivals;
mod chronic;
mod clients;
mod clocks;
mod departures;
pub(super) mod deploys;
pub(super) mod disks;
mod frames;
mod partitions;
mod processes;
mod storms;
mod work;

use quorate_core::Capabilities;

use super::dice::Dice;
use super::script::Script;
use super::world::Temper::{self, Calm, Hostile, Rough};
use crate::scenario::StepKind::{
    self, Crash, Cut, Decline, Delay, Down, Drift, Drop, Fail, Hang, Heal, Join, Leave, Partition, Pause,
    RaiseGeneration, Recover, Restart, Skew,
};

type Write = fn(&mut Script);

/// What it writes, the mildest world that has it, the verbs that it cannot do without, and how common it is.
type Episode = (Write, Temper, &'static [StepKind], u32);

const EPISODES: &[Episode] = &[
    (arrivals::join, Calm, &[Join], 6),
    (arrivals::second_cluster, Rough, &[Join], 2),
    (deploys::seeds_restart, Rough, &[Restart], 4),
    (deploys::majority_restarts, Rough, &[Restart], 2),
    (deploys::everything_restarts, Rough, &[Restart], 2),
    (deploys::roll_with_kills, Rough, &[Restart], 2),
    (deploys::roll_with_leaves, Calm, &[Leave, Join], 2),
    (deploys::roll_with_surge, Calm, &[Leave, Join], 1),
    (chronic::crash_loop, Rough, &[Restart], 3),
    (chronic::stutter, Rough, &[Pause], 3),
    (chronic::slow_member, Rough, &[Delay], 3),
    (chronic::lossy_member, Rough, &[Drop], 3),
    (chronic::flicker, Rough, &[Drop], 3),
    (work::fail, Rough, &[Fail], 4),
    (work::decline, Rough, &[Decline], 2),
    (work::hang, Rough, &[Hang], 2),
    (work::raise_generation, Rough, &[RaiseGeneration], 2),
    (work::roll_out_new_work, Rough, &[Restart], 3),
    (work::replace_canary, Rough, &[Join, Partition], 3),
    (work::withdraw_a_trial, Rough, &[Join, Leave, Decline, Delay], 3),
    (work::miscount_shards, Rough, &[Restart], 1),
    (departures::leave, Calm, &[Leave], 4),
    (departures::unheard_leave, Calm, &[Leave, Drop], 2),
    (departures::joiner_leaves, Calm, &[Join, Leave], 1),
    (departures::redeploy, Calm, &[Leave, Restart], 1),
    (departures::leave_after_a_crash, Rough, &[Crash, Leave], 3),
    (departures::leaders_leave_after_a_crash, Rough, &[Crash, Leave], 2),
    (departures::exodus, Calm, &[Leave], 1),
    (processes::crash, Rough, &[Crash], 3),
    (processes::restart, Rough, &[Restart], 4),
    (processes::pause, Rough, &[Pause], 4),
    (processes::down, Rough, &[Down], 2),
    (processes::lose_majority, Hostile, &[Crash, Recover], 4),
    (processes::recover, Rough, &[Recover], 1),
    (partitions::isolate, Rough, &[Partition], 3),
    (partitions::minority, Rough, &[Partition], 3),
    (partitions::roll, Rough, &[Partition], 3),
    (partitions::bridge, Rough, &[Partition], 2),
    (partitions::flap, Rough, &[Partition], 2),
    (partitions::blip, Rough, &[Partition], 1),
    (partitions::joins_on_both_sides, Rough, &[Partition, Join], 2),
    (partitions::one_way, Rough, &[Cut], 4),
    (partitions::broken_link, Rough, &[Cut], 2),
    (partitions::heal, Rough, &[Heal], 1),
    (partitions::even_split, Hostile, &[Partition], 4),
    (partitions::shatter, Hostile, &[Partition], 3),
    (partitions::ring, Hostile, &[Cut], 3),
    (frames::lose, Rough, &[Drop], 3),
    (frames::hold_back, Rough, &[Delay], 3),
    (frames::late_then_lost, Rough, &[Delay, Cut], 2),
    (frames::lease_outage, Rough, &[Cut], 4),
    (storms::storm, Rough, &[Cut], 10),
    (clocks::skew, Calm, &[Skew], 2),
    (clocks::drift, Rough, &[Drift], 2),
    (ambushes::leaver, Rough, &[Leave], 4),
    (ambushes::joiner, Rough, &[Join], 3),
    (ambushes::successor, Rough, &[Crash], 3),
    (ambushes::half_heard_leader, Rough, &[Cut, Join], 2),
    (ambushes::slow_owner, Rough, &[Drift, Partition], 2),
    (ambushes::ghost, Rough, &[Join, Delay], 2),
    (ambushes::sleeper, Rough, &[Partition, Pause], 2),
    (ambushes::founder, Rough, &[Restart, Partition], 4),
    (ambushes::split_mid_join, Hostile, &[Join, Partition], 4),
];

/// The episodes of one world, and their weights. Many are off, so that no fault always masks another.
pub(super) struct Repertoire {
    pub(super) temper: Temper,
    episodes: Vec<(Write, u32)>,
}

impl Repertoire {
    /// The temper is raised if `faults` leave nothing to do in a milder world.
    pub(super) fn draw(dice: &mut Dice, temper: Temper, faults: &[StepKind], capabilities: &Capabilities) -> Self {
        let allowed = |kind: &StepKind| faults.is_empty() || faults.contains(kind);
        let temper = if allowed(&Leave) && capabilities.graceful_leave { temper } else { temper.max(Rough) };
        let on_disks = disks::EPISODES.iter().filter(|_| capabilities.disk);
        let of_clients = clients::EPISODES.iter().filter(|_| !capabilities.commands.is_empty());
        let offered = EPISODES.iter().chain(on_disks).chain(of_clients);
        let possible: Vec<&Episode> = offered.filter(|(_, _, needs, _)| needs.iter().all(allowed)).collect();
        let temper = temper.max(possible.iter().map(|(_, mildest, ..)| *mildest).min().unwrap_or(Hostile));
        let fitting: Vec<(Write, u32)> = possible
            .into_iter()
            .filter(|(_, mildest, ..)| *mildest <= temper)
            .map(|&(write, _, _, weight)| (write, weight * dice.number(1..=10)))
            .collect();
        let share = dice.one_of([15, 40, 100]);
        let chosen: Vec<_> = fitting.iter().copied().filter(|_| dice.percent(share)).collect();
        Self { temper, episodes: if chosen.len() < 2 { fitting } else { chosen } }
    }

    /// Writes one episode at the script's present time.
    pub(super) fn play(&self, script: &mut Script) {
        let before = script.steps.len();
        // Some come to nothing in this world, such as a lease outage where no lease is used.
        for _ in 0..8 {
            if let Some(write) = script.dice.weighted(&self.episodes).filter(|_| script.steps.len() == before) {
                write(script);
            }
        }
    }

    /// Gives a calm world its leave and its one brief outage, lets some hostile ones recover, and gives
    /// some rough ones an aftermath. Seeds that may be gone mostly come back, and clients ask throughout.
    pub(super) fn close(&self, script: &mut Script) {
        match self.temper {
            Calm => {
                if !script.steps.iter().any(|(_, step)| step.action.kind() == Leave) {
                    departures::leave(script);
                }
                let leaves = script.steps.iter().filter(|(_, step)| step.action.kind() == Leave);
                let times: Vec<_> = leaves.map(|(at, _)| *at).collect();
                if let Some(at) = script.dice.pick(&times).filter(|_| script.dice.percent(30)) {
                    script.now = at.saturating_sub(script.dice.moment());
                    partitions::blip(script);
                }
            }
            Hostile if script.dice.percent(40) => partitions::heal(script),
            Rough if script.dice.percent(15) => departures::aftermath(script),
            Rough | Hostile => {}
        }
        if script.is_deployed() && self.temper != Calm {
            if script.dice.percent(60) {
                deploys::bring_seeds_back(script);
            }
            if script.dice.percent(8) {
                deploys::make_a_seed_join_only(script);
            }
        }
        clients::keep_asking(script);
    }
}
