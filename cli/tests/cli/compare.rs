use crate::support::Sandbox;

const HOSTILE: &str = r#"{"name": "</script><b>a|b\u001b[31m\n# x", "about": "[x](y) `a|b` <img>", "nodes": 3,
    "steps": [{"at": "1s", "do": "crash", "node": "n1"}]}"#;

#[test]
fn with_no_scenario_it_shows_the_two_problems_and_their_cure() {
    let ran = Sandbox::new().quorate("compare --seeds 3").exits(0).prints("Problem 1").prints("Problem 2");
    let cures: Vec<_> =
        ran.stdout.lines().filter_map(|line| line.strip_prefix("Cured in all")?.split('.').next()).collect();
    assert_eq!(cures.len(), 2);
    assert!(cures[0].ends_with("consensus, lww+handshake") && cures[1].ends_with(": consensus"), "{cures:?}");
    let ran = ran.prints("The cure is a handshake").prints("join never finished").prints("From a crash until nobody");
    let (_, choice) = ran.stdout.split_once("What to choose\n").unwrap();
    assert!(choice.starts_with("Choose consensus:") && choice.contains("It breaks single-owner."), "{choice}");
}

#[test]
fn the_choice_follows_the_figures() {
    let sandbox = Sandbox::new();
    let compare = |arguments: &str| sandbox.quorate(&format!("compare --seeds 2 {arguments}")).exits(0);
    compare("quiet -p vector-clock,consensus").prints("Choose by price among vector-clock, consensus:");
    compare("dual-leaders -p lww,seen-set").prints("None keeps every invariant");
    let paused = compare("paused-leader -p vector-clock,consensus").prints("Choose consensus:");
    let row = paused.stdout.lines().find(|line| line.starts_with("work doubly owned")).unwrap();
    assert!(row.contains("an instant") && row.ends_with(" 0s"), "{row}");
}

#[test]
fn its_counts_are_those_of_a_sweep() {
    let sandbox = Sandbox::new();
    let variants = "--variant old=lww --variant new=lww,leave=handshake";
    let compared = sandbox.quorate(&format!("compare short-partition --seeds 5..25 --json {variants}")).exits(0).json();
    let swept = sandbox.quorate("sweep short-partition --seeds 5..25 --json --protocol lww").exits(1).json();
    assert_eq!(compared["variants"][1]["settings"]["leave"], "handshake");
    assert_eq!(compared["variants"][0]["failed"], swept["failed"]);
    for (name, tally) in swept["invariants"].as_object().unwrap() {
        let share = &compared["variants"][0]["invariants"][name];
        assert_eq!((&share["violated"], &share["first_seed"]), (&tally["violated"], &tally["first_seed"]));
        assert_eq!(share["judged"], 20 - tally["not_judged"].as_u64().unwrap());
    }
}

#[test]
fn its_commands_reproduce_the_failures() {
    let sandbox = Sandbox::new();
    for subject in ["dual-leaders", "--hunt --nodes 3..4 --faults partition,join"] {
        let ran = sandbox.quorate(&format!("compare {subject} --seeds 10 --variant mine=lww,down-after=6s")).exits(0);
        let (invariant, command) = ran.last_line().strip_prefix("mine breaks ").unwrap().split_once(": ").unwrap();
        let rerun = sandbox.shell(&format!("{command} --json")).exits(1).json();
        assert_eq!(rerun["verdicts"][invariant], "violated");
        assert!(command.contains("down-after=6s"));
    }
}

#[test]
fn names_stay_text_in_every_format() {
    let sandbox = Sandbox::new();
    sandbox.write("odd.json", HOSTILE);
    let ran =
        sandbox.quorate("compare odd.json --seeds 1 --variant a|b=lww --markdown out.md --html out.html").exits(0);
    assert!(!ran.prints(r"</script><b>a|b\u{1b}[31m\n# x").stdout.contains('\u{1b}'));
    assert!(!["<b>", "<img>", "</script>"].iter().any(|tag| sandbox.read("out.html").contains(tag)));

    let markdown = sandbox.read("out.md");
    assert!(
        markdown.contains(r"\[x\](y) \`a\|b\` &lt;img&gt;") && !markdown.contains("<b>") && !markdown.contains("\n# x")
    );
    for table in markdown.split("\n\n").filter(|block| block.starts_with('|')) {
        let columns = if table.starts_with("| invariant") { 3 } else { 2 };
        assert!(table.lines().all(|row| row.replace(r"\|", "").matches('|').count() == columns + 1), "{table}");
    }
    sandbox.quorate("run odd.json --html run.html").exits(0);
    assert_eq!(sandbox.read("run.html").matches("</script>").count(), 2);
    assert_eq!(sandbox.files(), ["odd.json", "out.html", "out.md", "run.html"]);
}

#[test]
fn a_scenario_after_a_bare_output_flag_is_still_a_scenario() {
    let sandbox = Sandbox::new();
    sandbox.quorate("compare --seeds 1 --markdown quiet").exits(0).prints("# 4 designs on quiet");
    assert!(sandbox.files().is_empty());
}

#[test]
fn a_scenario_that_one_variant_refuses_is_left_out_for_all() {
    let sandbox = Sandbox::new();
    sandbox.write("timeout.json", r#"{"nodes": 3, "settings": {"downing": "timeout"}}"#);
    let ran = sandbox.quorate("compare timeout.json quiet --seeds 1 --json").exits(0).complains("vector-clock refuses");
    assert!(ran.json()["variants"].as_array().unwrap().iter().all(|variant| variant["runs"] == 1));
    sandbox.quorate("compare timeout.json --seeds 1").exits(2).complains("vector-clock has no `timeout`");
}

#[test]
fn bad_flags_are_named() {
    let sandbox = Sandbox::new();
    for (flags, cause) in [
        ("--variant a=lvw", "lww"),
        ("--variant lww,leav=handshake", "`leave`"),
        ("--variant lww,leave=maybe", "handshake"),
        ("--variant =lww", "NAME=DESIGN"),
        ("--protocol lww,lww", "two variants are called lww"),
        ("--set gosip=1s", "gossip"),
        ("--check single-ownr", "single-owner"),
        ("--variant old=lww --variant new=lww --baseline olt", "did you mean `old`"),
        ("--protocol lww --baseline lww", "another variant"),
        ("--protocol lww --baseline seen-set --seeds 7", "at least 8 seeds"),
        ("--seeds 5..", "an end"),
        ("--json --markdown", "one place"),
        ("--markdown out --html ./out", "one place"),
        ("--html missing/out.html", "cannot write"),
    ] {
        sandbox.quorate(&format!("compare quiet {flags}")).exits(2).complains(cause);
    }
    sandbox.quorate("compare quiet --max-events 10").exits(3).complains("raise it with --max-events");
    sandbox.quorate("compare quiet --max-events 10").exits(3).complains("quiet under");
}
