//! The arithmetic that a single owner rests on.

use std::time::Duration;

use crate::consensus::Config;
use crate::consensus::leader::stamps::Stamps;
use crate::consensus::replica::lease::{Failovers, Lease};
use crate::{Instant, Ratio};

fn at(millis: u64) -> Instant {
    Instant::from_micros(millis * 1000)
}

#[test]
fn a_stamp_is_confirmed_only_by_a_round_sent_after_it_arrived() {
    let mut stamps = Stamps::default();
    stamps.arrived(at(10));
    stamps.advance(4, 5);
    stamps.arrived(at(30));
    stamps.arrived(at(20));
    stamps.advance(4, 6);
    assert_eq!(stamps.confirmed(), None);
    stamps.advance(5, 7);
    assert_eq!(stamps.confirmed(), Some(at(10)));
    stamps.advance(7, 8);
    assert_eq!(stamps.confirmed(), Some(at(30)));
}

#[test]
fn a_lease_counts_from_its_latest_stamp_and_never_from_the_future() {
    let (mut lease, config) = (Lease::default(), Config::default());
    assert!(!lease.is_valid(at(0)));
    lease.extend(at(1000), at(2000), &config);
    lease.extend(at(500), at(2000), &config);
    assert!(lease.is_valid(at(6999)) && !lease.is_valid(at(7000)) && !lease.is_valid(at(7001)));
    lease.extend(at(90_000), at(3000), &config);
    assert_eq!(lease.expiry(), at(9000));
}

#[test]
fn an_heir_waits_from_first_seeing_the_epoch_or_a_later_one() {
    let config = Config { lease: Duration::from_secs(8), max_drift: Ratio::from_percent(20), ..Config::default() };
    let mut failovers = Failovers::default();
    failovers.saw(3, at(0), &config);
    failovers.saw(6, at(1000), &config);
    // The slowest clock takes 10 s over the lease, in which the fastest shows 12 s.
    let ends = [Some(at(12_001)), Some(at(13_001)), Some(at(13_001)), None];
    assert_eq!([3, 4, 6, 7].map(|epoch| failovers.ends_at(epoch)), ends);
    assert_eq!([12_000, 12_001, 13_000, 13_001].map(|ms| failovers.waited_out(at(ms))), [0, 3, 3, 6]);
}
