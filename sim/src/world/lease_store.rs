use std::collections::BTreeMap;

use quorate_core::{LeaseAnswer, LeaseName, LeaseOperation, LeaseOutcome, LeaseRequest, Rng};

use super::cluster_state::DeploymentId;
use super::streams::Stream;
use super::{Micros, micros};
use crate::Process;

/// Leases as Kubernetes keeps them: one holder each, until it lets go or its time runs out on the store's clock.
#[derive(Clone)]
pub(super) struct LeaseStore {
    leases: BTreeMap<(DeploymentId, LeaseName), Lease>,
    latest_request: BTreeMap<(Process, LeaseName), u64>,
    pub(super) rng: Rng,
}

#[derive(Clone, Default)]
struct Lease {
    holder: Option<Process>,
    expires: Micros,
    transitions: u64,
}

impl LeaseStore {
    pub(super) fn new(seed: u64) -> Self {
        Self { leases: BTreeMap::new(), latest_request: BTreeMap::new(), rng: Stream::LeaseStore.of(seed) }
    }

    /// A request that was overtaken or repeated gets no answer, as its compare-and-set would fail.
    pub(super) fn serve(
        &mut self,
        now: Micros,
        deployment: DeploymentId,
        asker: Process,
        request: LeaseRequest,
    ) -> Option<LeaseAnswer> {
        let LeaseRequest { id, name, operation } = request;
        if self.latest_request.get(&(asker, name)).is_some_and(|&latest| id <= latest) {
            return None;
        }
        self.latest_request.insert((asker, name), id);
        let lease = self.leases.entry((deployment, name)).or_default();
        let holds = lease.holder == Some(asker);
        let outcome = match operation {
            LeaseOperation::Acquire(_) if !holds && now < lease.expires => LeaseOutcome::Taken,
            LeaseOperation::Acquire(lifetime) => {
                lease.transitions += u64::from(!holds);
                (lease.holder, lease.expires) = (Some(asker), now.saturating_add(micros(lifetime)));
                LeaseOutcome::Granted { transitions: lease.transitions }
            }
            _ => {
                if holds {
                    (lease.holder, lease.expires) = (None, now);
                }
                LeaseOutcome::Released
            }
        };
        Some(LeaseAnswer { id, name, outcome })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use quorate_core::Incarnation;

    use super::*;
    use crate::Node;

    const ACQUIRE: LeaseOperation = LeaseOperation::Acquire(Duration::from_micros(10));

    fn ask(store: &mut LeaseStore, now: Micros, node: u32, id: u64, operation: LeaseOperation) -> Option<LeaseOutcome> {
        let request = LeaseRequest { id, name: LeaseName::Downing, operation };
        store.serve(now, 0, Process::new(Node(node), Incarnation(0)), request).map(|answer| answer.outcome)
    }

    #[test]
    fn a_lease_changes_hands_only_on_expiry_or_release() {
        let store = &mut LeaseStore::new(0);
        assert_eq!(ask(store, 0, 1, 1, ACQUIRE), Some(LeaseOutcome::Granted { transitions: 1 }));
        assert_eq!(ask(store, 5, 1, 2, ACQUIRE), Some(LeaseOutcome::Granted { transitions: 1 }));
        assert_eq!(ask(store, 6, 2, 1, LeaseOperation::Release), Some(LeaseOutcome::Released));
        assert_eq!(ask(store, 14, 2, 2, ACQUIRE), Some(LeaseOutcome::Taken));
        assert_eq!(ask(store, 15, 2, 3, ACQUIRE), Some(LeaseOutcome::Granted { transitions: 2 }));
        assert_eq!(ask(store, 16, 2, 4, LeaseOperation::Release), Some(LeaseOutcome::Released));
        assert_eq!(ask(store, 16, 1, 3, ACQUIRE), Some(LeaseOutcome::Granted { transitions: 3 }));
    }

    #[test]
    fn a_late_release_does_not_end_a_newer_grant() {
        let store = &mut LeaseStore::new(0);
        ask(store, 0, 1, 2, ACQUIRE);
        assert_eq!(ask(store, 1, 1, 1, LeaseOperation::Release), None);
        assert_eq!(ask(store, 2, 2, 1, ACQUIRE), Some(LeaseOutcome::Taken));
    }
}
