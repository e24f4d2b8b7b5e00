//! The faults that a guided hunt strikes with, at a cue of its choice.

use std::time::Duration;

use quorate_core::{Capabilities, Founding};

use super::dice::{Dice, MILLISECOND, Stream};
use crate::scenario::{ActKind, Action, Cue, Frames, Step, StepKind, edit};
use crate::{Node, Scenario};

type Strike = fn(&mut Blows, &Aim) -> Vec<Action>;

/// Each with how common it is.
const STRIKES: &[(Strike, u32)] = &[
    (|_, aim| vec![Action::crash(aim.target)], 3),
    (|_, aim| vec![Action::restart(aim.target)], 3),
    (|_, aim| vec![Action::leave(aim.target)], 2),
    (|_, _| vec![Action::Heal], 1),
    (|blows, aim| vec![Action::pause(aim.target, blows.dice.any_length())], 4),
    (|blows, aim| blows.lose(vec![aim.sent()]), 3),
    (|blows, aim| blows.lose(vec![aim.received()]), 3),
    (|blows, aim| blows.lose(vec![aim.sent(), aim.received()]), 4),
    (|blows, aim| blows.lose(vec![aim.like_the_cue()]), 2),
    (|blows, aim| blows.hold(aim.sent()), 2),
    (|blows, aim| blows.hold(aim.received()), 2),
    (|blows, aim| blows.hold(aim.like_the_cue()), 2),
    (|blows, aim| blows.split(aim.target), 2),
    (|_, aim| dies_unheard(aim.target, aim.sent()), 2),
    (|_, aim| dies_unheard(Node::ACTOR, aim.like_the_cue()), 2),
    (|blows, aim| dies_unheard(aim.target, aim.sent().sent_to(blows.some())), 2),
];

/// `node` dies with those of its last frames unsent that are `lost`.
fn dies_unheard(node: Node, lost: Frames) -> Vec<Action> {
    vec![Action::drop_all(lost).ending_after(MILLISECOND), Action::crash(node)]
}

pub(crate) struct Blows<'a> {
    dice: Dice,
    faults: &'a [StepKind],
    nodes: Vec<Node>,
    /// A step that says how a seed starts could be undone by a plain `restart`.
    may_restart: bool,
}

struct Aim {
    cue: Cue,
    target: Node,
    /// The receiver of the message that is the cue, or the member in the report.
    other: Option<Node>,
}

impl Aim {
    fn sent(&self) -> Frames {
        Frames::all().sent_by([self.target])
    }

    fn received(&self) -> Frames {
        Frames::all().sent_to([self.target])
    }

    /// The messages of the cue's type, from the actor or to their receiver. Failing that, the link of the cue.
    fn like_the_cue(&self) -> Frames {
        let to = self.other.filter(|&other| other == self.target || self.cue.act.kind != ActKind::Sent);
        let frames = Frames::all().sent_by([Node::ACTOR]).sent_to(to);
        Frames { message_type: (self.cue.act.kind == ActKind::Sent).then(|| self.cue.act.name().to_owned()), ..frames }
    }
}

impl<'a> Blows<'a> {
    /// For the branches of `scenario`, with steps from `faults` (any, if that is empty).
    pub(crate) fn new(seed: u64, scenario: &Scenario, capabilities: &Capabilities, faults: &'a [StepKind]) -> Self {
        let is_join_only =
            |step: &Step| matches!(&step.action, Action::Join(it) | Action::Restart(it) if it.founding.is_some());
        Self {
            dice: Dice::new(seed, Stream::Blows, capabilities.timing),
            faults,
            nodes: edit::started(scenario).into_iter().collect(),
            may_restart: scenario.seeds.is_empty() || !scenario.steps.iter().any(is_join_only),
        }
    }

    /// A node that becomes a seed of a running cluster would found another behind any fault, which no design promises against.
    pub(crate) fn suit(scenario: &Scenario) -> bool {
        let becomes_seed =
            |step: &Step| matches!(&step.action, Action::Restart(it) if it.founding == Some(Founding::Agreed));
        !scenario.steps.iter().any(becomes_seed)
    }

    pub(crate) fn percent(&mut self, chance: u32) -> bool {
        self.dice.percent(chance)
    }

    /// One of `items`, each as likely as its weight.
    pub(crate) fn choose<T: Copy>(&mut self, items: &[(T, u32)]) -> Option<T> {
        self.dice.weighted(items)
    }

    /// Steps for `cue`, which `actor` gives about `other`: a blow, and sometimes another at once or as the first ends.
    pub(crate) fn at(&mut self, cue: Cue, actor: Node, other: Option<Node>) -> Vec<Step> {
        let other = other.filter(|other| *other != actor && self.nodes.contains(other));
        let mut after = if self.dice.percent(25) { self.dice.moment() } else { Duration::ZERO };
        let mut steps: Vec<Step> = Vec::new();
        for blow in 0..self.dice.one_of([1, 1, 2]) {
            let anyone = self.dice.pick(&self.nodes).unwrap_or(Node::ACTOR);
            let at_actor = if blow == 0 { 10 } else { 2 };
            let targets = [(Node::ACTOR, at_actor), (other.unwrap_or(anyone), 3), (Node::LEADER, 3), (anyone, 1)];
            let aim = Aim { cue, target: self.dice.weighted(&targets).unwrap_or(anyone), other };
            let actions = self.strike(&aim);
            let lasting = actions.iter().filter_map(Action::lasting).max().filter(|_| self.dice.percent(50));
            steps.extend(actions.into_iter().map(|action| Step::on(cue, after, action)));
            after += lasting.unwrap_or_else(|| self.dice.moment());
        }
        steps
    }

    /// Nothing, if the verbs that are allowed make no blow.
    fn strike(&mut self, aim: &Aim) -> Vec<Action> {
        let (faults, may_restart) = (self.faults, self.may_restart);
        let allows = |kind| (faults.is_empty() || faults.contains(&kind)) && (may_restart || kind != StepKind::Restart);
        let mut tries = (0..16).filter_map(|_| Some(self.dice.weighted(STRIKES)?(self, aim)));
        tries.find(|actions| !actions.is_empty() && actions.iter().map(Action::kind).all(allows)).unwrap_or_default()
    }

    /// At least one of the nodes.
    fn some(&mut self) -> Vec<Node> {
        let mut nodes = self.dice.shuffled(&self.nodes);
        nodes.truncate(self.dice.number(1..=nodes.len() as u32) as usize);
        nodes.sort();
        nodes
    }

    fn window(&mut self) -> Option<Duration> {
        (!self.dice.percent(15)).then(|| self.dice.any_length())
    }

    fn lose(&mut self, frames: Vec<Frames>) -> Vec<Action> {
        let lasting = self.window();
        frames.into_iter().map(|frames| Action::Drop { frames, count: None, rate: None, lasting }).collect()
    }

    fn hold(&mut self, frames: Frames) -> Vec<Action> {
        let (by, lasting) = (self.dice.any_length(), self.dice.any_length());
        vec![Action::delay(by, frames).ending_after(lasting.min(by))]
    }

    /// `target` and up to half of the others are cut off from the rest.
    fn split(&mut self, target: Node) -> Vec<Action> {
        let mut rest = self.dice.shuffled(&self.nodes);
        rest.retain(|&node| node != target);
        let mut side = rest.split_off(rest.len() - self.dice.number(0..=rest.len() as u32 / 2) as usize);
        side.push(target);
        side.sort();
        rest.sort();
        let lasting = self.window();
        (!rest.is_empty()).then(|| Action::Partition { groups: vec![side, rest], lasting }).into_iter().collect()
    }
}
