//! What Quorate asks.

use std::num::NonZero;

use quorate_core::{
    Command, Data, DiskAnswer, DiskOutcome, Founding, Incarnation, Input, Instant, Item, LeaseAnswer, LeaseName,
    LeaseOutcome, Now, Profile, Start, WallTime, WorkPlan,
};
use serde::{Deserialize, Serialize};

use crate::{Node, Process};

const MAX_SAFE_INTEGER: i64 = (1 << 53) - 1;

/// Every declared setting, each as its type says.
pub(in crate::bridge) type Values = serde_json::Map<String, serde_json::Value>;

type Step<M> = (At, Input<Node, M>);

/// `B` is the body of a message.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub(in crate::bridge) enum Request<B> {
    Hello {
        version: u32,
    },
    Configure {
        settings: Values,
    },
    Reset(Watching),
    Start(StartLine),
    Tick(At),
    Message {
        #[serde(flatten)]
        at: At,
        from: Node,
        body: B,
    },
    Disconnected {
        #[serde(flatten)]
        at: At,
        peer: Node,
    },
    Leave(At),
    Down {
        #[serde(flatten)]
        at: At,
        member: Node,
    },
    Recover {
        #[serde(flatten)]
        at: At,
        generation: u64,
    },
    Released {
        #[serde(flatten)]
        at: At,
        item: Item,
    },
    Lease {
        #[serde(flatten)]
        at: At,
        request: u64,
        item: Option<Item>,
        outcome: Outcome,
        transitions: Option<u64>,
    },
    Disk {
        #[serde(flatten)]
        at: At,
        request: u64,
        #[serde(flatten)]
        outcome: DiskLine,
    },
    Command {
        #[serde(flatten)]
        at: At,
        command: u64,
        name: String,
        data: Data,
    },
}

/// What is read of the run that begins. A program may save itself the rest.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::bridge) struct Watching {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(in crate::bridge) logs: bool,
    /// How many characters of each message's contents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(in crate::bridge) contents: Option<NonZero<usize>>,
}

/// The node that takes a step, and what its clocks read.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::bridge) struct At {
    pub(in crate::bridge) node: Node,
    now_us: Instant,
    wall_us: WallTime,
}

#[derive(Serialize, Deserialize)]
pub(in crate::bridge) struct StartLine {
    #[serde(flatten)]
    pub(in crate::bridge) at: At,
    incarnation: Incarnation,
    seeds: Vec<Node>,
    founding: FoundingName,
    roles: Vec<String>,
    work: WorkLine,
    generation: u64,
    /// Any 64 bits are spelt as an incarnation is.
    random_seed: Incarnation,
    pub(in crate::bridge) settings: Values,
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::bridge) struct WorkLine {
    pub(in crate::bridge) singletons: u32,
    pub(in crate::bridge) shards: u32,
    pub(in crate::bridge) role: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(in crate::bridge) enum Outcome {
    Granted,
    Taken,
    Released,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "kebab-case")]
pub(in crate::bridge) enum DiskLine {
    Done,
    Read { hex: String },
    Full,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum FoundingName {
    Never,
    Alone,
    Agreed,
}

impl At {
    pub(in crate::bridge) fn new(node: Node, now: Now) -> Self {
        let wall = now.wall.as_micros().clamp(-MAX_SAFE_INTEGER, MAX_SAFE_INTEGER);
        Self { node, now_us: now.monotonic, wall_us: WallTime::from_micros(wall) }
    }

    pub(in crate::bridge) fn now(self) -> Now {
        Now { monotonic: self.now_us, wall: self.wall_us }
    }
}

impl<B> Request<B> {
    /// `None` for an input that version 1 has no line for.
    pub(in crate::bridge) fn of_input<'a, M>(
        at: At,
        input: &'a Input<Node, M>,
        body: impl FnOnce(&'a M) -> B,
    ) -> Option<Self> {
        Some(match *input {
            Input::Tick => Self::Tick(at),
            Input::Message { from, ref message } => Self::Message { at, from, body: body(message) },
            Input::Disconnected(peer) => Self::Disconnected { at, peer },
            Input::Command(Command::Leave) => Self::Leave(at),
            Input::Command(Command::Down(member)) => Self::Down { at, member },
            Input::Command(Command::Recover { generation }) => Self::Recover { at, generation },
            Input::Command(Command::Released(item)) => Self::Released { at, item },
            Input::Command(Command::Own { id, ref name, ref data }) => {
                Self::Command { at, command: id, name: name.clone(), data: data.clone() }
            }
            Input::Disk(DiskAnswer { id, ref outcome }) => {
                let outcome = match outcome {
                    DiskOutcome::Done => DiskLine::Done,
                    DiskOutcome::Read(bytes) => DiskLine::Read { hex: hex::encode(bytes) },
                    DiskOutcome::Full => DiskLine::Full,
                    _ => return None,
                };
                Self::Disk { at, request: id, outcome }
            }
            Input::Lease(LeaseAnswer { id, name, outcome }) => {
                let (outcome, transitions) = match outcome {
                    LeaseOutcome::Granted { transitions } => (Outcome::Granted, Some(transitions)),
                    LeaseOutcome::Taken => (Outcome::Taken, None),
                    LeaseOutcome::Released => (Outcome::Released, None),
                    _ => return None,
                };
                Self::Lease { at, request: id, item: leased_item(name), outcome, transitions }
            }
            _ => return None,
        })
    }

    /// `None` unless it is a step. `decode` reads a message's body.
    pub(in crate::bridge) fn into_input<M, E: From<hex::FromHexError>>(
        self,
        decode: impl FnOnce(B) -> Result<M, E>,
    ) -> Result<Option<Step<M>>, E> {
        Ok(Some(match self {
            Self::Hello { .. } | Self::Configure { .. } | Self::Reset(_) | Self::Start(_) => return Ok(None),
            Self::Tick(at) => (at, Input::Tick),
            Self::Message { at, from, body } => (at, Input::Message { from, message: decode(body)? }),
            Self::Disconnected { at, peer } => (at, Input::Disconnected(peer)),
            Self::Leave(at) => (at, Input::Command(Command::Leave)),
            Self::Down { at, member } => (at, Input::Command(Command::Down(member))),
            Self::Recover { at, generation } => (at, Input::Command(Command::Recover { generation })),
            Self::Released { at, item } => (at, Input::Command(Command::Released(item))),
            Self::Command { at, command, name, data } => (at, Input::Command(Command::Own { id: command, name, data })),
            Self::Disk { at, request, outcome } => {
                let outcome = match outcome {
                    DiskLine::Done => DiskOutcome::Done,
                    DiskLine::Read { hex } => DiskOutcome::Read(hex::decode(hex)?),
                    DiskLine::Full => DiskOutcome::Full,
                };
                (at, Input::Disk(DiskAnswer { id: request, outcome }))
            }
            Self::Lease { at, request, item, outcome, transitions } => {
                let outcome = match outcome {
                    Outcome::Granted => LeaseOutcome::Granted { transitions: transitions.unwrap_or(0) },
                    Outcome::Taken => LeaseOutcome::Taken,
                    Outcome::Released => LeaseOutcome::Released,
                };
                (at, Input::Lease(LeaseAnswer { id: request, name: lease_name(item), outcome }))
            }
        }))
    }
}

impl StartLine {
    pub(in crate::bridge) fn new(start: Start<Node>, now: Now, work: WorkLine, settings: Values) -> Self {
        Self {
            at: At::new(start.id.address, now),
            incarnation: start.id.incarnation,
            seeds: start.seeds,
            founding: match start.founding {
                Founding::Alone => FoundingName::Alone,
                Founding::Agreed => FoundingName::Agreed,
                _ => FoundingName::Never,
            },
            roles: start.profile.roles().map(str::to_owned).collect(),
            work,
            generation: start.generation,
            random_seed: Incarnation(start.random_seed),
            settings,
        }
    }

    pub(in crate::bridge) fn to_start(&self) -> Result<Start<Node>, Box<dyn std::error::Error + Send + Sync>> {
        let mut start = Start::new(Process::new(self.at.node, self.incarnation));
        start.seeds = self.seeds.clone();
        start.founding = match self.founding {
            FoundingName::Never => Founding::Never,
            FoundingName::Alone => Founding::Alone,
            FoundingName::Agreed => Founding::Agreed,
        };
        start.profile = self.roles.iter().try_fold(Profile::default(), Profile::with_role)?;
        start.work = WorkPlan::numbered(self.work.singletons, self.work.shards, self.work.role.as_deref())?;
        start.generation = self.generation;
        start.random_seed = self.random_seed.0;
        Ok(start)
    }
}

/// The lease with no item is the one for downing.
pub(super) fn lease_name(item: Option<Item>) -> LeaseName {
    item.map_or(LeaseName::Downing, LeaseName::Item)
}

pub(super) fn leased_item(name: LeaseName) -> Option<Item> {
    if let LeaseName::Item(item) = name { Some(item) } else { None }
}
