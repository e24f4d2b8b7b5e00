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
}

/// Decides how each process of one node starts. A real node and a simulated one are launched alike.
///
/// ```
/// use quorate_core::{Founding, Incarnation, LaunchOptions, Launcher};
///
/// // The node at address 1 has two seed names, and only its own has resolved so far.
/// let mut launcher = Launcher::new(1, LaunchOptions::default(), &[vec![1], vec![]]);
/// assert_ne!(launcher.start(Incarnation(7), 1).founding, Founding::Agreed);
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
}

impl<A: Address> Launcher<A> {
    /// For the node at `own`. `names` has the addresses that each of its seeds has resolved to so far.
    pub fn new(own: A, options: LaunchOptions, names: &[Vec<A>]) -> Self {
        Self { own, options, names: names.to_vec(), last_peers: Vec::new(), is_leaving: false, has_rejoined: false }
    }

    /// How the next process starts. The driver adds the profile and the work.
    pub fn start(&self, incarnation: Incarnation, generation: u64) -> Start<A> {
        let start = Start::new(MemberId::new(self.own, incarnation));
        Start { seeds: self.seeds(), founding: self.founding(), generation, ..start }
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
        let rejoins = self.options.rejoin && matches!(reason, StopReason::Removed | StopReason::Downed);
        self.has_rejoined |= rejoins;
        (rejoins && !self.is_leaving).then_some(REJOIN_AFTER)
    }

    fn resolved(&self) -> BTreeSet<A> {
        self.names.iter().flatten().copied().collect()
    }

    fn seeds(&self) -> Vec<A> {
        let mut seeds = self.resolved();
        if self.has_rejoined {
            seeds.extend(&self.last_peers);
        }
        seeds.into_iter().collect()
    }

    fn founding(&self) -> Founding {
        let resolved = self.resolved();
        // Two nodes that had each resolved only themselves would found a cluster each.
        let is_complete = resolved.len() >= self.options.min_seeds && self.names.iter().all(|name| !name.is_empty());
        if self.options.join_only || self.has_rejoined {
            Founding::Never
        } else if self.names.is_empty() {
            Founding::Alone
        } else if is_complete && resolved.contains(&self.own) {
            Founding::Agreed
        } else {
            Founding::Never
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
        assert_ne!(founding(&launcher(&[vec![1], vec![]], |_| {})), Founding::Agreed);
        assert_ne!(founding(&launcher(&[vec![1, 2]], |options| options.min_seeds = 3)), Founding::Agreed);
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
        assert_eq!(launcher.start(Incarnation(2), 1).seeds, [2, 5, 6]);
    }
}
