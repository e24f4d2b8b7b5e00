//! Reads a run the way the actor-ts figures were taken: by address, and with no premises.

use std::collections::{BTreeMap, BTreeSet};

use quorate_core::Status;
use quorate_sim::scenario::Action;
use quorate_sim::{Fact, Node, Observation, Time};

/// Everything that [`History::facts`] can hold.
pub(super) const FACTS: [&str; 14] = [
    "single-promoter",
    "clean-leave",
    "leave-completes",
    "convergence",
    "join-completes",
    "two-leaders-during-formation",
    "two-leaders-at-some-moment",
    "two-leaders-at-end",
    "dead-node-resurrected",
    "dead-node-listed-at-end",
    "running-node-declared-down",
    "deleted-running-node-readded",
    "unreachable-at-end",
    "node-alone-at-end",
];

#[derive(Default)]
pub(super) struct History {
    /// What was true of the run.
    pub(super) facts: BTreeSet<&'static str>,
    /// The waits that came to an end, in milliseconds.
    pub(super) latencies: Vec<(&'static str, f64)>,
    running: BTreeMap<Node, View>,
    leavers: BTreeSet<Node>,
    joiners: BTreeSet<Node>,
    promotions: Vec<Promotion>,
    waits: BTreeMap<Node, (&'static str, Time)>,
    /// The cluster's size and the start of the run, until it has formed.
    forming: Option<(usize, Time)>,
}

#[derive(Default)]
struct View {
    members: BTreeMap<Node, Status>,
    unreachable: BTreeSet<Node>,
    deleted: BTreeSet<Node>,
    leader: Option<Node>,
}

struct Promotion {
    by: Node,
    member: Node,
    leaders: Vec<Node>,
}

impl History {
    pub(super) fn read(observations: &[Observation], nodes: usize, began: Time) -> Self {
        let mut history = Self { forming: Some((nodes, began)), ..Self::default() };
        for step in observations.chunk_by(|first, second| first.seq == second.seq) {
            step.iter().for_each(|observation| history.apply(observation));
            history.after_step(step[0].at);
        }
        history.finish();
        history
    }

    fn apply(&mut self, &Observation { at, ref fact, .. }: &Observation) {
        match *fact {
            Fact::Step { ref action, ignored: None, .. } => self.on_action(action, at),
            Fact::Start { by, .. } => {
                self.running.insert(by.address, View::default());
                self.leavers.remove(&by.address);
            }
            Fact::Stop { by, .. } => _ = self.running.remove(&by.address),
            Fact::Leader { by, leader, .. } => self.view(by.address).leader = leader.map(|leader| leader.address),
            Fact::Member { by, member, status, .. } => self.on_status(by.address, member.address, status),
            Fact::Reachability { by, member, reachable: true, .. } => {
                self.view(by.address).unreachable.remove(&member.address);
            }
            Fact::Reachability { by, member, reachable: false, .. } => {
                self.view(by.address).unreachable.insert(member.address);
                self.note("clean-leave", self.leavers.contains(&member.address));
            }
            Fact::Promote { by, member, .. } => self.on_promotion(by.address, member.address, at),
            _ => {}
        }
    }

    fn on_action(&mut self, action: &Action, at: Time) {
        let (node, wait) = match *action {
            Action::Leave { node, .. } => (node, "leave-to-gone"),
            Action::Crash { node, .. } => (node, "crash-to-gone"),
            Action::Join(ref launch) => (launch.node, "join-to-up"),
            Action::Restart(ref launch) => (launch.node, "restart-to-up"),
            _ => return,
        };
        self.waits.insert(node, (wait, at));
        match wait {
            "leave-to-gone" => _ = self.leavers.insert(node),
            "crash-to-gone" => {}
            _ => _ = self.joiners.insert(node),
        }
    }

    fn on_status(&mut self, by: Node, member: Node, status: Status) {
        let runs = self.running.contains_key(&member);
        let view = self.view(by);
        if status == Status::Removed {
            view.unreachable.remove(&member);
            if view.members.remove(&member) == Some(Status::Down) {
                view.deleted.insert(member);
            }
            return;
        }
        view.members.insert(member, status);
        let returned = view.deleted.remove(&member);
        self.note("dead-node-resurrected", returned && !runs);
        if status == Status::Down {
            self.note("clean-leave", self.leavers.contains(&member));
            self.note("running-node-declared-down", runs);
        }
        self.note(
            "deleted-running-node-readded",
            returned && runs && self.facts.contains("running-node-declared-down"),
        );
    }

    fn on_promotion(&mut self, by: Node, member: Node, at: Time) {
        let (leaders, view) = (self.leaders(), &self.running[&by]);
        let blind = self.promotions.iter().any(|earlier| {
            let known = view.members.get(&earlier.member).is_some_and(|&status| status > Status::Joining);
            earlier.by != by && earlier.leaders.contains(&by) && leaders.contains(&earlier.by) && !known
        });
        self.note("single-promoter", blind && at >= Time::ZERO);
        self.promotions.push(Promotion { by, member, leaders });
    }

    fn after_step(&mut self, at: Time) {
        let two_leaders = self.leaders().len() > 1;
        self.note(
            if at < Time::ZERO { "two-leaders-during-formation" } else { "two-leaders-at-some-moment" },
            two_leaders,
        );
        let (running, latencies) = (&self.running, &mut self.latencies);
        let seen_as = |node, status| running.values().all(|view| view.status(node) == status);
        let mut record = |name, since: Time| latencies.push((name, at.as_millis_f64() - since.as_millis_f64()));
        if let Some((nodes, began)) = self.forming
            && running.len() == nodes
            && running.keys().all(|&node| seen_as(node, Some(Status::Up)))
        {
            self.forming = None;
            record("formation", began);
        }
        let is_over = |&node: &Node, &mut (wait, _): &mut (&str, Time)| match wait {
            "leave-to-gone" | "crash-to-gone" => running.values().all(|view| !view.members.contains_key(&node)),
            _ => running.contains_key(&node) && seen_as(node, Some(Status::Up)),
        };
        self.waits.extract_if(.., is_over).for_each(|(_, (wait, since))| record(wait, since));
    }

    fn finish(&mut self) {
        let views = || self.running.values();
        let listed: BTreeSet<Node> = views().flat_map(|view| view.members.keys().copied()).collect();
        let leaders: BTreeSet<Node> = views().filter_map(|view| view.leader).collect();
        let all_up = |view: &View| self.running.keys().all(|&node| view.status(node) == Some(Status::Up));
        let lists_the_dead = listed.iter().any(|node| !self.running.contains_key(node));
        let is_stuck = |node: &Node| self.running.get(node).is_some_and(|view| view.status(*node) != Some(Status::Up));
        let facts = [
            ("convergence", lists_the_dead || !views().all(all_up)),
            ("join-completes", self.joiners.iter().any(is_stuck)),
            ("leave-completes", !self.leavers.is_disjoint(&listed)),
            ("two-leaders-at-end", leaders.len() > 1),
            ("dead-node-listed-at-end", lists_the_dead),
            ("unreachable-at-end", views().any(|view| !view.unreachable.is_empty())),
            ("node-alone-at-end", views().any(|view| view.members.len() == 1)),
        ];
        facts.into_iter().for_each(|(fact, holds)| self.note(fact, holds));
    }

    fn leaders(&self) -> Vec<Node> {
        self.running.iter().filter(|&(&node, view)| view.leader == Some(node)).map(|(&node, _)| node).collect()
    }

    fn view(&mut self, node: Node) -> &mut View {
        self.running.get_mut(&node).expect("only a running node reports")
    }

    fn note(&mut self, fact: &'static str, holds: bool) {
        if holds {
            self.facts.insert(fact);
        }
    }
}

impl View {
    /// To actor-ts, an unreachable member is not up.
    fn status(&self, node: Node) -> Option<Status> {
        self.members.get(&node).copied().filter(|_| !self.unreachable.contains(&node))
    }
}
