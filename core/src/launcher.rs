//! What a node decides around its processes: whether one may found a cluster, and whether another follows it.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::{Address, Command, Founding, Incarnation, MemberId, Start, StopReason};

/// Gives the cluster a moment to finish the removal, and keeps a node that is removed at once from spinning.
const REJOIN_AFTER: Duration = Duration::from_millis(500);
/// How many members of its last view a node that rejoins asks, beside its seeds.
const REMEMBERED_PEERS: usize = 8;

/// How an operator has set a node up. The default is a node with no flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchOptions {
    /// It never founds a cluster.
    pub join_only: bool,
    /// It founds none until its seeds have resolved to this many addresses.
    pub min_seeds: usize,
    /// After being removed or downed, it joins again as a new incarnation.
    pub rejoin: bool,
    /// Its address is new at each start, as with port 0, so no earlier cluster can know it. With no seeds, such a node
    /// founds a cluster outright. Any other is its own only seed.
    pub fresh_address: bool,
}

/// Decides how each process of one node starts. A real node and a simulated one are launched alike.
///
/// ```
/// use quorate_core::{Founding, Incarnation, LaunchOptions, Launcher};
///
/// // The node at address 1 has two seed names, and only its own has resolved so far.
/// let mut launcher = Launcher::new(1, LaunchOptions::default(), &[vec![1], vec![]]);
/// assert_eq!(launcher.start(Incarnation(7), 1).founding, Founding::Pending);
///
/// // These commands tell the running process that it may found a cluster now.
/// let commands = launcher.reseed(&[vec![1], vec![2]]);
/// assert!(commands.contains(&quorate_core::Command::Founding(Founding::Agreed)));
/// ```
#[derive(Clone, Debug)]
pub struct Launcher<A> {
    own: A,
    options: LaunchOptions,
    /// The addresses that each seed's name stands for. A name that has not resolved has none.
    names: Vec<Vec<A>>,
    last_peers: Vec<A>,
    is_leaving: bool,
    has_rejoined: bool,
    former_generation: u64,
}

impl<A: Address> Launcher<A> {
    /// For the node at `own`. `names` has the addresses that each of its seeds has resolved to so far.
    pub fn new(own: A, options: LaunchOptions, names: &[Vec<A>]) -> Self {
        let names = names.to_vec();
        Self {
            own,
            options,
            names,
            last_peers: Vec::new(),
            is_leaving: false,
            has_rejoined: false,
            former_generation: 0,
        }
    }

    /// How the next process starts. `generation` is as for [`Start::generation`]. The driver adds the profile and the
    /// work.
    pub fn start(&self, incarnation: Incarnation, generation: u64) -> Start<A> {
        let start = Start::new(MemberId::new(self.own, incarnation));
        let (contacts, former_generation) = (self.last_peers.clone(), self.former_generation);
        Start { seeds: self.seeds(), contacts, founding: self.founding(), generation, former_generation, ..start }
    }

    /// The seeds' names resolve differently now. The running process must get these commands, in this order.
    pub fn reseed(&mut self, names: &[Vec<A>]) -> [Command<A>; 2] {
        self.names = names.to_vec();
        let (seeds, founding) = (Command::Seeds(self.seeds()), self.founding());
        // In between, the process must not be free to found with the wrong list.
        match founding {
            Founding::Agreed => [seeds, Command::Founding(founding)],
            _ => [Command::Founding(founding), seeds],
        }
    }

    /// The running process is about to get `command`.
    pub fn note_command(&mut self, command: &Command<A>) {
        self.is_leaving |= *command == Command::Leave;
    }

    /// The running process has a view with these members.
    pub fn note_members(&mut self, members: impl ExactSizeIterator<Item = A>) {
        let step = members.len().div_ceil(REMEMBERED_PEERS).max(1);
        let peers: Vec<A> = members.filter(|&member| member != self.own).step_by(step).collect();
        if !peers.is_empty() {
            self.last_peers = peers;
        }
    }

    /// The running process has stopped. Returns how long to wait before the next one, if there is to be one.
    pub fn stopped(&mut self, reason: &StopReason) -> Option<Duration> {
        self.has_rejoined = true;
        match *reason {
            _ if self.is_leaving => None,
            StopReason::Superseded { generation } => {
                self.former_generation = self.former_generation.max(generation);
                Some(Duration::ZERO)
            }
            StopReason::Removed | StopReason::Downed if self.options.rejoin => Some(REJOIN_AFTER),
            _ => None,
        }
    }

    fn seeds(&self) -> Vec<A> {
        let is_own_seed = self.names.is_empty() && !self.options.fresh_address;
        self.names
            .iter()
            .flatten()
            .copied()
            .chain(is_own_seed.then_some(self.own))
            .collect::<BTreeSet<A>>()
            .into_iter()
            .collect()
    }

    fn founding(&self) -> Founding {
        let seeds = self.seeds();
        // Two nodes that had each resolved only themselves would found a cluster each.
        let is_complete = seeds.len() >= self.options.min_seeds && self.names.iter().all(|name| !name.is_empty());
        match seeds.contains(&self.own) {
            _ if self.options.join_only => Founding::Never,
            true if is_complete => Founding::Agreed,
            true => Founding::Pending,
            false if self.names.is_empty() && !self.has_rejoined => Founding::Alone,
            false => Founding::Never,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launcher(names: &[Vec<u8>], change: impl FnOnce(&mut LaunchOptions)) -> Launcher<u8> {
        let mut options = LaunchOptions::default();
        change(&mut options);
        Launcher::new(1, options, names)
    }

    fn founding(launcher: &Launcher<u8>) -> Founding {
        launcher.start(Incarnation(1), 1).founding
    }

    #[test]
    fn only_a_seed_that_knows_all_the_seeds_may_found() {
        assert_eq!(founding(&launcher(&[vec![1], vec![2]], |_| {})), Founding::Agreed);
        assert_eq!(founding(&launcher(&[vec![1], vec![]], |_| {})), Founding::Pending);
        assert_eq!(founding(&launcher(&[vec![1, 2]], |options| options.min_seeds = 3)), Founding::Pending);
        assert_eq!(founding(&launcher(&[vec![2], vec![3]], |_| {})), Founding::Never);
        assert_eq!(founding(&launcher(&[vec![1], vec![2]], |options| options.join_only = true)), Founding::Never);
    }

    #[test]
    fn a_seed_whose_own_name_was_stale_may_found_once_it_is_right() {
        let mut launcher = launcher(&[vec![9], vec![2]], |_| {});
        let commands = launcher.reseed(&[vec![1], vec![2]]);
        assert_eq!(commands, [Command::Seeds(vec![1, 2]), Command::Founding(Founding::Agreed)]);
    }

    #[test]
    fn the_right_to_found_goes_before_the_list_shrinks() {
        let mut launcher = launcher(&[vec![1, 2]], |options| options.min_seeds = 2);
        let [Command::Founding(founding), Command::Seeds(_)] = launcher.reseed(&[vec![1]]) else { panic!() };
        assert_ne!(founding, Founding::Agreed);
    }

    #[test]
    fn a_node_rejoins_only_if_told_to_and_never_after_a_leave() {
        assert_eq!(launcher(&[vec![2]], |_| {}).stopped(&StopReason::Removed), None);
        let mut launcher = launcher(&[vec![2]], |options| options.rejoin = true);
        assert_eq!(launcher.stopped(&StopReason::Refused(String::new())), None);
        assert_eq!(launcher.stopped(&StopReason::Downed), Some(REJOIN_AFTER));
        launcher.note_command(&Command::Leave);
        assert_eq!(launcher.stopped(&StopReason::Removed), None);
    }

    #[test]
    fn a_node_that_rejoins_also_asks_its_last_peers() {
        let mut launcher = launcher(&[vec![2]], |options| options.rejoin = true);
        launcher.note_members([1, 5, 6].into_iter());
        launcher.note_members([1].into_iter());
        launcher.stopped(&StopReason::Removed);
        let start = launcher.start(Incarnation(2), 1);
        assert_eq!((start.seeds, start.contacts), (vec![2], vec![5, 6]));
    }

    #[test]
    fn a_node_without_seeds_is_its_own_unless_its_address_is_fresh() {
        let start = launcher(&[], |_| {}).start(Incarnation(1), 1);
        assert_eq!((start.seeds, start.founding), (vec![1], Founding::Agreed));
        let mut fresh = launcher(&[], |options| (options.fresh_address, options.rejoin) = (true, true));
        assert_eq!(founding(&fresh), Founding::Alone);
        fresh.stopped(&StopReason::Removed);
        assert_eq!(founding(&fresh), Founding::Never);
    }

    #[test]
    fn a_superseded_process_is_always_followed_by_one_that_knows_its_generation() {
        let mut launcher = launcher(&[vec![1]], |_| {});
        assert_eq!(launcher.stopped(&StopReason::Superseded { generation: 40 }), Some(Duration::ZERO));
        assert_eq!(launcher.start(Incarnation(2), 7).former_generation, 40);
        assert_eq!(founding(&launcher), Founding::Agreed);
    }
}
