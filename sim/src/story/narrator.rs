use std::collections::{BTreeMap, BTreeSet};

use quorate_core::{Item, Status, WorkPlan};

use super::condense::condense;
use super::happening::{Happening, Report, Reports, Topic};
use super::logs::Logs;
use super::{Line, LineKind, Story, abridge, ending, own, verb};
use crate::scenario::{Action, NodeList};
use crate::{Ending, Fact, Node, Observation, Observer, Outcome, Process, Scenario, Time, Violation, WorkAction};

/// Bounds the memory of a run that lasts for weeks.
const MOST_HAPPENINGS: usize = 100_000;

/// Watches a run, and then tells its [`Story`].
pub struct Narrator {
    work: WorkPlan,
    /// The `seq` of the step in which an item last failed.
    last_failure: Option<(u64, Item)>,
    /// Who was up by time zero, and whom each followed.
    formed: BTreeSet<Node>,
    first_leaders: BTreeMap<Node, Option<Node>>,
    /// The latest process at each address, and the `seq` of its start.
    latest: BTreeMap<Node, (Process, u64)>,
    /// The node on which a step is starting a process.
    launching: Option<Node>,
    /// The `seq` of the first report that a process is up, until someone reports it removed.
    up_since: BTreeMap<Process, u64>,
    /// Who has reported whom removed.
    removed: BTreeSet<(Process, Process)>,
    /// When each `drop` with a `count` fired, by its `seq`.
    counted_drops: BTreeMap<u64, Time>,
    happenings: Vec<Reports>,
    reports: u64,
    /// When a view changed in a way that is not worth a line.
    wordless: BTreeSet<Time>,
    logs: Logs,
    /// The happenings since the last step, which later reports may join.
    open: BTreeMap<(Topic, Option<Node>), usize>,
    unrecorded: usize,
}

impl Narrator {
    /// For a run of `scenario`.
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            work: scenario.all_work().plan(None),
            last_failure: None,
            formed: BTreeSet::new(),
            first_leaders: BTreeMap::new(),
            latest: BTreeMap::new(),
            launching: None,
            up_since: BTreeMap::new(),
            removed: BTreeSet::new(),
            counted_drops: BTreeMap::new(),
            happenings: Vec::new(),
            reports: 0,
            wordless: BTreeSet::new(),
            logs: Logs::default(),
            open: BTreeMap::new(),
            unrecorded: 0,
        }
    }

    /// The story of the run that came to `outcome`.
    pub fn finish(self, outcome: &Outcome) -> Story {
        let mut seen = BTreeSet::new();
        let breaches: Vec<&Violation> = outcome.violations.iter().filter(|it| seen.insert(it.invariant)).collect();
        let times = breaches.iter().map(|it| it.at).collect();
        let mut happenings: Vec<Happening> = self.happenings.iter().flat_map(|it| it.happenings(&times)).collect();
        happenings.sort_by_key(|it| it.place);
        let (told, left_out) = abridge::lines(&condense(happenings), &breaches);
        let broken: Vec<Line> = breaches.iter().map(|it| self.breach_line(it, &told)).collect();
        // At one instant they stay in this order.
        let mut lines: Vec<Line> =
            self.opening().into_iter().chain(told).chain(self.logs.before(&breaches)).chain(broken).collect();
        lines.sort_by_key(|line| line.at);
        Story { lines, left_out: left_out + self.unrecorded, ending: ending::sentences(outcome) }
    }

    /// The event that broke the invariant has a line at the same time. Where it may have none, this one says more.
    fn breach_line(&self, breach: &Violation, told: &[Line]) -> Line {
        let is_told = told.iter().any(|line| line.at == breach.at) && !self.wordless.contains(&breach.at);
        let what = if is_told { String::new() } else { format!(": {}", breach.message.replace(char::is_control, " ")) };
        Line::new(breach.at, LineKind::Violation, format!("{} is broken{what}", breach.invariant))
    }

    fn opening(&self) -> Option<Line> {
        let leaders: BTreeSet<Node> = self.first_leaders.values().flatten().copied().collect();
        let mut text = format!("{} {} up", NodeList::of(&self.formed), verb(self.formed.len(), "is", "are"));
        if !leaders.is_empty() {
            text += &format!(", and {} {}", NodeList::of(&leaders), verb(leaders.len(), "leads", "lead"));
        }
        (!self.formed.is_empty()).then_some(Line::new(Time::ZERO, LineKind::Event, text))
    }

    /// Of the forming, only its result is told.
    fn note_forming(&mut self, fact: &Fact) {
        match *fact {
            Fact::Member { by, member, status: Status::Up } if by == member => _ = self.formed.insert(by.address),
            Fact::Leader { by, leader } => _ = self.first_leaders.insert(by.address, leader.map(|it| it.address)),
            _ => {}
        }
    }

    /// The topic of a fact that is worth telling, who acts or reports, and about whom.
    fn topic(&self, fact: &Fact) -> Option<(Topic, Process, Option<Process>)> {
        let deed = |by: &Process, one, many, rest: String| Some((Topic::Deed([one, many], rest), *by, None));
        match fact {
            Fact::Member { by, member, status } => {
                Some((self.status_topic(*by, *member, *status)?, *by, Some(*member)))
            }
            Fact::Reachability { by, member, reachable } => Some((Topic::Reachable(*reachable), *by, Some(*member))),
            Fact::Leader { by, leader } => Some((Topic::Leader(leader.map(|it| it.address)), *by, None)),
            Fact::Promote { by, member, .. } => Some((Topic::Promotion, *by, Some(*member))),
            Fact::Work { by, item, action, .. } => {
                let singleton = self.work.is_singleton(*item).then(|| self.work.name(*item));
                Some((Topic::work(*action, singleton)?, *by, None))
            }
            Fact::Refused { by, refusal } => deed(by, "refuses", "refuse", format!(": {refusal}")),
            Fact::Event { by, .. } | Fact::Command { by, .. } | Fact::Answer { by, .. } => {
                own::clause(fact).map(|(forms, rest)| (Topic::Own(forms, rest), *by, None))
            }
            Fact::Unsynced { by, .. } => own::clause(fact).map(|(forms, rest)| (Topic::Deed(forms, rest), *by, None)),
            Fact::Resume { by } => deed(by, "resumes", "resume", String::new()),
            Fact::Stop { by, ending: Ending::Stopped(reason) } => deed(by, "stops", "stop", format!(": {reason}")),
            Fact::Stop { by, ending: Ending::Panicked(message) } => deed(by, "dies", "die", format!(": {message}")),
            Fact::Start { by, .. } if self.launching != Some(by.address) && self.latest.contains_key(&by.address) => {
                deed(by, "starts", "start", " afresh".to_owned())
            }
            // A step tells of a crash or a start.
            Fact::Stop { .. } | Fact::Start { .. } => None,
            Fact::Step { .. } | Fact::Spent { .. } | Fact::View { .. } | Fact::Frame { .. } | Fact::Log { .. } => None,
        }
    }

    fn status_topic(&self, by: Process, member: Process, status: Status) -> Option<Topic> {
        if status < Status::Down && self.removed.contains(&(by, member)) {
            return Some(Topic::Return(status));
        }
        let started = self.latest.get(&by.address).map_or(0, |&(_, seq)| seq);
        let newcomer_catches_up = status == Status::Up && self.up_since.get(&member).is_some_and(|&seq| seq < started);
        if status == Status::Joining || newcomer_catches_up {
            return None;
        }
        let is_old = self.latest.get(&member.address).is_some_and(|&(latest, _)| latest != member);
        Some(if is_old { Topic::OldStatus(status) } else { Topic::Status(status) })
    }

    fn record(&mut self, at: Time, topic: Topic, by: Option<Node>, about: Option<Node>) {
        let key = (topic, about);
        self.reports += 1;
        let report = Report { at, place: self.reports, by };
        if let Some(happening) = self.open.get(&key).map(|&index| &mut self.happenings[index])
            && happening.goes_on_at(at)
            && let Some(by) = by
            && (happening.by.insert(by) || matches!(key.0, Topic::Work(_, None)))
        {
            happening.list.push(report);
        } else if self.happenings.len() < MOST_HAPPENINGS {
            self.happenings.push(Reports {
                topic: key.0.clone(),
                about,
                list: vec![report],
                by: by.into_iter().collect(),
            });
            self.open.insert(key, self.happenings.len() - 1);
        } else {
            self.unrecorded += 1;
        }
    }
}

impl Observer for Narrator {
    fn observe(&mut self, observation: &Observation) {
        let Observation { at, seq, ref fact } = *observation;
        match *fact {
            Fact::Log { by, ref text } => return self.logs.add(at, by.address, text),
            // What a process does as it wakes up is no part of what the others did while it slept.
            Fact::Resume { .. } => self.open.clear(),
            Fact::Work { item, action: WorkAction::Failed, .. } => self.last_failure = Some((seq, item)),
            // That only confirms the failure.
            Fact::Work { item, action: WorkAction::Revoke, .. } if self.last_failure == Some((seq, item)) => return,
            _ => {}
        }
        if at < Time::ZERO && !matches!(fact, Fact::Stop { .. }) {
            self.note_forming(fact);
        } else if let Fact::Step { action, ignored } = fact
            && let Action::Command { node, ref name, .. } = **action
        {
            // Clients keep asking, so their commands are told as events, which leaves room for the faults.
            if let Some(why) = ignored {
                let topic = Topic::Own(["is not given", "are not given"], format!(" {name}: {why}"));
                self.record(at, topic, Some(node), None);
            }
        } else if let Fact::Step { action, ignored } = fact {
            let words = ignored.map_or_else(|| action.to_string(), |why| format!("{action} (no effect: {why})"));
            self.record(at, Topic::Step(words), None, action.node());
            self.open.clear();
            if let Action::Drop { count: Some(_), .. } = **action {
                self.counted_drops.insert(seq, at);
            }
        } else if let Fact::Spent { step } = fact
            && let Some(began) = self.counted_drops.remove(step)
        {
            self.record(at, Topic::Spent(began), None, None);
        } else if let Some((topic, by, about)) = self.topic(fact) {
            self.record(at, topic, Some(by.address), about.map(|process| process.address));
        } else if matches!(fact, Fact::Member { .. } | Fact::View { .. }) && self.unrecorded == 0 {
            self.wordless.insert(at);
        }
        match *fact {
            Fact::Step { ref action, ignored: None } if matches!(**action, Action::Join(_) | Action::Restart(_)) => {
                self.launching = action.node();
            }
            Fact::Start { by, .. } => {
                self.launching = None;
                self.removed.retain(|&(reporter, member)| reporter != by && member != by);
                self.latest.insert(by.address, (by, seq));
            }
            Fact::Member { by, member, status: Status::Up } => {
                self.up_since.entry(member).or_insert(seq);
                self.removed.remove(&(by, member));
            }
            Fact::Member { by, member, status: Status::Removed } => {
                self.up_since.remove(&member);
                self.removed.insert((by, member));
            }
            Fact::Member { by, member, .. } => _ = self.removed.remove(&(by, member)),
            _ => {}
        }
    }

    fn wants_logs(&self) -> bool {
        true
    }
}
