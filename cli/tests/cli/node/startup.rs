//! Founding, and what a node says when it cannot start.

use std::net::TcpListener;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::process::Command;

use super::fleet::{BRISK, Fleet, PATIENT, free_address, quorate, said};

#[test]
fn a_cold_start_waits_for_a_dead_seed_and_names_it() {
    let mut fleet = Fleet::new(3, PATIENT);
    fleet.seeds = fleet.seeds.replace("127.0.0.1", "localhost");
    fleet.start(0, "");
    fleet.start(1, "");
    let missing = format!("still missing: {}", fleet.addresses[2]);
    fleet.wait_for_log(0, &missing);
    fleet.wait_for_log(0, &format!("cannot reach {}", fleet.addresses[2]));
    assert!(said(&fleet.operate(0, &["members"])).contains(&missing));
    assert_eq!(fleet.members(0)["wait"]["reason"], "seeds");
    assert!(fleet.all_lines().iter().all(|line| line["status"] != "up"));
    fleet.start(2, "");
    fleet.settle();
}

/// The node gets a hosts file of its own, in a mount namespace of its own.
#[test]
fn a_seed_whose_name_is_stale_at_first_founds_once_it_is_right() {
    let mut fleet = Fleet::new(2, BRISK);
    let hosts = fleet.folder.path().join("hosts");
    std::fs::write(&hosts, "127.0.0.9 seed.test\n").unwrap();
    let with_hosts = |program: &std::ffi::OsStr| {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", r#"mount --bind "$0" /etc/hosts && exec "$@""#]);
        command.arg(&hosts).arg(program);
        command
    };
    if !with_hosts("true".as_ref()).output().is_ok_and(|output| output.status.success()) {
        return eprintln!("skipped: this machine gives no mount namespace");
    }
    let _stale = TcpListener::bind(fleet.addresses[0].replace("127.0.0.1", "127.0.0.9")).unwrap();
    fleet.seeds = fleet.seeds.replacen("127.0.0.1", "seed.test", 1);
    (0..2).for_each(|node| fleet.start_through(with_hosts(quorate().get_program()), node, ""));
    fleet.wait_for_log(0, "not among its seeds");
    fleet.wait_for_log(1, "still missing: 127.0.0.9");
    // In place, so that the name is never missing from the file.
    std::fs::File::options().write(true).open(&hosts).unwrap().write_all_at(b"127.0.0.1", 0).unwrap();
    fleet.settle();
    fleet.finish_safely();
}

#[test]
fn a_join_only_seed_founds_nothing() {
    let mut fleet = Fleet::new(2, &format!("{PATIENT} --join-only"));
    fleet.start(0, "");
    fleet.start(1, "");
    fleet.wait_for_log(0, "it is join-only");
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
