//! Scripted histories, for testing the checkers in both directions without a protocol.

use std::collections::BTreeMap;
use std::time::Duration;

pub(super) use quorate_core::Status;
use quorate_core::{Capabilities, Fence, Founding, Incarnation, Item, Ratio, Refusal, StopReason, WorkPlan};

use super::{Findings, Judge, RunTerms};
use crate::scenario::{Action, Declared};
use crate::{Ending, Fact, Node, Observation, Observer, Process, Scenario, Time, Verdict, WorkAction};

pub(super) struct History {
    scenario: Scenario,
    observations: Vec<Observation>,
    now: Time,
    seq: u64,
    one_step: bool,
    capabilities: Capabilities,
    latest: BTreeMap<u32, u64>,
}

impl History {
    /// `nodes` nodes that all see each other up and follow n1, with one singleton that nobody holds yet.
    pub(super) fn formed(nodes: u32) -> Self {
        Self::formed_with(nodes, |_| {})
    }

    pub(super) fn formed_with(nodes: u32, adjust: impl FnOnce(&mut Scenario)) -> Self {
        let mut scenario = Scenario::new(nodes);
        adjust(&mut scenario);
        let mut capabilities = Capabilities::default();
        (capabilities.leader, capabilities.graceful_leave, capabilities.incarnations) = (true, true, true);
        (capabilities.work, capabilities.fences, capabilities.max_drift) = (true, true, Some(Ratio::from_percent(10)));
        let mut history = Self {
            capabilities,
            scenario,
            observations: Vec::new(),
            now: Time::ZERO,
            seq: 0,
            one_step: false,
            latest: BTreeMap::new(),
        };
        let founding = |node| if node == 1 { Founding::Alone } else { Founding::Never };
        history = (1..=nodes).fold(history.at(-5.0), |history, node| history.launch(node, founding(node)));
        for by in 1..=nodes {
            history = (1..=nodes).fold(history, |history, member| history.sees(by, member, Status::Up)).leader(by, 1);
        }
        history.at(0.0)
    }

    pub(super) fn at(self, seconds: f64) -> Self {
        Self { now: Time::from_micros((seconds * 1e6).round() as i64), ..self }
    }

    pub(super) fn offering(mut self, adjust: impl FnOnce(&mut Capabilities)) -> Self {
        adjust(&mut self.capabilities);
        self
    }

    pub(super) fn settle(mut self, seconds: f64) -> Self {
        self.scenario.settle = Some(Duration::from_secs_f64(seconds));
        self
    }

    pub(super) fn in_one_step(self, facts: impl FnOnce(Self) -> Self) -> Self {
        let history = facts(Self { one_step: true, ..self });
        Self { one_step: false, seq: history.seq + 1, ..history }
    }

    fn process(&self, node: u32) -> Process {
        Process::new(Node(node), Incarnation(self.latest[&node]))
    }

    fn fact(mut self, fact: impl FnOnce(&Self) -> Fact) -> Self {
        self.observations.push(Observation { at: self.now, seq: self.seq, fact: fact(&self) });
        self.seq += u64::from(!self.one_step);
        self
    }

    /// A step, given as the inside of its JSON object.
    pub(super) fn step(self, fields: &str) -> Self {
        let action = Action::from_json(&serde_json::from_str(&format!("{{{fields}}}")).unwrap()).unwrap();
        self.fact(|_| Fact::Step { action: Box::new(action), ignored: None })
    }

    fn launch(mut self, node: u32, founding: Founding) -> Self {
        *self.latest.entry(node).or_default() += 1;
        let seeds = vec![Node(if node == 1 { 2 } else { 1 })];
        self.fact(|h| Fact::Start { by: h.process(node), seeds, founding, roles: Vec::new(), work: None })
    }

    pub(super) fn start(self, node: u32) -> Self {
        self.step(&format!(r#""do": "join", "node": "n{node}""#)).launch(node, Founding::Never)
    }

    /// The next process of a node that joins again by itself.
    pub(super) fn start_unasked(self, node: u32) -> Self {
        self.launch(node, Founding::Never)
    }

    pub(super) fn start_with(self, node: u32, fields: &str) -> Self {
        self.step(&format!(r#""do": "join", "node": "n{node}", {fields}"#)).launch(node, Founding::Never)
    }

    /// Starts `node`, which n1 and it then list as up.
    pub(super) fn join(self, node: u32) -> Self {
        self.start(node).sees(1, node, Status::Up).sees(node, 1, Status::Up).sees(node, node, Status::Up)
    }

    /// Starts a deployment of its own on `node`.
    pub(super) fn found(self, node: u32) -> Self {
        self.found_as(node, Founding::Alone)
    }

    /// Starts a cluster on `node` that is meant to serve the same users.
    pub(super) fn found_again(self, node: u32) -> Self {
        self.found_as(node, Founding::Agreed)
    }

    /// Starts `node` as one of `seeds`, which may found by agreement.
    pub(super) fn seed(mut self, node: u32, seeds: &[u32]) -> Self {
        *self.latest.entry(node).or_default() += 1;
        let seeds = seeds.iter().copied().map(Node).collect();
        self.step(&format!(r#""do": "join", "node": "n{node}""#)).fact(|h| Fact::Start {
            by: h.process(node),
            seeds,
            founding: Founding::Agreed,
            roles: Vec::new(),
            work: None,
        })
    }

    /// The processes on `nodes` have declared this work since they started.
    pub(super) fn declaring(mut self, nodes: &[u32], singletons: u32, shards: u32) -> Self {
        for observation in &mut self.observations {
            if let Fact::Start { by, work, .. } = &mut observation.fact
                && nodes.contains(&by.address.0)
            {
                *work = Some(Declared { singletons, shards });
            }
        }
        self
    }

    pub(super) fn view(self, by: u32, number: u64, digest: u64) -> Self {
        self.fact(|h| Fact::View { by: h.process(by), number, digest })
    }

    fn found_as(self, node: u32, founding: Founding) -> Self {
        self.step(&format!(r#""do": "join", "node": "n{node}""#))
            .launch(node, founding)
            .sees(node, node, Status::Up)
            .leader(node, node)
    }

    pub(super) fn sees(self, by: u32, member: u32, status: Status) -> Self {
        self.fact(|h| Fact::Member { by: h.process(by), member: h.process(member), status })
    }

    pub(super) fn unreachable(self, by: u32, member: u32) -> Self {
        self.fact(|h| Fact::Reachability { by: h.process(by), member: h.process(member), reachable: false })
    }

    pub(super) fn leader(self, by: u32, leader: u32) -> Self {
        self.fact(|h| Fact::Leader { by: h.process(by), leader: Some(h.process(leader)) })
    }

    pub(super) fn promote(self, by: u32, member: u32, decision: Option<u64>) -> Self {
        self.fact(|h| Fact::Promote { by: h.process(by), member: h.process(member), decision })
    }

    pub(super) fn acquire(self, by: u32, epoch: u64) -> Self {
        self.acquire_in(by, 1, epoch)
    }

    pub(super) fn acquire_in(self, by: u32, generation: u64, epoch: u64) -> Self {
        let fence = Some(Fence { generation, epoch });
        self.fact(|h| Fact::Work { by: h.process(by), item: Item(0), action: WorkAction::Acquire, fence })
    }

    pub(super) fn work(self, by: u32, action: WorkAction) -> Self {
        self.work_on(by, 0, action)
    }

    pub(super) fn acquire_item(self, by: u32, item: u32) -> Self {
        self.work_on(by, item, WorkAction::Acquire)
    }

    pub(super) fn work_on(self, by: u32, item: u32, action: WorkAction) -> Self {
        self.fact(|h| Fact::Work { by: h.process(by), item: Item(item), action, fence: None })
    }

    pub(super) fn refuse(self, by: u32, refusal: Refusal) -> Self {
        self.fact(|h| Fact::Refused { by: h.process(by), refusal })
    }

    pub(super) fn resume(self, by: u32) -> Self {
        self.fact(|h| Fact::Resume { by: h.process(by) })
    }

    /// The last step, a drop, has used up its count.
    pub(super) fn spent(self) -> Self {
        self.fact(|h| Fact::Spent { step: h.seq - 1 })
    }

    pub(super) fn end(self, by: u32, ending: Ending) -> Self {
        self.fact(|h| Fact::Stop { by: h.process(by), ending })
    }

    pub(super) fn stop(self, node: u32) -> Self {
        self.end(node, Ending::Stopped(StopReason::Removed))
    }

    pub(super) fn crash(self, node: u32) -> Self {
        self.step(&format!(r#""do": "crash", "node": "n{node}""#)).end(node, Ending::Crashed)
    }

    pub(super) fn leave(self, node: u32) -> Self {
        self.step(&format!(r#""do": "leave", "node": "n{node}""#))
    }

    /// Every initial node removes `node`, which stops.
    pub(super) fn left(self, node: u32) -> Self {
        (1..=self.scenario.nodes).fold(self, |history, by| history.sees(by, node, Status::Removed)).stop(node)
    }

    pub(super) fn findings(self) -> Findings {
        let capabilities = self.capabilities.clone();
        let work = WorkPlan::numbered(1, self.scenario.work.shards, self.scenario.work.role.as_deref()).unwrap();
        let mut judge = Judge::new(RunTerms::of(&self.scenario, &capabilities, &work), &[]);
        self.observations.iter().for_each(|observation| judge.observe(observation));
        judge.finish(self.now + self.scenario.settle_for(&capabilities))
    }

    pub(super) fn judge(self, invariant: &str) -> (Verdict, String) {
        let findings = self.findings();
        let messages: Vec<_> =
            findings.violations.into_iter().filter(|v| v.invariant == invariant).map(|v| v.message).collect();
        (findings.verdicts.into_iter().find(|(name, _)| *name == invariant).unwrap().1, messages.join(" "))
    }

    #[track_caller]
    pub(super) fn holds(self, invariant: &str) {
        assert_eq!(self.judge(invariant), (Verdict::Held, String::new()));
    }

    #[track_caller]
    pub(super) fn breaks(self, invariant: &str, saying: &str) {
        let (verdict, messages) = self.judge(invariant);
        assert!(verdict == Verdict::Violated && messages.contains(saying), "{verdict:?}: {messages}");
    }

    #[track_caller]
    pub(super) fn not_judged(self, invariant: &str, because: &str) {
        let (verdict, messages) = self.judge(invariant);
        assert!(matches!(&verdict, Verdict::NotJudged(reason) if reason.contains(because)), "{verdict:?}: {messages}");
    }
}
