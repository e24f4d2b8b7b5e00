//! Signals, the operator's commands and the HTTP port.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;

use super::fleet::{BRISK, Fleet, PATIENT, free_address, http_get, metric, quorate, said};

#[test]
fn an_operator_lists_downs_and_retires_members() {
    let mut fleet = Fleet::formed(4, &format!("{PATIENT} --role web --meta url=http://web"));
    let list = fleet.members(1);
    assert_eq!(list["leader"], fleet.addresses[fleet.leader()]);
    let members = list["members"].as_array().unwrap();
    assert_eq!(members.iter().map(|member| member["shards"].as_u64().unwrap()).collect::<Vec<_>>(), [2; 4]);
    assert_eq!((&members[0]["roles"][0], &members[0]["metadata"]["url"]), (&"web".into(), &"http://web".into()));
    let table = said(&fleet.operate(1, &["members"]));
    assert!(fleet.addresses.iter().all(|address| table.contains(address)) && table.contains("singleton-0"), "{table}");
    let (cluster, generation) = (list["cluster"].as_str().unwrap(), list["generation"].as_u64().unwrap());
    assert!(table.contains(&format!("Cluster {cluster}, generation {generation}")), "{table}");
    fleet.wait_for_log(1, &format!("in the cluster {cluster}, at generation {generation}"));
    assert!(!fleet.log(0).contains("WARN"), "{}", fleet.log(0));

    for (words, cause) in [(&["recover"][..], "a quorum still answers"), (&["down", "127.0.0.1:1"], "no member")] {
        let output = fleet.operate(fleet.leader(), words);
        assert!(output.status.code() == Some(1) && said(&output).contains(cause), "{}", said(&output));
    }

    assert!(said(&fleet.operate(3, &["leave"])).contains("left"));
    assert_eq!(fleet.exit_code(3), Some(0));
    assert!(fleet.operate(1, &["down", &fleet.addresses[2]]).status.success());
    assert_eq!(fleet.exit_code(2), Some(1));
}

#[test]
fn an_operator_raises_the_generation() {
    let mut fleet = Fleet::formed(3, PATIENT);
    for (generation, cause) in [(1, "already"), (u64::MAX, "at most")] {
        let output = fleet.operate(1, &["raise-generation", &generation.to_string()]);
        assert!(output.status.code() == Some(1) && said(&output).contains(cause), "{}", said(&output));
    }
    assert!(fleet.operate(1, &["raise-generation", "9000000000000"]).status.success());
    assert_eq!(fleet.members(1)["generation"], 9_000_000_000_000_u64);
    fleet.wait_until("every item has a new fence", |fleet| {
        let is_new =
            |line: &&serde_json::Value| line["fence"].as_str().is_some_and(|it| it.starts_with("9000000000000."));
        fleet.all_lines().iter().filter(is_new).filter(|line| line["action"] == "acquire").count() == 9
    });
    fleet.finish_safely();
}

#[test]
fn a_node_without_a_quorum_says_so_until_it_is_recovered() {
    let (mut fleet, http) = (Fleet::new(3, BRISK), free_address());
    fleet.start(2, &format!("--http {http}"));
    (0..2).for_each(|node| fleet.start(node, ""));
    fleet.settle();
    fleet.crash(0);
    fleet.crash(1);
    fleet.wait_for_log(2, "there is no quorum");
    let ready = http_get(&http, "/ready");
    assert!(ready.starts_with("HTTP/1.1 503") && ready.contains(&fleet.addresses[0]), "{ready}");
    assert_eq!((metric(&http, "ready"), metric(&http, "waiting{reason=\"quorum\"}")), (Some(0), Some(1)));
    assert_eq!(fleet.members(2)["wait"]["reason"], "quorum");
    let down = fleet.operate(2, &["down", &fleet.addresses[0]]);
    assert!(down.status.code() == Some(1) && said(&down).contains("no quorum"), "{}", said(&down));

    fleet.note("recover", 2);
    fleet.wait_until("recovery is accepted", |fleet| fleet.operate(2, &["recover"]).status.success());
    fleet.settle();
    fleet.finish_safely();
}

#[test]
fn a_second_signal_stops_a_leave_at_once() {
    let mut fleet = Fleet::new(2, &format!("{PATIENT} --handoff 1h"));
    fleet.start(0, "");
    fleet.start(1, "");
    fleet.wait_until("the founder has work", |fleet| !fleet.seen(0).held.is_empty());
    fleet.signal(0, Signal::INT);
    fleet.wait_until("the leave begins", |fleet| {
        fleet.lines(0).iter().any(|line| line["item"] == "singleton-0" && line["action"] == "release")
    });
    fleet.signal(0, Signal::TERM);
    assert_eq!(fleet.exit_code(0), Some(130));
    let lines = fleet.lines(0);
    assert_eq!(
        (&lines[lines.len() - 2]["action"], &lines[lines.len() - 1]["reason"]),
        (&"revoke".into(), &"crashed".into())
    );
}

#[test]
fn one_signal_that_arrives_twice_still_leaves() {
    let mut fleet = Fleet::formed(1, &format!("{BRISK} --handoff 1s"));
    fleet.signal(0, Signal::TERM);
    // With no gap, the system would merge the two.
    std::thread::sleep(std::time::Duration::from_millis(5));
    fleet.leave(&[0]);
}

#[test]
fn a_node_without_a_key_takes_commands_only_on_its_private_socket() {
    let mut fleet = Fleet::new(1, PATIENT);
    let key = fleet.key.take().unwrap();
    fleet.start(0, "");
    // The socket that a killed node leaves behind must not block the next.
    fleet.crash(0);
    fleet.start(0, "");
    fleet.settle();
    let socket = fleet.folder.path().join(format!("quorate/{}.sock", fleet.addresses[0]));
    assert_eq!(socket.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let outsider = quorate().args(["leave", "--node", &fleet.addresses[0], "--key-file"]).arg(key).output().unwrap();
    assert!(!outsider.status.success() && said(&outsider).contains("different key"), "{}", said(&outsider));
    assert!(fleet.operate(0, &["leave"]).status.success());
    assert_eq!((fleet.exit_code(0), socket.exists()), (Some(0), false));
}

#[test]
fn the_http_port_says_when_the_node_is_ready() {
    let (mut fleet, http) = (Fleet::new(2, PATIENT), free_address());
    fleet.start(0, &format!("--http {http}"));
    assert!(http_get(&http, "/ready").starts_with("HTTP/1.1 503"));
    assert!(http_get(&http, "/live").starts_with("HTTP/1.1 200"));
    assert!(http_get(&http, &format!("http://{http}/live?probe")).starts_with("HTTP/1.1 200"));
    assert!(http_get(&http, "/other").starts_with("HTTP/1.1 404"));
    fleet.start(1, "");
    fleet.wait_for_log(0, "any earlier owner's lease");
    assert!(http_get(&http, "/ready").starts_with("HTTP/1.1 200"));
    fleet.settle();
    let roster = fleet.members(0);
    assert_eq!(metric(&http, &format!("cluster_info{{cluster={}}}", roster["cluster"])), Some(1));
    assert_eq!(metric(&http, "generation"), roster["generation"].as_u64());
    fleet.wait_until("the shards are spread", |_| metric(&http, "work_items") == Some(5));
    let metrics = http_get(&http, "/metrics");
    assert!(metrics.contains("\nquorate_members{status=\"up\"} 2\n"), "{metrics}");
    assert!(metrics.contains("\n# TYPE quorate_revocations_total counter\nquorate_revocations_total 0\n"), "{metrics}");
    let joined = format!("{}#{} is up", fleet.addresses[1], fleet.seen(1).id.1);
    fleet.wait_until("the join is logged", |fleet| fleet.log(0).contains(&joined));
}
