use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Waker};
use std::time::Duration;

use quorate_core::{Fence, Instant, Item, WorkPlan};

use super::*;
use crate::WorkAction::{self, Acquire, Release, Released, Revoke};
use crate::{Change, clock};

const ITEM: Item = Item(0);
const FENCE: Option<Fence> = Some(Fence { generation: 7, epoch: 3 });

fn granted() -> Arc<WorkRegistry> {
    let registry = WorkRegistry::new(WorkPlan::numbered(1, 0, None).unwrap());
    apply(&registry, Acquire);
    registry
}

fn apply(registry: &WorkRegistry, action: WorkAction) -> Vec<Change> {
    let mut changes = vec![Change::Work { item: ITEM, action, fence: FENCE.filter(|_| action == Acquire) }];
    registry.apply(&mut changes, None);
    changes
}

fn waits(future: impl Future) -> bool {
    pin!(future).poll(&mut Context::from_waker(Waker::noop())).is_pending()
}

#[tokio::test]
async fn a_release_is_done_only_when_the_guard_is_dropped() {
    let registry = granted();
    let work = registry.next_work().await.unwrap();
    assert_eq!((work.name(), work.fence()), ("singleton-0", FENCE));
    assert!(waits(work.ended()));

    assert_eq!(apply(&registry, Release), [Change::Work { item: ITEM, action: Release, fence: FENCE }]);
    assert_eq!(work.ended().await, WorkEnd::Release);
    assert!(work.is_held() && waits(work.revoked()) && waits(registry.returned()));

    drop(work);
    registry.returned().await;
    assert_eq!(registry.take_return(), Some((ITEM, Return::Released)));
    apply(&registry, Released);
    assert_eq!(apply(&registry, Revoke), []);
}

#[tokio::test]
async fn work_that_nobody_picked_up_is_released_at_once() {
    let registry = granted();
    apply(&registry, Release);
    assert!(waits(registry.next_work()));
    registry.returned().await;
    assert_eq!(registry.take_return(), Some((ITEM, Return::Released)));
}

#[tokio::test]
async fn a_guard_sees_its_lease_run_out_with_no_driver_and_stays_lost() {
    let registry = granted();
    let work = registry.next_work().await.unwrap();
    let expiry = clock::monotonic() + Duration::from_millis(30);
    registry.apply(&mut Vec::new(), Some(expiry));
    assert_eq!(work.ended().await, WorkEnd::Revoked);
    assert!(clock::monotonic() >= expiry);

    registry.apply(&mut Vec::new(), Some(Instant::MAX));
    assert!(!work.is_held());
    drop(work);
    assert_eq!(registry.take_return(), None, "a lapse is no failure");
    assert!(registry.next_work().await.unwrap().is_held());
}

#[tokio::test]
async fn a_new_grant_waits_for_the_revoked_guard_to_go() {
    let registry = granted();
    let old = registry.next_work().await.unwrap();
    apply(&registry, Revoke);
    apply(&registry, Acquire);
    assert!(!old.is_held() && waits(registry.next_work()));
    old.decline();
    assert_eq!(registry.take_return(), None, "the old guard says nothing about the new grant");
    assert!(!waits(registry.next_work()));
}

#[tokio::test]
async fn a_finished_release_does_not_answer_a_later_one() {
    let registry = granted();
    for action in [Release, Revoke, Acquire] {
        apply(&registry, action);
    }
    let _work = registry.next_work().await.unwrap();
    apply(&registry, Release);
    assert!(waits(registry.returned()));
}

#[tokio::test]
async fn a_guard_that_goes_unasked_is_reported_and_not_offered_again() {
    for (end, told) in [(drop as fn(Work), Return::Dropped), (Work::decline, Return::Declined)] {
        let registry = granted();
        end(registry.next_work().await.unwrap());
        assert_eq!(registry.take_return(), Some((ITEM, told)));
        assert!(waits(registry.next_work()));
    }
}

#[tokio::test]
async fn a_failure_that_the_protocol_has_overtaken_is_not_reported() {
    for (actions, told) in [(&[Revoke, Acquire][..], None), (&[Release], Some((ITEM, Return::Released)))] {
        let registry = granted();
        drop(registry.next_work().await);
        actions.iter().for_each(|&action| drop(apply(&registry, action)));
        assert_eq!(registry.take_return(), told);
    }
}

#[tokio::test]
async fn a_grant_behind_a_guard_that_stays_is_given_back() {
    let registry = granted();
    let _old = registry.next_work().await.unwrap();
    apply(&registry, Revoke);
    apply(&registry, Acquire);
    registry.return_blocked(Duration::from_secs(3600));
    assert_eq!(registry.take_return(), None);
    registry.return_blocked(Duration::ZERO);
    assert_eq!(registry.take_return(), Some((ITEM, Return::Blocked)));
    registry.offer_again(ITEM);
    assert!(waits(registry.next_work()));
}
