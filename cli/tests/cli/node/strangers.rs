//! Traffic that is not a member's changes nothing, is counted, and cannot flood the log.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

use super::fleet::{Fleet, PATIENT, free_address, metric};

const TIMES: u64 = 100;

fn rejected(http: &str, reason: &str) -> u64 {
    metric(http, &format!("rejected_total{{reason=\"{reason}\"}}")).unwrap_or(0)
}

/// What a real node with the fleet's key sends first, to a seed that is this test.
fn real_opening(fleet: &mut Fleet, node: usize) -> Vec<u8> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let seeds = std::mem::replace(&mut fleet.seeds, listener.local_addr().unwrap().to_string());
    fleet.start(node, "");
    let mut opening = vec![0; 8 + 2 + 50];
    while listener.accept().unwrap().0.read_exact(&mut opening).is_err() {}
    fleet.crash(node);
    fleet.seeds = seeds;
    opening
}

#[test]
fn strangers_change_nothing_and_are_counted() {
    let (mut fleet, http) = (Fleet::new(3, PATIENT), free_address());
    fleet.seeds = fleet.addresses[0].clone();
    fleet.start(0, &format!("--http {http}"));
    fleet.start(1, "");
    fleet.settle();
    let opening = real_opening(&mut fleet, 2);
    fleet.wait_until("the shards are spread", |fleet| fleet.seen(1).held.len() == 4);
    let (events, logged) = (fleet.lines(0), fleet.log(0).lines().count());

    for (reason, bytes) in [
        ("garbage", (0..=255).collect()),
        ("unknown-version", b"quorate\x63".to_vec()),
        ("old-wire", b"quorate\x01".to_vec()),
        ("truncated", opening[..30].to_vec()),
        ("oversized", [&opening[..8], &[0xff; 2]].concat()),
        ("replayed", [&opening[..], &[0, 30], &[7; 30]].concat()),
    ] {
        for _ in 0..TIMES {
            let mut stream = TcpStream::connect(&fleet.addresses[0]).unwrap();
            stream.write_all(&bytes).unwrap();
            let _ = stream.shutdown(Shutdown::Write);
            let _ = stream.read_to_end(&mut Vec::new());
        }
        fleet.wait_until(reason, |_| rejected(&http, reason) >= TIMES);
    }

    let idle: Vec<_> = (0..2 * TIMES).map(|_| TcpStream::connect(&fleet.addresses[0]).unwrap()).collect();
    assert!(fleet.operate(0, &["members"]).status.success());
    fleet.wait_until("all idle connections go", |_| rejected(&http, "idle") + rejected(&http, "crowded") >= 2 * TIMES);
    drop(idle);

    fleet.start(2, "--protocol vector-clock");
    fleet.wait_until("another design is counted", |_| rejected(&http, "other-design") > 0);
    fleet.crash(2);

    std::fs::write(fleet.key.as_ref().unwrap(), "ab".repeat(32)).unwrap();
    fleet.start(2, "");
    fleet.wait_until("a wrong key is named", |fleet| fleet.log(2).contains("it has a different key"));
    fleet.wait_until("a wrong key is counted", |_| rejected(&http, "wrong-key") > 0);

    assert!(fleet.log(0).contains("wire version 1, of Quorate 0.1.0"));
    assert_eq!(fleet.lines(0), events);
    assert!(fleet.log(0).lines().count() - logged < 30, "{}", fleet.log(0));
}
