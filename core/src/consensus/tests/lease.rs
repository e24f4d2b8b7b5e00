//! The arithmetic that a single owner rests on.

use std::time::Duration;

use proptest::prelude::*;

use crate::consensus::Config;
use crate::consensus::frames::Grant;
use crate::consensus::leader::stamps::Stamps;
use crate::consensus::replica::lease::{Failovers, Lease};
use crate::{Instant, Ratio};

fn at(millis: u64) -> Instant {
    Instant::from_micros(millis * 1000)
}

#[test]
fn a_stamp_is_confirmed_only_by_a_round_sent_after_it_arrived() {
    let mut stamps = Stamps::new(at(0));
    stamps.arrived(at(10), at(50));
    stamps.advance(4, 5);
    stamps.arrived(at(30), at(50));
    stamps.arrived(at(20), at(50));
    stamps.advance(4, 6);
    assert_eq!(stamps.confirmed(), None);
    stamps.advance(5, 7);
    assert_eq!(stamps.confirmed(), Some(at(10)));
    stamps.advance(7, 8);
    assert_eq!(stamps.confirmed(), Some(at(30)));
}

#[test]
fn a_lease_counts_from_its_latest_stamp_and_never_from_the_future() {
    let (mut lease, config) = (Lease::new(at(0)), Config::default());
    assert!(!lease.is_valid(at(0)));
    lease.extend(at(1000), at(2000), &config);
    lease.extend(at(500), at(2000), &config);
    assert!(lease.is_valid(at(6999)) && !lease.is_valid(at(7000)) && !lease.is_valid(at(7001)));
    lease.extend(at(90_000), at(3000), &config);
    assert_eq!(lease.expiry(), at(9000));
}

#[test]
fn the_horizon_is_the_last_arrival_of_a_stamp_whatever_the_stamp_says() {
    let mut stamps = Stamps::new(at(100));
    assert_eq!(stamps.horizon(), at(100));
    stamps.arrived(at(9000), at(200));
    stamps.arrived(at(10), at(300));
    assert_eq!(stamps.horizon(), at(300));
}

#[test]
fn an_heir_waits_its_share_from_first_seeing_the_epoch_or_a_later_one() {
    let config = Config { lease: Duration::from_secs(8), max_drift: Ratio::from_percent(20), ..Config::default() };
    let mut failovers = Failovers::default();
    failovers.saw(3, at(0), &config);
    failovers.saw(6, at(1000), &config);
    let left = |failovers: &Failovers, epoch, percent, now| {
        failovers.wait_left(&Grant::<u8>::unowned(epoch, Ratio::from_percent(percent)), at(now), &config).as_millis()
    };
    // The slowest clock takes 10 s over the lease, in which the fastest shows 12 s.
    assert_eq!([3, 4, 6, 7].map(|epoch| left(&failovers, epoch, 100, 2000)), [10_001, 11_001, 11_001, 12_001]);
    assert_eq!([0, 10, 50].map(|percent| left(&failovers, 3, percent, 2000)), [0, 0, 4000]);
    failovers.saw(7, at(12_500), &config);
    assert_eq!([2, 3, 4].map(|epoch| left(&failovers, epoch, 100, 12_500)), [0, 0, 501]);
}

proptest! {
    #[test]
    fn a_wait_that_travels_as_a_share_gets_no_shorter(whole in 1..1u64 << 50, part in 0..1u64 << 50) {
        let (whole, part) = (Duration::from_micros(whole), Duration::from_micros(part % (whole + 1)));
        prop_assert!((part..=whole).contains(&Ratio::share(part, whole).of(whole)));
    }
}
