//! The rules that a scenario must keep, whether it came from a file or from code.

mod names;
mod size;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use quorate_core::{Profile, Ratio};

use self::size::{check_counts, check_durations, check_names, check_span};
use super::{Action, Declared, Expectation, Frames, Launch, NodeList, Place, Scenario, Step, Trigger, limits};
use crate::Node;

const DRIFT: RangeInclusive<Ratio> = Ratio::from_percent(10)..=Ratio::from_percent(1_000);

/// Why a scenario cannot run. As text it begins with the part to change, such as `steps[2].node`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {message}")]
pub struct Invalid {
    place: Place,
    message: String,
}

impl Invalid {
    /// The part to change.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }
}

type Checked = Result<(), Invalid>;

fn refuse(place: Place, message: impl Into<String>) -> Checked {
    Err(Invalid { place, message: message.into() })
}

fn field(name: &str) -> Place {
    Place::root().field(name)
}

impl Scenario {
    /// Refuses a scenario that names a node which never starts, has a value out of range, or exceeds the [`limits`].
    pub fn validate(&self) -> Result<(), Invalid> {
        check_counts(self)?;
        check_durations(self)?;
        check_chance(self.network.loss, field("network").field("loss"))?;
        check_chance(self.network.duplicate, field("network").field("duplicate"))?;
        check_roles(self.work.role.as_slice(), field("work").field("role"))?;
        let started = StartedNodes::of(self)?;
        check_names(self, started.0.len())?;
        check_seeds(self, &started)?;
        for (&node, roles) in &self.roles {
            started.check(&[node], Naming::Machine, field("roles").key(node))?;
            check_roles(roles, field("roles").field(node))?;
        }
        let work = self.all_work();
        for (index, step) in self.steps.iter().enumerate() {
            check_timing(step, &started, index)?;
            check_action(&step.action, &started, index)?;
            step.action.work_fault().map_or(Ok(()), |fault| check_items(&fault.items, work, index))?;
        }
        self.expect
            .iter()
            .enumerate()
            .try_for_each(|(index, expectation)| check_expectation(expectation, &started, index))
    }
}

/// Which names a field takes. Each also takes what those before it do.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Naming {
    Machine,
    OrLeader,
    OrLease,
}

/// The nodes that a scenario ever starts.
struct StartedNodes(BTreeSet<Node>);

impl StartedNodes {
    fn of(scenario: &Scenario) -> Result<Self, Invalid> {
        let mut nodes: BTreeSet<Node> = scenario.initial_nodes().collect();
        for (index, step) in scenario.steps.iter().enumerate() {
            let (Action::Join(Launch { node, .. }) | Action::Restart(Launch { node, .. })) = step.action else {
                continue;
            };
            if node.0 <= Node::MAX_NUMBER && nodes.insert(node) && nodes.len() > limits::NODES as usize {
                refuse(Place::step(index).field("node"), format!("{node} exceeds the limit of 10,000 nodes"))?;
            }
        }
        Ok(Self(nodes))
    }

    fn check(&self, nodes: &[Node], naming: Naming, place: Place) -> Checked {
        for &node in nodes {
            let message = match node {
                Node::LEASE if naming < Naming::OrLease => "only a network fault can name `lease`".to_owned(),
                Node::LEADER | Node::ACTOR if naming < Naming::OrLeader => {
                    format!("`{node}` has no meaning here: name a node")
                }
                _ if !node.is_machine() || self.0.contains(&node) => continue,
                _ if node.0 > Node::MAX_NUMBER => format!("{node} is beyond the highest name, n{}", Node::MAX_NUMBER),
                _ if self.0.is_empty() => format!("{node} is never started: raise `nodes`, or add a `join`"),
                _ => format!("{node} is never started: this scenario has {}", NodeList::of(&self.0)),
            };
            return refuse(place.word(node), message);
        }
        Ok(())
    }
}

fn check_seeds(scenario: &Scenario, started: &StartedNodes) -> Checked {
    started.check(&scenario.seeds, Naming::Machine, field("seeds"))?;
    if scenario.rejoin && scenario.seeds.is_empty() {
        return refuse(field("rejoin"), "`rejoin` needs `seeds`, through which a node joins again");
    }
    let mut seen = BTreeSet::new();
    if let Some(seed) = scenario.seeds.iter().find(|seed| !seen.insert(*seed)) {
        return refuse(field("seeds").word(seed), format!("the seed {seed} is repeated: keep only one"));
    }
    match scenario.seeds.iter().find(|seed| scenario.nodes > 0 && !(1..=scenario.nodes).contains(&seed.0)) {
        Some(late) => refuse(
            field("seeds").word(late),
            format!("no cluster forms before the seed {late} starts: make it an initial node, or set `nodes` to 0"),
        ),
        None => Ok(()),
    }
}

fn check_chance(chance: Ratio, place: Place) -> Checked {
    if chance <= Ratio::ONE {
        return Ok(());
    }
    let advice =
        if chance <= Ratio::from_percent(10_000) { format!(": did you mean \"{chance}%\"?") } else { String::new() };
    refuse(place, format!("a rate is from 0 to 1, and {chance} is more{advice}"))
}

fn check_roles(roles: &[String], place: Place) -> Checked {
    if roles.iter().any(|role| role.trim().is_empty()) {
        return refuse(place, "a role needs a name");
    }
    let mut seen = BTreeSet::new();
    if let Some(role) = roles.iter().find(|role| !seen.insert(*role)) {
        return refuse(place.word(role), format!("the role `{role}` is repeated: keep only one"));
    }
    let profile = roles.iter().try_fold(Profile::default(), Profile::with_role);
    profile.map(drop).or_else(|too_large| refuse(place, too_large.to_string()))
}

fn check_timing(step: &Step, started: &StartedNodes, index: usize) -> Checked {
    let when = |name: &str| Place::step(index).field("when").field(name);
    match &step.trigger {
        Trigger::At(_) if step.action.nodes().contains(&Node::ACTOR) => refuse(
            Place::step(index).field("at"),
            "`actor` is the node that did what a `when` waited for: use `when`, or name a node",
        ),
        Trigger::At(_) => Ok(()),
        Trigger::When { node, .. } => started.check(&[*node], Naming::Machine, when("node")),
        Trigger::On { cue, .. } if cue.nth == 0 => refuse(when("nth"), "`nth` counts from 1"),
        Trigger::On { cue, .. } => started.check(cue.by.as_slice(), Naming::Machine, when("by")),
    }?;
    match step.repeat {
        Some(repeat) if repeat.times == 0 => refuse(Place::step(index).field("times"), "`times` must be at least 1"),
        Some(repeat) if repeat.every.is_zero() => refuse(Place::step(index).field("every"), "`every` must be above 0"),
        _ => Ok(()),
    }
}

fn check_action(action: &Action, started: &StartedNodes, index: usize) -> Checked {
    let at = |name: &str| Place::step(index).field(name);
    let naming = if matches!(action, Action::Join(_)) { Naming::Machine } else { Naming::OrLeader };
    started.check(action.node().as_slice(), naming, at("node"))?;
    if let Action::Cut { from, to, .. }
    | Action::Drop { frames: Frames { from, to, .. }, .. }
    | Action::Delay { frames: Frames { from, to, .. }, .. } = action
    {
        started.check(from, Naming::OrLease, at("from"))?;
        started.check(to, Naming::OrLease, at("to"))?;
    }
    match action {
        Action::Join(launch) | Action::Restart(launch) => {
            started.check(launch.seeds.as_deref().unwrap_or_default(), Naming::OrLeader, at("seeds"))?;
            check_roles(launch.roles.as_deref().unwrap_or_default(), at("roles"))
        }
        Action::Down { by, .. } => started.check(&[*by], Naming::OrLeader, at("by")),
        Action::Partition { groups, .. } => check_groups(groups, started, at("groups")),
        Action::Cut { from, .. } if from.is_empty() => refuse(at("from"), "a cut needs a node in `from`"),
        Action::Cut { to, .. } if to.is_empty() => refuse(at("to"), "a cut needs a node in `to`"),
        Action::Drop { count: Some(0), .. } => {
            refuse(at("count"), "`count` must be at least 1: leave it out to drop all")
        }
        Action::Drop { rate: Some(rate), .. } => check_chance(*rate, at("rate")),
        Action::Command { data, .. } if serde_json::json!(data).to_string().len() > limits::DATA_BYTES => {
            refuse(at("data"), "this exceeds the limit of 4,096 bytes for the data of a command")
        }
        Action::Fail { runs_for, .. } => check_span(*runs_for, at("runs-for")),
        Action::Delay { by, .. } => check_span(*by, at("by")),
        Action::Drift { rate, .. } if !DRIFT.contains(rate) => {
            let (slowest, fastest) = DRIFT.into_inner();
            refuse(at("rate"), format!("a clock's rate is from {slowest} to {fastest}, not {rate}: 1.05 is 5% fast"))
        }
        _ => Ok(()),
    }
}

fn check_items(names: &[String], work: Declared, index: usize) -> Checked {
    if work.items() == 0 {
        return refuse(Place::step(index).field("do"), "there is no work for this step to strike: add `work`");
    }
    let Some(name) = names.iter().find(|name| !work.has(name)) else { return Ok(()) };
    let range = |prefix: &str, count: u32| match count {
        0 => None,
        1 => Some(format!("{prefix}0")),
        _ => Some(format!("{prefix}0 to {prefix}{}", count - 1)),
    };
    let group = (work.shards > 0).then(|| "`shard` for all the shards".to_owned());
    let known: Vec<String> =
        [range("singleton-", work.singletons), range("shard/", work.shards), group].into_iter().flatten().collect();
    let message = format!("no process declares {name:?}: this scenario has {}", known.join(", "));
    refuse(Place::step(index).field("items").word(name), message)
}

fn check_groups(groups: &[Vec<Node>], started: &StartedNodes, place: Place) -> Checked {
    if groups.len() < 2 || groups.iter().any(Vec::is_empty) {
        return refuse(place, "a partition needs two or more groups, none empty: nodes in no group reach everyone");
    }
    let mut sides = BTreeMap::new();
    for (side, group) in groups.iter().enumerate() {
        started.check(group, Naming::OrLease, place.clone())?;
        if let Some(node) = group.iter().find(|node| *sides.entry(*node).or_insert(side) != side) {
            return refuse(
                place.word(node),
                format!("{node} is in two groups: to let it reach everyone, put it in none"),
            );
        }
    }
    Ok(())
}

fn check_expectation(expectation: &Expectation, started: &StartedNodes, index: usize) -> Checked {
    let at = |name: &str| Place::expectation(index).field(name);
    let Expectation { violates, holds, holds_all, running, gone, at_most, exceeds, .. } = expectation;
    started.check(running, Naming::Machine, at("running"))?;
    started.check(gone, Naming::Machine, at("gone"))?;
    if let Some(name) = shared(violates, holds) {
        return refuse(at("holds").word(name), format!("`{name}` cannot be in both `violates` and `holds`"));
    }
    if let Some(node) = shared(running, gone) {
        return refuse(at("gone").word(node), format!("{node} cannot be both `running` and `gone`"));
    }
    for (name, least) in exceeds.iter() {
        if let Some((_, most)) = at_most.iter().find(|&(other, most)| other == name && most <= least) {
            return refuse(at("exceeds").field(name), format!("`{name}` cannot exceed {least} and be at most {most}"));
        }
    }
    let is_bounded = at_most.iter().chain(exceeds.iter()).next().is_some();
    if !holds_all && !is_bounded && violates.is_empty() && holds.is_empty() && running.is_empty() && gone.is_empty() {
        return refuse(
            Place::expectation(index),
            "this expects nothing: add `violates`, `holds`, `running`, `gone` or a bound",
        );
    }
    Ok(())
}

fn shared<'a, T: Ord>(first: &[T], second: &'a [T]) -> Option<&'a T> {
    let first: BTreeSet<&T> = first.iter().collect();
    second.iter().find(|it| first.contains(it))
}
