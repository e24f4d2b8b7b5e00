use super::*;

const ITEM: Item = Item(0);
const NAME: LeaseName = LeaseName::Item(ITEM);

type Out = Effects<u8, ()>;

fn at(millis: u64) -> Instant {
    Instant::from_micros(millis * 1000)
}

fn effects(act: impl FnOnce(&mut Out)) -> Vec<Effect<u8, ()>> {
    let mut out = Out::default();
    act(&mut out);
    out.drain().filter(|effect| !matches!(effect, Effect::Mark(_))).collect()
}

fn grant(id: u64, transitions: u64) -> LeaseAnswer {
    LeaseAnswer { id, name: NAME, outcome: LeaseOutcome::Granted { transitions } }
}

fn acquire(epoch: u64) -> Effect<u8, ()> {
    Effect::Acquire { item: ITEM, fence: Some(Fence { generation: 0, epoch }) }
}

/// Has sent request 1, at time zero.
fn asking() -> Custody {
    let mut custody = Custody::new(&GossipSettings::<u8> { ownership: Ownership::Lease, ..Default::default() });
    assert!(matches!(effects(|out| custody.claim(ITEM, None, at(0), out))[..], [Effect::Lease(_)]));
    custody
}

fn holding() -> Custody {
    let mut custody = asking();
    assert_eq!(effects(|out| custody.answer(grant(1, 7), at(400), out)), [acquire(7)]);
    custody
}

#[test]
fn a_lease_counts_from_the_request_less_the_drift() {
    let mut custody = holding();
    assert_eq!(custody.lease_expiry(), Some(at(5400)));
    assert_eq!(effects(|out| custody.advance(at(1999), out)), []);
    assert!(matches!(effects(|out| custody.advance(at(5399), out))[..], [Effect::Lease(_)]));
    assert_eq!(custody.wake_at(), at(5400));
    assert_eq!(effects(|out| custody.advance(at(5400), out)), [Effect::Revoke(ITEM)]);
    assert_eq!(effects(|out| custody.answer(grant(2, 7), at(5500), out)), [acquire(7)]);
}

#[test]
fn a_grant_that_comes_too_late_starts_nothing() {
    assert_eq!(effects(|out| asking().answer(grant(1, 7), at(5400), out)), []);
}

#[test]
fn the_lease_goes_back_only_after_the_release() {
    let mut custody = holding();
    assert_eq!(effects(|out| custody.release_if(|_| true, out)), [Effect::Release(ITEM)]);
    let give_back = LeaseRequest { id: 2, name: NAME, operation: LeaseOperation::Release };
    assert_eq!(effects(|out| assert!(custody.released(ITEM, out))), [Effect::Lease(give_back)]);
}

#[test]
fn a_grant_from_before_giving_back_does_not_serve_a_new_claim() {
    let mut custody = asking();
    effects(|out| custody.release_if(|_| true, out));
    effects(|out| custody.claim(ITEM, None, at(10), out));
    assert_eq!(effects(|out| custody.answer(grant(1, 7), at(20), out)), []);
}

#[test]
fn an_item_claimed_in_mid_release_starts_again_afterwards() {
    let mut custody = holding();
    effects(|out| custody.release_if(|_| true, out));
    assert_eq!(effects(|out| custody.claim(ITEM, None, at(450), out)), []);
    assert_eq!(effects(|out| assert!(custody.released(ITEM, out))), [acquire(7)]);
}

#[test]
fn a_renewal_with_another_fence_restarts_the_item() {
    let mut custody = holding();
    effects(|out| custody.advance(at(2000), out));
    assert_eq!(effects(|out| custody.answer(grant(2, 9), at(2010), out)), [Effect::Revoke(ITEM), acquire(9)]);
}

#[test]
fn a_slow_answer_counts_although_the_request_has_been_repeated() {
    let mut custody = asking();
    assert!(matches!(effects(|out| custody.advance(at(500), out))[..], [Effect::Lease(_)]));
    assert_eq!(effects(|out| custody.answer(grant(1, 7), at(600), out)), [acquire(7)]);
}

#[test]
fn a_lapsed_lease_asks_for_no_tick_in_the_past() {
    let mut custody = holding();
    effects(|out| custody.advance(at(5400), out));
    assert!(custody.wake_at() > at(5400));
}
