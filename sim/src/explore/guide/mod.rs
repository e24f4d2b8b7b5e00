//! Steers a hunt by what its runs do. A seed's first run is its trunk. At rare moments of it the seed branches: it goes
//! back to that moment and strikes right there. A branch that shows something new gets branches of its own.
//!
//! A branch is the scenario of its parent with a step or two more, so whatever it finds is an ordinary scenario. Only
//! the seed decides what is tried, and nothing here knows a protocol.

mod rarity;

use std::collections::BTreeMap;
use std::time::Duration;

use self::rarity::{Rarity, Spot};
use crate::generate::Blows;
use crate::scenario::{ActKind, Cue, Step, StepKind};
use crate::world::Moment;
use crate::{Outcome, Run, RunError, Simulation, Stats, Time};

/// How many seeds in a hundred branch, of those whose cluster has the hunt's smallest size.
const SHARE: u64 = 40;
/// The branches of a trunk, and of a whole seed.
const FIRST_BRANCHES: usize = 4;
const MOST_BRANCHES: u64 = 24;
/// A branch gets one of its own for each so many new sights, up to a limit.
const NEWS_FOR_A_BRANCH: usize = 8;
const MOST_TWIGS: usize = 3;
/// How many events pass between two looks at a trunk, which bounds the moments that wait to be sifted.
const EVENTS_BETWEEN_LOOKS: u64 = 4096;

/// The run that a seed stands for: its trunk, unless a branch broke more or could not finish.
pub(super) struct Chosen {
    pub(super) simulation: Simulation,
    pub(super) outcome: Result<Outcome, RunError>,
    pub(super) others: Effort,
}

impl Chosen {
    /// A seed with no branches.
    pub(super) fn of(trunk: Simulation, seed: u64) -> Self {
        Self { outcome: trunk.run(seed), simulation: trunk, others: Effort::default() }
    }
}

/// What a seed's other runs came to.
#[derive(Default)]
pub(super) struct Effort {
    pub(super) branches: u64,
    pub(super) stats: Stats,
    pub(super) marks: BTreeMap<String, u64>,
}

/// A run that can be gone back into.
struct Branch {
    simulation: Simulation,
    /// A copy from before all its spots, if the protocol can be copied.
    origin: Option<Run>,
    spots: Vec<Spot>,
}

struct Guide<'a> {
    seed: u64,
    blows: Blows<'a>,
    rarity: Rarity,
    chosen: Chosen,
}

/// Runs `trunk` and its branches. `faults` are the verbs that a branch may add, or any if it is empty.
pub(super) fn search(trunk: Simulation, seed: u64, faults: &[StepKind], fewest_nodes: u32) -> Chosen {
    let mut blows = Blows::new(seed, trunk.scenario(), trunk.capabilities(), faults);
    // In a larger cluster a branch costs more, and one blow is less likely to tip a quorum.
    let share = (SHARE * u64::from(fewest_nodes).pow(3)).div_ceil(u64::from(trunk.scenario().nodes.max(1)).pow(3));
    if !(blows.percent(share as u32) && Blows::suit(trunk.scenario())) {
        return Chosen::of(trunk, seed);
    }
    let mut rarity = Rarity::new(trunk.design().acts().len());
    let (outcome, branch) = match run_trunk(&trunk, seed, &mut rarity) {
        Ok(ran) => ran,
        Err(error) => return Chosen { simulation: trunk, outcome: Err(error), others: Effort::default() },
    };
    let chosen = Chosen { simulation: trunk.clone(), outcome: Ok(outcome), others: Effort::default() };
    let mut guide = Guide { seed, blows, rarity, chosen };
    guide.branch_out(branch, FIRST_BRANCHES);
    guide.chosen
}

fn run_trunk(simulation: &Simulation, seed: u64, rarity: &mut Rarity) -> Result<(Outcome, Branch), RunError> {
    let mut run = simulation.start(seed)?.watched();
    let (origin, mut sieve) = (run.try_clone(), rarity.sieve());
    loop {
        let more = run.advance(EVENTS_BETWEEN_LOOKS)?;
        sieve.sift(&run.take_moments());
        if !more {
            return Ok((run.finish()?, Branch { simulation: simulation.clone(), origin, spots: sieve.spots }));
        }
    }
}

impl Guide<'_> {
    /// Tries `count` branches of `parent`, in order of time, so that one pass through the parent serves them all.
    fn branch_out(&mut self, mut parent: Branch, count: usize) {
        let mut moments: Vec<Moment> =
            (0..count).filter_map(|_| self.rarity.pick(&parent.spots, |weights| self.blows.choose(weights))).collect();
        moments.sort_by_key(|moment| moment.at);
        for moment in moments {
            if self.chosen.outcome.is_err() || self.chosen.others.branches >= MOST_BRANCHES {
                return;
            }
            let act = parent.simulation.design().acts()[moment.act];
            let steps = self.blows.at(Cue::new(act).nth(moment.nth), moment.actor, moment.other);
            let mut scenario = parent.simulation.scenario().clone();
            scenario.steps.extend(steps.iter().cloned());
            // A scenario that is at one of its limits already has no branches.
            let Ok(simulation) = parent.simulation.with_scenario(scenario) else { continue };
            self.chosen.others.branches += 1;
            match self.try_branch(parent.origin.as_mut(), &simulation, moment.at, &steps) {
                Ok((branch, news)) => self.branch_out(branch, (news / NEWS_FOR_A_BRANCH).min(MOST_TWIGS)),
                Err(error) => (self.chosen.simulation, self.chosen.outcome) = (simulation, Err(error)),
            }
        }
    }

    /// Runs `simulation`, whose last `steps` wait for a cue at `at`. Gives it with the number of new things that it showed.
    fn try_branch(
        &mut self,
        parent: Option<&mut Run>,
        simulation: &Simulation,
        at: Time,
        steps: &[Step],
    ) -> Result<(Branch, usize), RunError> {
        let mut run = self.resume(parent, simulation, at)?;
        let (origin, before) = (run.try_clone(), run.stats());
        let (spots, news) = self.follow(&mut run, simulation, at, steps)?;
        let outcome = self.is_suspect(&mut run).then(|| run.advance(u64::MAX)).transpose()?;
        self.chosen.others.stats.add_since(run.stats(), before);
        if outcome.is_some() {
            self.consider(simulation, run.finish()?);
        }
        Ok((Branch { simulation: simulation.clone(), origin, spots }, news))
    }

    /// The run of `simulation` just before `at`: a copy of its parent's, or else a replay.
    fn resume(&self, parent: Option<&mut Run>, simulation: &Simulation, at: Time) -> Result<Run, RunError> {
        let before = at - Duration::from_micros(1);
        let copy = parent.map(|parent| parent.run_unwatched_until(before).map(|()| parent.try_clone())).transpose()?;
        match copy.flatten() {
            Some(copy) => Ok(copy.extended(simulation)),
            None => {
                let mut replay = simulation.start(self.seed)?.watched();
                replay.run_unwatched_until(before).map(|()| replay)
            }
        }
    }

    /// Goes on until the steps are over and the cluster has gone quiet, or has had the grace to do so.
    fn follow(
        &mut self,
        run: &mut Run,
        simulation: &Simulation,
        at: Time,
        steps: &[Step],
    ) -> Result<(Vec<Spot>, usize), RunError> {
        let (acts, capabilities) = (simulation.design().acts(), simulation.capabilities());
        let over = at + steps.iter().map(Step::length).max().unwrap_or_default();
        let lull = capabilities.timing.down_after + capabilities.timing.unreachable_after;
        let (latest, mut until, mut sieve) = (over + capabilities.grace(), over + lull, self.rarity.sieve());
        loop {
            run.run_until(until)?;
            let moments = run.take_moments();
            sieve.sift(&moments);
            let mut stirs = moments.iter().filter(|moment| acts[moment.act].kind != ActKind::Sent);
            for act in stirs.clone().map(|moment| &acts[moment.act]).filter(|act| act.kind == ActKind::Mark) {
                *self.chosen.others.marks.entry(act.name().to_owned()).or_default() += 1;
            }
            match stirs.next_back().map(|last| latest.min(last.at + lull)) {
                Some(later) if later > until => until = later,
                _ => return Ok((sieve.spots, sieve.news)),
            }
        }
    }

    /// Whether a branch that has gone quiet is worth its run to the end: it has broken something new, or is stuck.
    fn is_suspect(&self, run: &mut Run) -> bool {
        let Ok(chosen) = &self.chosen.outcome else { return false };
        let (broken, availability) = run.judge_so_far();
        broken.iter().any(|name| !chosen.violates(name))
            || (availability.is_bad_ending() && !chosen.availability.is_bad_ending())
    }

    /// A branch stands for the seed only if it breaks all that the run before it did, so guidance never hides a failure.
    fn consider(&mut self, simulation: &Simulation, outcome: Outcome) {
        let Ok(chosen) = &self.chosen.outcome else { return };
        if outcome.broken().count() > chosen.broken().count() && chosen.broken().all(|name| outcome.violates(name)) {
            (self.chosen.simulation, self.chosen.outcome) = (simulation.clone(), Ok(outcome));
        }
    }
}
