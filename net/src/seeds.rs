//! Turns seed names into addresses, again and again until the node has joined.

use std::collections::BTreeSet;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::pin::Pin;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use crate::setup::resolve;

/// Stands in the list for the seeds that are not known yet. It never answers, and agreed founding needs an answer
/// from every seed. Without it, two nodes that each resolved only themselves would found a cluster each.
/// It also stays in the list of a node that turns out to be no seed, which must not found one either.
pub(crate) const UNRESOLVED: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0));

const RETRY_AFTER: Duration = Duration::from_secs(1);
const FIRST_WAIT: Duration = Duration::from_secs(2);
const COMPLAIN_EVERY: Duration = Duration::from_secs(30);
/// How many members of its last view a node that rejoins asks, beside its seeds.
const REMEMBERED: usize = 8;

type Answer = (usize, io::Result<Vec<SocketAddr>>);
type Lookup = Pin<Box<dyn Future<Output = io::Result<Vec<SocketAddr>>> + Send>>;

pub(crate) struct Seeds {
    seeds: Vec<Seed>,
    /// Each name has one lookup under way, or waiting for its turn, so a slow name holds up no other.
    lookups: JoinSet<Answer>,
    look_up: Box<dyn Fn(String) -> Lookup + Send + Sync>,
    remembered: Vec<SocketAddr>,
    own: SocketAddr,
    /// How many addresses the list must have to count as complete.
    min: usize,
}

struct Seed {
    name: String,
    addresses: Vec<SocketAddr>,
    complain_at: Instant,
}

impl Seeds {
    /// Gives the names a moment to resolve, and carries on without those that do not.
    pub(crate) async fn resolve(names: Vec<String>, own: SocketAddr, min: usize) -> Self {
        let mut seeds = Self::new(names, own, min, Box::new(|name| Box::pin(resolve(name))));
        let first_round = async {
            for _ in 0..seeds.lookups.len() {
                seeds.take_answer().await;
            }
        };
        let _ = timeout(FIRST_WAIT, first_round).await;
        seeds
    }

    fn new(
        names: Vec<String>,
        own: SocketAddr,
        min: usize,
        look_up: Box<dyn Fn(String) -> Lookup + Send + Sync>,
    ) -> Self {
        let seed =
            |name: String| Seed { addresses: name.parse().into_iter().collect(), name, complain_at: Instant::now() };
        let seeds = names.into_iter().map(seed).collect();
        let mut this = Self { seeds, lookups: JoinSet::new(), look_up, remembered: Vec::new(), own, min };
        for index in 0..this.seeds.len() {
            if this.seeds[index].addresses.is_empty() {
                this.ask(index, Duration::ZERO);
            }
        }
        this
    }

    pub(crate) fn current(&self) -> Vec<SocketAddr> {
        let mut list = self.resolved();
        if !self.is_complete() || self.are_all_others() {
            list.insert(UNRESOLVED);
        }
        list.extend(&self.remembered);
        list.into_iter().collect()
    }

    /// There are seeds, all are known, and this node is none of them.
    pub(crate) fn are_all_others(&self) -> bool {
        !self.seeds.is_empty() && self.is_complete() && !self.resolved().contains(&self.own)
    }

    fn resolved(&self) -> BTreeSet<SocketAddr> {
        self.seeds.iter().flat_map(|seed| &seed.addresses).copied().collect()
    }

    fn is_complete(&self) -> bool {
        self.resolved().len() >= self.min && self.seeds.iter().all(|seed| !seed.addresses.is_empty())
    }

    pub(crate) fn remember(&mut self, peers: &[SocketAddr]) {
        if !peers.is_empty() {
            self.remembered = peers.iter().copied().step_by(peers.len().div_ceil(REMEMBERED)).collect();
        }
    }

    /// Waits for the list to change. Names are looked up only while someone waits here. Safe to cancel.
    pub(crate) async fn changed(&mut self) -> Vec<SocketAddr> {
        while !self.take_answer().await {}
        self.current()
    }

    /// Whether the answer differs from the one before.
    async fn take_answer(&mut self) -> bool {
        let Some(Ok((index, answer))) = self.lookups.join_next().await else { return std::future::pending().await };
        self.ask(index, RETRY_AFTER);
        let seed = &mut self.seeds[index];
        let mut addresses = match answer {
            Ok(addresses) => addresses,
            Err(error) => {
                if seed.complain_at <= Instant::now() {
                    seed.complain_at = Instant::now() + COMPLAIN_EVERY;
                    tracing::warn!("cannot resolve the seed {}: {error}; still trying", seed.name);
                }
                return false;
            }
        };
        // A host with both kinds of address is one seed, and advertises one of them.
        let same_family = |address: &SocketAddr| address.is_ipv4() == self.own.is_ipv4();
        if addresses.iter().any(same_family) {
            addresses.retain(same_family);
        }
        addresses.sort();
        addresses != std::mem::replace(&mut seed.addresses, addresses.clone())
    }

    fn ask(&mut self, index: usize, after: Duration) {
        let lookup = (self.look_up)(self.seeds[index].name.clone());
        self.lookups.spawn(async move {
            sleep(after).await;
            (index, lookup.await)
        });
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    fn address(text: &str) -> SocketAddr {
        text.parse().unwrap()
    }

    /// Seeds whose lookups get `answers` in turn. An empty answer is a failure.
    fn seeds(names: &[&str], min: usize, answers: &'static [&[&str]]) -> Seeds {
        let answers = Mutex::new(answers.iter());
        let look_up = move |_| -> Lookup {
            let found = answers.lock().unwrap().next().filter(|found| !found.is_empty());
            let answer = found.map(|found| found.iter().map(|text| address(text)).collect());
            Box::pin(async move { answer.ok_or_else(|| io::Error::other("no such name")) })
        };
        Seeds::new(names.iter().map(|name| name.to_string()).collect(), address("127.0.0.1:1"), min, Box::new(look_up))
    }

    #[tokio::test]
    async fn the_list_is_marked_incomplete_until_a_retry_resolves_every_name() {
        let mut seeds = seeds(&["127.0.0.1:1", "b:1"], 0, &[&[], &["[::1]:1", "127.0.0.2:1"]]);
        assert_eq!(seeds.current(), [UNRESOLVED, address("127.0.0.1:1")]);
        assert_eq!(seeds.changed().await, [address("127.0.0.1:1"), address("127.0.0.2:1")]);
    }

    #[tokio::test]
    async fn a_name_for_many_nodes_is_incomplete_below_the_minimum() {
        let mut seeds = seeds(&["all:1"], 2, &[&["127.0.0.1:1"], &["127.0.0.2:1", "127.0.0.1:1"]]);
        assert_eq!(seeds.changed().await, [UNRESOLVED, address("127.0.0.1:1")]);
        assert_eq!(seeds.changed().await, [address("127.0.0.1:1"), address("127.0.0.2:1")]);
    }

    #[tokio::test]
    async fn a_node_that_turns_out_to_be_no_seed_never_gets_a_list_to_found_with() {
        let mut seeds = seeds(&["b:1"], 0, &[&["127.0.0.2:1"]]);
        assert!(!seeds.are_all_others());
        assert_eq!(seeds.changed().await, [UNRESOLVED, address("127.0.0.2:1")]);
        assert!(seeds.are_all_others());
    }
}
