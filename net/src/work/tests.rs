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

fn granted() -> Arc<Desk> {
    let desk = Desk::new(WorkPlan::numbered(1, 0, None).unwrap());
    apply(&desk, Acquire);
    desk
}

fn apply(desk: &Desk, action: WorkAction) -> Vec<Change> {
    let mut changes = vec![Change::Work { item: ITEM, action, fence: FENCE.filter(|_| action == Acquire) }];
    desk.apply(&mut changes, None);
    changes
}

fn waits(future: impl Future) -> bool {
    pin!(future).poll(&mut Context::from_waker(Waker::noop())).is_pending()
}

#[tokio::test]
async fn a_release_is_done_only_when_the_guard_is_dropped() {
    let desk = granted();
    let work = desk.next_work().await.unwrap();
    assert_eq!((work.name(), work.fence()), ("singleton-0", FENCE));
    assert!(waits(work.ended()));

    assert_eq!(apply(&desk, Release), [Change::Work { item: ITEM, action: Release, fence: FENCE }]);
    assert_eq!(work.ended().await, WorkEnd::Release);
    assert!(work.is_held() && waits(work.revoked()) && waits(desk.returned()));

    drop(work);
    desk.returned().await;
    assert_eq!(desk.take_return(), Some(ITEM));
    apply(&desk, Released);
    assert_eq!(apply(&desk, Revoke), []);
}

#[tokio::test]
async fn work_that_nobody_picked_up_is_released_at_once() {
    let desk = granted();
    apply(&desk, Release);
    assert!(waits(desk.next_work()));
    desk.returned().await;
    assert_eq!(desk.take_return(), Some(ITEM));
}

#[tokio::test]
async fn a_guard_sees_its_lease_run_out_with_no_driver_and_stays_lost() {
    let desk = granted();
    let work = desk.next_work().await.unwrap();
    let expiry = clock::monotonic() + Duration::from_millis(30);
    desk.apply(&mut Vec::new(), Some(expiry));
    assert_eq!(work.ended().await, WorkEnd::Revoked);
    assert!(clock::monotonic() >= expiry);

    desk.apply(&mut Vec::new(), Some(Instant::MAX));
    assert!(!work.is_held());
    drop(work);
    assert!(desk.next_work().await.unwrap().is_held());
}

#[tokio::test]
async fn a_new_grant_waits_for_the_revoked_guard_to_go() {
    let desk = granted();
    let old = desk.next_work().await.unwrap();
    apply(&desk, Revoke);
    apply(&desk, Acquire);
    assert!(!old.is_held() && waits(desk.next_work()));
    drop(old);
    assert!(!waits(desk.next_work()));
}

#[tokio::test]
async fn a_finished_release_does_not_answer_a_later_one() {
    let desk = granted();
    for action in [Release, Revoke, Acquire] {
        apply(&desk, action);
    }
    let _work = desk.next_work().await.unwrap();
    apply(&desk, Release);
    assert!(waits(desk.returned()));
}
