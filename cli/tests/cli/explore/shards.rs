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
