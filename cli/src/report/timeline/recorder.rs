//! The second of a page's two runs, which records what the lanes show. `page/run.js` reads these numbers back.

use std::collections::BTreeMap;

use quorate_core::{FrameKind, Status};
use quorate_sim::scenario::Action;
use quorate_sim::story::own_words;
use quorate_sim::{Ending, Fact, Node, Observation, Observer, Process, WorkAction};

use super::data::text;
use super::frames::{Frame, FrameSampler};
use super::grid::{Grid, Micros};
use super::moments::{Moments, Nearest, size_in_page};

pub(super) const MOST_ITEMS: u32 = 256;
/// For each invariant.
const MOST_VIOLATIONS: usize = 500;
/// For log lines, and as much again for the protocol's own events.
const REMARK_BYTES: usize = 250_000;
const LONGEST_CONTENTS: usize = 400;

/// The columns of [`LaneRecorder::selves`].
const LIFE: u32 = 0;
const STATUS: u32 = 1;
const LEADER: u32 = 2;

/// A life is one of these, and the process's number. From `ENDED` on, they index [`LaneRecorder::endings`].
const RUNNING: u32 = 1;
const PAUSED: u32 = 2;
const ENDED: u32 = 3;
/// A view's cell is a status from 1, this flag, and the process's number.
const UNREACHABLE: u32 = 8;
const PROCESS_SHIFT: u32 = 4;

const HELD: u32 = 1;
const RELEASING: u32 = 2;

/// When, the lane, and the words.
pub(super) type Remark = (Micros, u32, String);

/// Each grid has a row for each lane.
pub(super) struct LaneRecorder {
    lanes: BTreeMap<Node, u32>,
    pub(super) moments: Moments,
    /// Which process at its address each is, from 1. A member that survives its restart keeps its number.
    numbers: BTreeMap<Process, u32>,
    started: BTreeMap<Node, u32>,
    pub(super) first_start: Option<Micros>,
    /// What each node is, and says of itself. A leader is a node's number plus 1.
    pub(super) selves: Grid,
    /// What each says of each other lane's node.
    pub(super) views: Grid,
    /// What each holds, by item.
    pub(super) work: Grid,
    pub(super) endings: Vec<&'static str>,
    /// When, the promoter's lane, and whom.
    pub(super) promotions: Vec<(Micros, u32, Node)>,
    pub(super) samplers: Vec<FrameSampler>,
    pub(super) logs: Nearest<Remark>,
    /// Own events, commands, answers and what a disk lost.
    pub(super) own: Nearest<Remark>,
}

impl LaneRecorder {
    pub(super) fn new(lanes: &[Node], moments: Moments) -> Self {
        Self {
            lanes: lanes.iter().copied().zip(0..).collect(),
            moments,
            numbers: BTreeMap::new(),
            started: BTreeMap::new(),
            first_start: None,
            selves: Grid::default(),
            views: Grid::default(),
            work: Grid::default(),
            endings: Vec::new(),
            promotions: Vec::new(),
            samplers: FrameKind::ALL.iter().copied().map(FrameSampler::new).collect(),
            logs: Nearest::new(REMARK_BYTES),
            own: Nearest::new(REMARK_BYTES),
        }
    }

    pub(super) fn lane(&self, node: Node) -> Option<u32> {
        self.lanes.get(&node).copied()
    }

    fn number(&self, process: Process) -> u32 {
        self.numbers.get(&process).copied().unwrap_or(0)
    }

    fn hear(&mut self, at: Micros, lane: u32, by: Process, fact: &Fact) {
        match *fact {
            Fact::Start { .. } => {
                let started = self.started.entry(by.address).or_default();
                let number = *self.numbers.entry(by).or_insert(*started + 1);
                *started = number;
                self.first_start.get_or_insert(at);
                self.selves.set(at, lane, LIFE, RUNNING | number << PROCESS_SHIFT);
            }
            Fact::Member { member, status, .. } if member == by => self.selves.set(at, lane, STATUS, code(status)),
            Fact::Member { member, status, .. } => self.report(at, lane, member, status),
            Fact::Reachability { member, reachable, .. } => {
                let Some(column) = self.lane(member.address) else { return };
                let cell = self.views.get(lane, column);
                if cell >> PROCESS_SHIFT == self.number(member) {
                    self.views.set(at, lane, column, if reachable { cell & !UNREACHABLE } else { cell | UNREACHABLE });
                }
            }
            Fact::Leader { leader, .. } => {
                self.selves.set(at, lane, LEADER, leader.map_or(0, |leader| leader.address.0.saturating_add(1)));
            }
            Fact::Promote { member, .. } => self.promotions.push((at, lane, member.address)),
            Fact::Work { item, action, .. } if item.0 < MOST_ITEMS => {
                let value = match action {
                    WorkAction::Acquire => HELD,
                    WorkAction::Release | WorkAction::Hung if self.work.get(lane, item.0) != 0 => RELEASING,
                    _ => 0,
                };
                self.work.set(at, lane, item.0, value);
            }
            Fact::Log { text: ref line, .. } => self.logs.offer(self.moments.distance(at), || remark(at, lane, line)),
            Fact::Event { .. } | Fact::Command { .. } | Fact::Answer { .. } | Fact::Unsynced { .. } => {
                self.own.offer(self.moments.distance(at), || remark(at, lane, &own_words(fact).unwrap_or_default()))
            }
            Fact::Resume { .. } => self.set_life(at, lane, RUNNING),
            Fact::Stop { ref ending, .. } => self.stop(at, lane, ending),
            _ => {}
        }
    }

    /// Of two processes at one address, a cell shows the one that was listed last.
    fn report(&mut self, at: Micros, lane: u32, member: Process, status: Status) {
        let Some(column) = self.lane(member.address) else { return };
        let (cell, number) = (self.views.get(lane, column), self.number(member));
        let same = cell >> PROCESS_SHIFT == number;
        if same || status != Status::Removed {
            let unreachable = if same && status != Status::Removed { cell & UNREACHABLE } else { 0 };
            self.views.set(at, lane, column, code(status) | unreachable | number << PROCESS_SHIFT);
        }
    }

    fn set_life(&mut self, at: Micros, lane: u32, life: u32) {
        let number = self.selves.get(lane, LIFE) >> PROCESS_SHIFT;
        self.selves.set(at, lane, LIFE, life | number << PROCESS_SHIFT);
    }

    fn stop(&mut self, at: Micros, lane: u32, ending: &Ending) {
        let index = self.endings.iter().position(|known| *known == ending.name()).unwrap_or_else(|| {
            self.endings.push(ending.name());
            self.endings.len() - 1
        });
        self.set_life(at, lane, ENDED + index as u32);
        [STATUS, LEADER].into_iter().for_each(|column| self.selves.set(at, lane, column, 0));
        self.views.clear_row(at, lane);
        self.work.clear_row(at, lane);
    }
}

fn remark(at: Micros, lane: u32, words: &str) -> (Remark, usize) {
    let words = text(words);
    let size = size_in_page(&words) + "[-1234567890,99,],".len();
    ((at, lane, words), size)
}

fn code(status: Status) -> u32 {
    status as u32 + 1
}

impl Observer for LaneRecorder {
    fn observe(&mut self, Observation { at, fact, .. }: &Observation) {
        let at = at.as_micros();
        match *fact {
            Fact::Frame { from, to, kind, message_type, bytes, arrives, ref contents, .. } => {
                let Some((from, to)) = self.lane(from).zip(self.lane(to)) else { return };
                let (flight, bytes) = (arrives.map(|it| it.as_micros() - at), bytes as u32);
                let frame = || Frame {
                    at,
                    from,
                    to,
                    flight,
                    bytes,
                    message_type,
                    contents: contents.as_deref().map(str::to_owned),
                };
                if let Some(sampler) = self.samplers.iter_mut().find(|sampler| sampler.takes(kind)) {
                    sampler.offer(self.moments.distance(at), frame);
                }
            }
            Fact::Step { ref action, ignored: None, .. } => {
                if let Action::Pause { node, .. } = **action {
                    self.lane(node).into_iter().for_each(|lane| self.set_life(at, lane, PAUSED));
                }
            }
            Fact::Step { ref action, ignored: Some(reason), .. } => {
                if let Action::Command { node, ref name, .. } = **action {
                    let words = format!("{node} is not given {name}: {reason}");
                    let Some(lane) = self.lane(node) else { return };
                    self.own.offer(self.moments.distance(at), || remark(at, lane, &words));
                }
            }
            _ => {
                if let Some((by, lane)) = fact.by().and_then(|by| Some((by, self.lane(by.address)?))) {
                    self.hear(at, lane, by, fact);
                }
            }
        }
    }

    fn wants_frames(&self) -> bool {
        true
    }

    fn wants_contents(&self) -> usize {
        LONGEST_CONTENTS
    }

    fn wants_logs(&self) -> bool {
        true
    }

    fn wants_violations(&self) -> usize {
        MOST_VIOLATIONS
    }
}
