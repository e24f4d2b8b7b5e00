use proptest::prelude::*;
use quorate_sim::Scenario;

use super::EVERYTHING;

/// `^` in `marked` stands just before the fault.
fn assert_refused(marked: &str, cause: &str) {
    let (before, after) = marked.split_once('^').unwrap();
    let error = Scenario::parse(format!("{before}{after}").as_bytes()).expect_err(marked);
    assert!(error.message().contains(cause), "{marked}: {error}");
    let lines: Vec<_> = before.split('\n').collect();
    assert_eq!((error.line(), error.column()), (lines.len(), lines.last().unwrap().chars().count() + 1), "{marked}");
}

#[test]
fn broken_json_is_refused_where_it_breaks() {
    for (file, cause) in [
        ("^ // nothing", "empty"),
        ("^[]", "expected a scenario"),
        ("^{\"nodes\": 3", "ends before"),
        ("{\"name\": \"é\"\r\n ^\"nodes\": 3}", "comma"),
        ("{^nodes: 3}", "double quotes"),
        ("{^'nodes': 3}", "double quotes"),
        ("{^“nodes”: 3}", "double quotes"),
        ("{\"name\": ^\"open,\n\"nodes\": 3}", "closing quote"),
        ("{\"nodes\": 3} ^{}", "more after"),
        ("^```json\n{}", "Markdown"),
        ("{\"nodes\": ^NaN}", "finite"),
        ("{\"settle\": 1^:30}", "plain number"),
        ("{\"nodes\": 5^-3}", "plain number"),
        ("{\"nodes\": 3 /* three */ ^\"seed\": 1}", "comma"),
        ("{\"nodes\" ^3}", "colon"),
        ("{\"nodes\": [1, ^, 2]}", "expected a value"),
        ("{\"name\": ^plain}", "double quotes"),
        ("{^\0\"\0", "save the file as UTF-8"),
        ("^# note\n{}", "//"),
    ] {
        assert_refused(file, cause);
    }
    let latin1 = Scenario::parse(b"{\n\"name\": \"caf\xE9\"}").unwrap_err();
    assert_eq!(latin1.to_string(), "line 2, column 13: this is not valid UTF-8: save the file as UTF-8");
}

#[test]
fn unclear_fields_are_refused_with_the_nearest_spelling() {
    assert_refused("^{}", "`nodes`");
    assert_refused(r#"{"new": 1, "version": ^2}"#, "not version 2");
    assert_refused(r#"{"seed": [], "digest": {}, "quorate-version": "9.0.0", "version": ^2}"#, "not version 2");
    for (fields, cause) in [
        (r#"^"setle": "5s""#, "did you mean `settle`"),
        (r#"^"Nodes": 4"#, "repeated"),
        (r#""settings": {"down-after": "1s", ^"down_after": "2s"}"#, "repeated"),
        (r#""roles": {"n1": [], ^"n01": []}"#, "repeated"),
        (r#""roles": {^"n4": ["a"]}"#, "never started"),
        (r#""roles": {"n1": ["a", "b", ^"a"]}"#, "repeated"),
        (r#""seeds": ["n1", ^"n4"]"#, "never started"),
        (r#""seeds": ["n1", ^"n01"]"#, "repeated"),
        (r#""seeds": [^"leader"]"#, "name a node"),
        (r#""seeds": ^[]"#, "at least one"),
        (r#""seeds": ^100"#, "is `seed`"),
        (r#""seeds": [^"n4"], "steps": {"at": 0, "do": "join", "node": "n4"}"#, "no cluster forms"),
        (r#""rejoin": ^true"#, "needs `seeds`"),
        (r#""steps": {"at": 0, "do": ^"hang"}"#, "no work"),
        (r#""work": {"shards": 4}, "steps": {"at": 0, "do": "fail", "items": [^"shard/4"]}"#, "shard/0 to shard/3"),
        (r#""work": {"shards": 4}, "steps": {"at": 0, "do": "decline", "items": ^[]}"#, "name some"),
        (r#""steps": {"at": 0, "do": "join", "node": "n4", "work": {^"handoff": 0}}"#, "unknown field"),
        (
            r#""work": {"shards": 4}, "steps": {"at": 0, "do": "join", "node": "n4", "work": ^{"singletons": 99999}}"#,
            "100,000",
        ),
        (r#""settle": ^5"#, "no unit"),
        (r#""network": {"loss": ^30}"#, "\"30%\""),
        (r#""network": {"latency": ^"5ms..1ms"}"#, "1ms..5ms"),
        (r#""network": {"latency": ^"0ms...5ms"}"#, "not a range"),
        (r#""work": {"shards": ^2.5}"#, "whole number"),
        (r#""work": {"shards": ^"1.000"}"#, "two ways"),
        (r#""chaos": {"faults": [^"partitions"]}"#, "did you mean `partition`"),
        (r#""expect": [^{"protocol": "lww"}]"#, "expects nothing"),
        (r#""expect": [{"violates": ["a"], "holds": ["b", ^"a"]}]"#, "both"),
        (r#""expect": [{"running": ["n1"], "gone": [^"n1"]}]"#, "both"),
    ] {
        assert_refused(&format!("{{\"nodes\": 3,\n{fields}}}"), cause);
    }
}

#[test]
fn unclear_steps_are_refused() {
    for (step, cause) in [
        (r#""do": ^"crsh", "node": "n1""#, "did you mean `crash`"),
        (r#""do": ^"ｈｅａｌ""#, "unknown verb"),
        (r#"^"od": "heal""#, "did you mean `do`"),
        (r#""do": "crash", "node": "n1", ^"for": "1s""#, "unknown field `for`"),
        (r#""do": "crash", "node": ^"node 2""#, "did you mean \"n2\""),
        (r#""do": "crash", "node": ^"n4""#, "never started"),
        (r#""do": "crash", "node": ^"lease""#, "network fault"),
        (r#""do": "join", "node": ^"leader""#, "name a node"),
        (r#""do": "join", "node": "n4", "seeds": ["n1", ^"N9"]"#, "never started"),
        (r#""do": "partition", "groups": [["n1", "n2"], [^"n2", "n3"]]"#, "two groups"),
        (r#""do": "partition", "groups": ^[["n1"]]"#, "two or more"),
        (r#""do": "partition", "groups": [^"n1", "n2"]"#, "each group"),
        (r#""do": "drop", "from": ^[]"#, "empty list"),
        (r#""do": "drop", "count": ^0"#, "at least 1"),
        (r#""do": "drift", "node": "n1", "rate": ^30"#, "1.05 is 5% fast"),
        (r#""do": "drift", "node": "n1", "rate": ^"10%""#, "write 1.1"),
        (r#""do": "heal", "every": ^"1s""#, "needs `times`"),
        (r#""do": "heal", "after": ^"1s""#, "goes with `when`"),
        (r#""do": "heal", "when": ^{"node": "n1", "is": "up"}"#, "not both"),
    ] {
        assert_refused(&format!("{{\"nodes\": 3, \"steps\": [\n{{\"at\": \"1s\", {step}}}]}}"), cause);
    }
}

#[test]
fn each_limit_is_allowed_and_one_more_is_refused_by_name() {
    for (template, most, more, limit) in [
        (r#"{"nodes": ^#}"#, "10000", "10001", "10,000 nodes"),
        (r#"{"nodes": ^#}"#, "10000", "1e30", "10,000 nodes"),
        (r#"{"nodes": #, "steps": [{"at": 0, "do": "join", "node": ^"n0"}]}"#, "9999", "10000", "10,000 nodes"),
        (r#"{"nodes": 1, "work": {"singletons": 1, "shards": ^#}}"#, "99999", "100000", "100,000 work items"),
        (r#"{"nodes": 1, "steps": [{"at": ^#, "do": "heal"}]}"#, r#""2591910s""#, r#""2591911s""#, "30 days"),
        (r#"{"nodes": 1, "steps": [{"at": 0, "do": "heal", "every": ^"1d", "times": #}]}"#, "30", "31", "30 days"),
        (
            r#"{"nodes": 1, "steps": [{"at": 0, "do": "heal", "every": "1s", "times": ^#}]}"#,
            "1e5",
            "100001",
            "100,000 steps",
        ),
        (r#"{"nodes": 1, "chaos": {"faults": "crash", "steps": ^#}}"#, "100000", "100001", "100,000 steps"),
        (r#"{"nodes": 1, "chaos": {"steps": ^#}}"#, "1999", "1e30", "100,000 steps"),
        (r#"{"nodes": 1, "chaos": {"steps": ^#}}"#, "1999", "2000", "at most 1999, or list `faults` without `join`"),
        (r#"{"nodes": 10000, "chaos": {"steps": ^#}}"#, "400", "401", "4,000,000 names"),
        (r#"{"nodes": 1000, "chaos": {"faults": "partition", "steps": ^#}}"#, "4000", "100000", "at most 4000"),
        (r#"{"nodes": 1, "chaos": {"for": ^#}}"#, r#""2591910s""#, r#""2591911s""#, "30 days"),
        (r#"{"nodes": 1, "seed": ^#}"#, "9007199254740991", "9007199254740992", "2^53"),
    ] {
        Scenario::parse(template.replace('^', "").replace('#', most).as_bytes()).expect(template);
        assert_refused(&template.replace('#', more), limit);
    }
    assert_refused(&format!("{}^{}", "[".repeat(64), "[".repeat(1_000_000)), "64 levels");
    let list = |entries: usize| format!("[{}]", "0,".repeat(entries));
    assert_refused(&format!("^{}", list(100_000)), "expected a scenario");
    assert_refused(&list(100_000).replace(']', "^0]"), "100,000 steps");
    let crowded = Scenario::parse(list(40).replace('0', &list(100_000)).as_bytes()).unwrap_err();
    assert!(crowded.message().contains("4,000,000 values"), "{crowded}");
    let huge = Scenario::parse(format!("{{\"nodes\": 1}}{}", " ".repeat(16 << 20)).as_bytes()).unwrap_err();
    assert!(huge.message().contains("16 MiB"));
}

#[test]
fn a_long_list_cannot_be_multiplied_by_repeats() {
    let from = format!("{:?}", ["n1"; 100]);
    let file = |times| {
        format!(
            r#"{{"nodes": 2, "steps": {{"at": 0, "do": "drop", "from": {from}, "every": "1s", "times": {times}}}}}"#
        )
    };
    Scenario::parse(file("40000").as_bytes()).unwrap();
    assert_refused(&file("^40001"), "4,000,000 names");
}

#[test]
fn an_error_stays_small_when_the_value_is_huge() {
    let file = format!(r#"{{"nodes": 1, "network": {{"latency": "{}"}}}}"#, "é".repeat(100_000));
    let error = Scenario::parse(file.as_bytes()).unwrap_err();
    assert!(error.message().len() + error.excerpt().0.len() < 1_000, "{error}");
}

proptest! {
    #[test]
    fn a_damaged_file_is_refused_or_round_trips(edits in prop::collection::vec((0..EVERYTHING.len(), any::<u8>()), 1..3)) {
        let mut bytes = EVERYTHING.as_bytes().to_vec();
        for (at, byte) in edits {
            bytes[at] = byte;
        }
        match Scenario::parse(&bytes) {
            Ok(scenario) => prop_assert_eq!(Scenario::parse(scenario.to_json().as_bytes()), Ok(scenario)),
            Err(error) => prop_assert!(error.excerpt().0.get(error.excerpt().1).is_some()),
        }
    }
}
