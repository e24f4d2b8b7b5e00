//! Turns seed names into addresses, again and again: a name can move to a new address at any time.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use crate::setup::resolve;

const STRANDED_ASKS_EVERY: Duration = Duration::from_secs(1);
const MEMBER_ASKS_EVERY: Duration = Duration::from_secs(5);
const FIRST_WAIT: Duration = Duration::from_secs(2);
const COMPLAIN_EVERY: Duration = Duration::from_secs(30);

type Answer = (usize, io::Result<Vec<SocketAddr>>);
type Lookup = Pin<Box<dyn Future<Output = io::Result<Vec<SocketAddr>>> + Send>>;

pub(crate) struct Seeds {
    seeds: Vec<Seed>,
    /// Each name has one lookup under way, or waiting for its turn, so a slow name holds up no other.
    lookups: JoinSet<Answer>,
    look_up: Box<dyn Fn(String) -> Lookup + Send + Sync>,
    own: SocketAddr,
}

struct Seed {
    name: String,
    addresses: Vec<SocketAddr>,
    complain_at: Instant,
}

impl Seeds {
    /// Gives the names a moment to resolve, and carries on without those that do not.
    pub(crate) async fn resolve(names: Vec<String>, own: SocketAddr) -> Self {
        let mut seeds = Self::new(names, own, Box::new(|name| Box::pin(resolve(name))));
        let first_round = async {
            for _ in 0..seeds.lookups.len() {
                seeds.take_answer(STRANDED_ASKS_EVERY).await;
            }
        };
        let _ = timeout(FIRST_WAIT, first_round).await;
        seeds
    }

    fn new(names: Vec<String>, own: SocketAddr, look_up: Box<dyn Fn(String) -> Lookup + Send + Sync>) -> Self {
        let seed =
            |name: String| Seed { addresses: name.parse().into_iter().collect(), name, complain_at: Instant::now() };
        let seeds = names.into_iter().map(seed).collect();
        let mut this = Self { seeds, lookups: JoinSet::new(), look_up, own };
        for index in 0..this.seeds.len() {
            if this.seeds[index].addresses.is_empty() {
                this.ask(index, Duration::ZERO);
            }
        }
        this
    }

    /// The addresses of each name, as far as they are known.
    pub(crate) fn current(&self) -> Vec<Vec<SocketAddr>> {
        self.seeds.iter().map(|seed| seed.addresses.clone()).collect()
    }

    /// Waits for a name to resolve differently. Names are looked up only while someone waits here. Safe to cancel.
    pub(crate) async fn changed(&mut self, is_stranded: bool) -> Vec<Vec<SocketAddr>> {
        while !self.take_answer(if is_stranded { STRANDED_ASKS_EVERY } else { MEMBER_ASKS_EVERY }).await {}
        self.current()
    }

    /// Whether the answer differs from the one before.
    async fn take_answer(&mut self, again_after: Duration) -> bool {
        let Some(Ok((index, answer))) = self.lookups.join_next().await else { return std::future::pending().await };
        self.ask(index, again_after);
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
    fn seeds(names: &[&str], answers: &'static [&[&str]]) -> Seeds {
        let answers = Mutex::new(answers.iter());
        let look_up = move |_| -> Lookup {
            let found = answers.lock().unwrap().next().filter(|found| !found.is_empty());
            let answer = found.map(|found| found.iter().map(|text| address(text)).collect());
            Box::pin(async move { answer.ok_or_else(|| io::Error::other("no such name")) })
        };
        Seeds::new(names.iter().map(|name| name.to_string()).collect(), address("127.0.0.1:1"), Box::new(look_up))
    }

    #[tokio::test]
    async fn a_name_is_tried_until_it_resolves_and_keeps_the_nodes_own_family() {
        let mut seeds = seeds(&["127.0.0.1:1", "b:1"], &[&[], &["[::1]:1", "127.0.0.2:1"]]);
        assert_eq!(seeds.current(), [vec![address("127.0.0.1:1")], vec![]]);
        assert_eq!(seeds.changed(true).await, [[address("127.0.0.1:1")], [address("127.0.0.2:1")]]);
    }

    #[tokio::test]
    async fn a_stale_address_gives_way_to_the_right_one() {
        let mut seeds = seeds(&["a:1"], &[&["127.0.0.9:1"], &["127.0.0.1:1"]]);
        assert_eq!(seeds.changed(true).await, [[address("127.0.0.9:1")]]);
        assert_eq!(seeds.changed(true).await, [[address("127.0.0.1:1")]]);
    }
}
