//! Who is in a generated scenario, and who may still be harmed.

use std::collections::BTreeSet;

use super::dice::Dice;
use crate::Node;
use crate::scenario::limits;

/// A cautious estimate of the premise that the sound outnumber the doubtful. The judge has the last word.
pub(super) struct FaultBudget {
    /// The processes of the main cluster, in order of arrival.
    pub(super) members: Vec<Node>,
    /// Those of other clusters.
    pub(super) strangers: Vec<Node>,
    /// Those that are known to have crashed or left.
    pub(super) stopped: BTreeSet<Node>,
    founders: usize,
    harmed: Vec<Node>,
    /// By how much the sound lead the doubtful, beyond the one that they need. `None` if anything goes.
    margin: Option<usize>,
}

/// Harming a sound founder takes one from the sound and adds one to the doubtful. A newcomer only does the latter.
const FOUNDER_COST: usize = 2;

impl FaultBudget {
    /// `founders` must not be empty.
    pub(super) fn new(founders: Vec<Node>, keep_majority: bool) -> Self {
        Self {
            margin: keep_majority.then(|| founders.len() - 1),
            founders: founders.len(),
            members: founders,
            strangers: Vec::new(),
            stopped: BTreeSet::new(),
            harmed: Vec::new(),
        }
    }

    /// Every node but `these`, in order.
    pub(super) fn all_but(&self, these: &[Node]) -> Vec<Node> {
        let mut rest: Vec<Node> = self.members.iter().chain(&self.strangers).copied().collect();
        rest.retain(|node| !these.contains(node));
        rest.sort();
        rest
    }

    pub(super) fn running(&self) -> Vec<Node> {
        self.members.iter().copied().filter(|node| !self.stopped.contains(node)).collect()
    }

    /// A member for something that does no harm.
    pub(super) fn anyone(&self, dice: &mut Dice) -> Node {
        dice.pick(&self.running()).unwrap_or(self.members[0])
    }

    /// A member that nothing has harmed, if there is one.
    pub(super) fn bystander(&self, dice: &mut Dice) -> Node {
        let unharmed: Vec<Node> = self.running().into_iter().filter(|node| !self.harmed.contains(node)).collect();
        dice.pick(&unharmed).unwrap_or_else(|| self.anyone(dice))
    }

    /// A member to harm, by name. The first founder is favoured, since it leads at first.
    pub(super) fn victim(&mut self, dice: &mut Dice) -> Node {
        let open: Vec<Node> = self.running().into_iter().filter(|&node| self.affords(node)).collect();
        let first = open.first().copied().filter(|_| dice.percent(25));
        let node = first.or_else(|| dice.pick(&open)).or_else(|| dice.pick(&self.harmed)).unwrap_or(self.members[0]);
        self.harm(node);
        node
    }

    /// A victim by name, which as often as not is the first leader.
    pub(super) fn prominent_victim(&mut self, dice: &mut Dice) -> Node {
        let first = self.members[0];
        if dice.percent(35) && !self.stopped.contains(&first) && self.harm(first) { first } else { self.victim(dice) }
    }

    /// Up to `count` different members to harm, in order.
    pub(super) fn victims(&mut self, dice: &mut Dice, count: usize) -> Vec<Node> {
        let mut victims = vec![self.victim(dice)];
        for node in dice.shuffled(&self.running()) {
            if victims.len() < count && !victims.contains(&node) && self.harm(node) {
                victims.push(node);
            }
        }
        victims.sort();
        victims
    }

    /// `leader`, unless harming whoever that turns out to be could cost the majority.
    pub(super) fn leader(&mut self) -> Option<Node> {
        let first = self.members[0];
        let afforded = if self.harmed.contains(&first) { self.spend(FOUNDER_COST) } else { self.harm(first) };
        afforded.then_some(Node::LEADER)
    }

    /// A victim, or `leader`.
    pub(super) fn target(&mut self, dice: &mut Dice) -> Node {
        dice.percent(30).then(|| self.leader()).flatten().unwrap_or_else(|| self.victim(dice))
    }

    /// Counts `node` as doubtful, if the majority can bear it.
    pub(super) fn harm(&mut self, node: Node) -> bool {
        let afforded = self.spend(self.cost(node));
        if afforded && !self.harmed.contains(&node) {
            self.harmed.push(node);
        }
        afforded
    }

    /// Adds a member that shares the fate of `neighbour`.
    pub(super) fn admit(&mut self, node: Node, neighbour: Node) {
        self.members.push(node);
        if self.is_harmed(neighbour) {
            self.harmed.push(node);
        }
    }

    pub(super) fn is_harmed(&self, node: Node) -> bool {
        self.harmed.contains(&node)
    }

    /// An address that nobody has used. Some are lower than every other, which moves the leader in many designs.
    pub(super) fn fresh_address(&self, dice: &mut Dice) -> Option<Node> {
        let used = self.all_but(&[]);
        let next = used.last().map_or(1, |highest| highest.0 + 1);
        let number = if !used.contains(&Node(0)) && dice.percent(15) { 0 } else { next };
        (number <= Node::MAX_NUMBER && used.len() < limits::NODES as usize).then_some(Node(number))
    }

    fn cost(&self, node: Node) -> usize {
        match (self.harmed.contains(&node), self.members[self.founders..].contains(&node)) {
            (true, _) => 0,
            (false, true) => 1,
            (false, false) => FOUNDER_COST,
        }
    }

    fn affords(&self, node: Node) -> bool {
        self.margin.is_none_or(|margin| margin >= self.cost(node))
    }

    /// Takes `cost` from the margin, if it is there.
    pub(super) fn spend(&mut self, cost: usize) -> bool {
        match &mut self.margin {
            Some(margin) => margin.checked_sub(cost).map(|rest| *margin = rest).is_some(),
            None => true,
        }
    }
}
