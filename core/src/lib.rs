//! Cluster membership, graceful leave and work hand-off as pure state machines.
//!
//! Nothing here has I/O, a clock, a thread or hidden randomness. A *driver* gives a process its inputs and the time,
//! and carries out its [`Effect`]s. `quorate-net` is such a driver for tokio, and `quorate-sim` one that injects
//! faults, so the code that the simulator judges is the code that runs in production.
//!
//! [`consensus`] is the design to embed. [`lww`], [`seen_set`] and [`vector_clock`] are gossip designs to compare it
//! with. Each implements [`Protocol`], so one driver runs them all.
//!
//! # A complete driver
//!
//! Three processes form a cluster, and the one that runs the singleton leaves. The network here is a queue of encoded
//! frames, and the clock jumps to the next deadline. A real driver has sockets and sleeps in their place.
//!
//! ```
//! use std::collections::VecDeque;
//!
//! use quorate_core::consensus::{Config, Consensus, Message};
//! use quorate_core::{
//!     Command, Effect, Effects, Founding, Incarnation, Input, Inspect, MemberId, Now, Protocol, Start, StopReason,
//!     Wire, WorkPlan,
//! };
//!
//! // Any ordered, printable and serialisable type is an address. Most drivers use `SocketAddr`.
//! let addresses: Vec<usize> = vec![0, 1, 2];
//! let work = WorkPlan::default().with_singleton("scheduler", None)?;
//! let scheduler = work.singleton("scheduler").expect("it is declared");
//! let mut now = Now::default();
//!
//! let mut nodes = Vec::new();
//! for &address in &addresses {
//!     // A real driver draws the incarnation at random, and sets `start.generation` to the Unix time.
//!     let mut start = Start::new(MemberId::new(address, Incarnation(1000 + address as u64)));
//!     start.seeds = addresses.clone();
//!     start.founding = Founding::Agreed;
//!     start.work = work.clone();
//!     nodes.push(Consensus::new(Config::default(), start, now)?);
//! }
//!
//! let mut network: VecDeque<(usize, usize, Vec<u8>)> = VecDeque::new();
//! let mut commands = VecDeque::new();
//! let mut effects = Effects::default();
//! let (mut owners, mut stopped, mut asked_to_leave) = (Vec::new(), None, false);
//!
//! while owners.len() < 2 || stopped.is_none() {
//!     // 1. Wait for a command, a frame or the next tick.
//!     let (at, input) = if let Some((at, command)) = commands.pop_front() {
//!         (at, Input::Command(command))
//!     } else if let Some((from, to, bytes)) = network.pop_front() {
//!         let Ok(message) = Message::decode(&bytes) else { continue };
//!         (to, Input::Message { from, message })
//!     } else {
//!         let ticks = addresses.iter().filter_map(|&at| Some((nodes[at].next_tick()?, at)));
//!         let (due, at) = ticks.min().expect("a running process always wants a tick");
//!         now.monotonic = now.monotonic.max(due);
//!         (at, Input::Tick)
//!     };
//!
//!     // 2. Take one step.
//!     nodes[at].step(now, input, &mut effects);
//!
//!     // 3. Carry out its effects, in order.
//!     for effect in effects.drain() {
//!         match effect {
//!             Effect::Send { to, message } => {
//!                 let mut bytes = Vec::new();
//!                 message.encode(&mut bytes);
//!                 network.push_back((at, to, bytes));
//!             }
//!             // Start the item, and show the fence to every store that it writes to.
//!             Effect::Acquire { item: _, fence } => owners.push((at, fence)),
//!             // Wind the item down, and say when that is done. Only then does it start elsewhere.
//!             Effect::Release(item) => commands.push_back((at, Command::Released(item))),
//!             Effect::Revoke(item) => println!("{at} must stop {} now", work.name(item)),
//!             Effect::Event(event) => println!("{at} sees {event:?}"),
//!             Effect::Refused(why) => println!("{at} refused a command: {why}"),
//!             Effect::Stop(reason) => {
//!                 network.retain(|(_, to, _)| *to != at);
//!                 stopped = Some((at, reason));
//!             }
//!             _ => {}
//!         }
//!     }
//!
//!     // A new cluster starts its work only once an earlier one's leases would have run out.
//!     if !asked_to_leave && !owners.is_empty() {
//!         commands.push_back((0, Command::Leave));
//!         asked_to_leave = true;
//!     }
//! }
//!
//! assert_eq!(stopped, Some((0, StopReason::Left)));
//! let [(0, old_fence), (heir, new_fence)] = owners[..] else { panic!("the singleton moved once") };
//! assert!(new_fence > old_fence);
//! assert_eq!(nodes[heir].view().owner(scheduler).map(|owner| owner.id.address), Some(heir));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # What a driver must do
//!
//! - Give every start a new random [`Incarnation`]. Nothing is stored, so a restarted process is a new member.
//! - Ask a [`Launcher`] how each process starts, and whether another follows it.
//! - Pass a monotonic clock that never goes back and goes on during a suspend. Leases rest on it.
//! - Tick when [`Protocol::next_tick`] says, also while frames keep coming. Ask again after every step.
//! - Stop an item at once on [`Effect::Revoke`], and by [`Inspect::lease_expiry`] if the driver itself stalls.
//! - Tell each peer [`WireRange::SPOKEN`], and encode its frames in the version that you [agree](WireRange::agree) on.
//! - Authenticate frames. They may be lost, repeated, late and out of order, but whoever can forge one can stop the
//!   cluster.
//!
//! # Compatibility
//!
//! What may grow is `#[non_exhaustive]`: start a configuration from `default()` and assign to its fields, and give each
//! `match` a `_` arm. Drivers and protocols build the variants of [`Input`], [`Command`], [`Effect`] and [`Event`], so
//! those keep their fields, and anything new is a new variant. The only other crate in the API is `serde`.

pub mod consensus;
mod launcher;
pub mod lww;
mod parts;
mod protocol;
mod rng;
pub mod seen_set;
pub mod settings;
pub mod vector_clock;
mod vocabulary;
mod wire;

pub use launcher::{LaunchOptions, Launcher};
pub use protocol::{Inspect, Protocol};
pub use rng::Rng;
pub use settings::ConfigError;
pub use settings::gossip::{Downing, GossipSettings, Ownership, Referee};
pub use settings::timing::{Detector, Timing};
pub use vocabulary::*;
pub use wire::{DecodeError, Wire, WireRange, WireVersion};
