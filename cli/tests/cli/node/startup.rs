//! Founding, and what a node says when it cannot start.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use super::fleet::{Fleet, PATIENT, free_address, quorate, said};

#[test]
fn a_cold_start_waits_for_a_dead_seed_and_names_it() {
    let mut fleet = Fleet::new(3, PATIENT);
    fleet.seeds = fleet.seeds.replace("127.0.0.1", "localhost");
    fleet.start(0, "");
    fleet.start(1, "");
    let complaint = format!("cannot reach {}", fleet.addresses[2]);
    fleet.wait_until("the dead seed is named", |fleet| fleet.log(0).contains(&complaint));
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert!(fleet.all_lines().iter().all(|line| line["status"] != "up"));
    fleet.start(2, "");
    fleet.settle();
}

#[test]
fn a_join_only_seed_founds_nothing() {
    let mut fleet = Fleet::new(2, &format!("{PATIENT} --join-only"));
    fleet.start(0, "");
    fleet.start(1, "");
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert!(fleet.all_lines().iter().all(|line| line["status"] != "up"));
    fleet.leave(&[0, 1]);
}

#[test]
fn a_node_is_known_by_its_advertised_address() {
    let (mut fleet, advertised) = (Fleet::new(1, PATIENT), free_address());
    fleet.seeds = advertised.clone();
    fleet.start(0, &format!("--advertise {advertised}"));
    fleet.settle();
    assert_eq!(fleet.seen(0).id.0, advertised);
    assert!(said(&fleet.operate(0, &["members"])).contains(&advertised));
}

#[test]
fn a_node_that_cannot_start_says_why() {
    let (folder, taken) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    std::fs::write(folder.path().join("short"), "abc123\n").unwrap();
    let in_use = format!("--listen {}", taken.local_addr().unwrap());
    for (flags, cause) in [
        (in_use.as_str(), "already in use"),
        ("--key-file short", "it has 6 digits"),
        ("--key-file missing", "key file missing"),
        ("--listen 0.0.0.0:0", "--insecure"),
        ("--listen 127.0.0.1:0 --advertise 0.0.0.0:1", "peers cannot dial it"),
        ("--listen 7946", "HOST:PORT"),
        ("--seeds localhost", "no port"),
        ("--listen 127.0.0.1:0 --join-only", "needs a seed"),
        ("--listen 127.0.0.1:0 --socket short", "other than a socket"),
        ("--protocol lww", "consensus or vector-clock"),
        ("--set heartbeat=5", "no unit"),
        ("--set hartbeat=5s", "heartbeat"),
        ("--shards 100001", "100000"),
    ] {
        let mut command = quorate();
        command.arg("node").args(flags.split(' ')).current_dir(&folder).env("XDG_RUNTIME_DIR", folder.path());
        let output = command.output().unwrap();
        assert!(output.status.code() == Some(2) && said(&output).contains(cause), "{flags}: {}", said(&output));
    }
    assert_eq!(std::fs::read_to_string(folder.path().join("short")).unwrap(), "abc123\n");
}

#[test]
fn keygen_writes_a_private_file_and_never_overwrites_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("key");
    let keygen = || quorate().args(["keygen", "--out"]).arg(&path).output().unwrap();
    assert!(keygen().status.success());
    let key = std::fs::read(&path).unwrap();
    assert_eq!((key.len(), path.metadata().unwrap().permissions().mode() & 0o777), (65, 0o600));
    assert_eq!(keygen().status.code(), Some(2));
    assert_eq!(std::fs::read(&path).unwrap(), key);
    assert_ne!(quorate().arg("keygen").output().unwrap().stdout, key);
    let printed = quorate().args(["keygen", "--out", "-"]).current_dir(&folder).output().unwrap().stdout;
    assert_eq!((printed.len(), folder.path().join("-").exists()), (65, false));
}
