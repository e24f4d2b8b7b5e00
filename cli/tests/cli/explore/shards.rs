use crate::support::Sandbox;

const HUNT: &str = "hunt --protocol lww --nodes 3..4 --seeds 2..22 --no-shrink --json";

fn sharded() -> Sandbox {
    let sandbox = Sandbox::new();
    for index in 1..=3 {
        sandbox.write(&format!("{index}.json"), sandbox.quorate(&format!("{HUNT} --shard {index}/3")).stdout);
    }
    sandbox
}

#[test]
fn merged_shards_equal_one_hunt() {
    let sandbox = sharded();
    sandbox.write("2.json", format!("\u{feff}{}", sandbox.read("2.json")));
    let merged = sandbox.quorate("merge 3.json 1.json 2.json --json").exits(1);
    assert_eq!(merged.stdout, sandbox.quorate(HUNT).exits(1).stdout);

    let told = sandbox.quorate("merge 1.json 2.json 3.json --junit all.xml").exits(1).prints("of 20 runs failed");
    sandbox.shell(told.last_line()).exits(1).prints("1 of 1 run failed");
    assert!(sandbox.read("all.xml").contains("hunt --protocol lww --nodes 3..4 --seeds"));
}

#[test]
fn a_wrong_set_of_shards_is_refused_by_name() {
    let sandbox = sharded();
    sandbox.write("other.json", sandbox.quorate(&format!("{HUNT} --shard 3/3 --set gossip=2s")).stdout);
    sandbox.write("short.json", sandbox.quorate(&format!("{HUNT} --shard 3/3 --for 0")).stdout);
    sandbox.write("cut.json", &sandbox.read("3.json")[..200]);
    for (last, cause) in [
        ("", "shard 3/3 is missing"),
        ("1.json", "shard 1/3 is given twice: in 1.json and in 1.json"),
        ("other.json", "other.json is from another sweep than 1.json: its `settings`"),
        ("short.json", "short.json: shard 3/3 stopped early"),
        ("cut.json", "cut.json: not the JSON result of a sweep or hunt"),
        ("none.json", "cannot read none.json"),
    ] {
        assert_eq!(sandbox.quorate(&format!("merge 1.json 2.json {last}")).exits(2).complains(cause).stdout, "");
    }
}

#[test]
fn a_shard_with_no_seed_says_so() {
    Sandbox::new().quorate("sweep quiet --seeds 2 --shard 3/4").exits(0).prints("this shard has none");
}

#[test]
fn shards_whose_keys_were_reordered_merge_to_the_same_bytes() {
    let sandbox = sharded();
    let merge = || sandbox.quorate("merge 1.json 2.json 3.json --json").exits(1).stdout;
    let whole = merge();
    for name in ["1.json", "3.json", "2.json"] {
        let mut part: serde_json::Value = serde_json::from_str(&sandbox.read(name)).unwrap();
        part.sort_all_objects();
        sandbox.write(name, part.to_string());
        assert_eq!(merge(), whole);
    }
}

#[test]
fn no_two_junit_cases_share_a_name() {
    let sandbox = Sandbox::new();
    let twice = r#"{"name": "same", "nodes": 1, "expect": [{"holds": "all"}, {"holds": "all"}]}"#;
    ["a.json", "b.json"].into_iter().for_each(|name| sandbox.write(name, twice));
    sandbox.quorate("test a.json b.json quiet --seeds 1 --junit 0.xml").exits(0);
    for shard in 1..=2 {
        sandbox.quorate(&format!("sweep quiet --seeds 2 --shard {shard}/2 --junit {shard}.xml")).exits(0);
    }
    let xml = ["0.xml", "1.xml", "2.xml"].map(|name| sandbox.read(name)).concat();
    let names = || xml.split("<testcase name=\"").skip(1).filter_map(|rest| rest.split('"').next());
    assert_eq!(names().collect::<std::collections::BTreeSet<_>>().len(), names().count(), "{xml}");
    for name in ["same: consensus #4", "quiet: consensus", "convergence, shard 2/2"] {
        assert!(names().any(|it| it == name), "{xml}");
    }
}
