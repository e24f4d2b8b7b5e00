//! Starting, founding and joining. Nobody answers a join: the joiner waits to be picked as a gossip target.

use std::sync::Arc;

use super::gossip::SWEEP_PERIOD;
use crate::lww::Message;
use crate::lww::gate::Gate;
use crate::lww::message::Frame;
use crate::lww::node::{Node, Out};
use crate::lww::record::State;
use crate::lww::timers::Timer;
use crate::{Address, Event, Founding, Status};

impl<A: Address, G: Gate<A>> Node<A, G> {
    pub(in crate::lww) fn set_seeds(&mut self, seeds: Vec<A>) {
        let own = self.table.own_address();
        self.seeds = seeds.into_iter().filter(|&seed| seed != own).collect();
    }

    pub(in crate::lww) fn start(&mut self, out: &mut Out<A>) {
        out.event(Event::Member { member: self.table.own().id(), status: Status::Joining });
        self.set_timer(Timer::Gossip, self.config.gossip.interval);
        self.set_timer(Timer::Heartbeat, self.config.timing.heartbeat);
        self.set_timer(Timer::Sweep, SWEEP_PERIOD);
        if let Some(delay) = self.config.gossip.weakly_up_after {
            self.set_timer(Timer::WeaklyUp, delay);
        }
        if let Some(delay) = self.config.found_after {
            self.set_timer(Timer::Found, delay);
        }
        if self.founding == Founding::Alone || (self.seeds.is_empty() && self.config.found_without_seeds) {
            self.found(out);
        }
        self.found_if_agreed(out);
        self.dial_seeds(out);
    }

    pub(in crate::lww) fn found(&mut self, out: &mut Out<A>) {
        if self.table.own().state.awaits_promotion() {
            self.change_own(State::Up, out);
        }
    }

    /// A seed's own join frame is how it says that it belongs to no cluster.
    pub(super) fn found_if_agreed(&mut self, out: &mut Out<A>) {
        let own = self.table.own_address();
        let is_waiting = |seed| self.table.state(seed).is_some_and(State::awaits_promotion);
        if self.founding == Founding::Agreed
            && self.table.records().all(|record| record.state.awaits_promotion())
            && self.seeds.iter().all(|&seed| own < seed && is_waiting(seed))
        {
            self.found(out);
        }
    }

    /// The first retry that finds the node past joining is the last, so seeds never heal a split.
    pub(in crate::lww) fn dial_seeds(&mut self, out: &mut Out<A>) {
        let own = self.table.own();
        if own.state != State::Joining {
            return;
        }
        let records = Arc::new(vec![own.clone()]);
        for &seed in &self.seeds {
            self.table.entry_mut(seed).ensure_watched(self.now.wall, &self.config.timing);
            out.send(seed, Message(Frame::Join(Arc::clone(&records))));
        }
        self.set_timer(Timer::SeedRetry, self.config.seed_retry);
    }

    /// This takes the same version as a promotion that is on its way, and then neither record can replace the other.
    pub(in crate::lww) fn become_weakly_up(&mut self, out: &mut Out<A>) {
        if self.table.own().state == State::Joining {
            self.change_own(State::WeaklyUp, out);
        }
    }
}
