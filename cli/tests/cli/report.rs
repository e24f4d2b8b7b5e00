use crate::support::Sandbox;

const TEMPLATE: &str = "\
Broken in {{lost:handoff-first@lww}} of {{lost:runs@lww}} runs.
{{claim lost:handoff-first@lww > lost/lost-leave-frame:handoff-first@consensus}}
{{table lost:handoff-first | calm = big:bytes}}
{{chart lost Lost frames | lost:handoff-first}}
{{study lost lost-leave-frame --protocol lww,consensus --seeds 4}}
{{slow-study big mine.json --protocol lww,consensus --seeds 1}}
";

fn sandbox(template: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("choice")).unwrap();
    sandbox.write("choice/template.md", template);
    sandbox.write("mine.json", r#"{"nodes": 3}"#);
    sandbox
}

#[test]
fn the_check_fails_once_a_figure_or_a_chart_is_stale() {
    let sandbox = sandbox(TEMPLATE);
    sandbox.quorate("report choice --check").exits(2).complains("no stored figures");
    sandbox.quorate("report choice").exits(0);
    let document = sandbox.read("choice.md");
    assert!(document.starts_with("Broken in 100% of 4 runs.\n|"), "{document}");
    assert!(document.contains("quorate compare lost-leave-frame --protocol lww,consensus --seeds 4"));
    sandbox.quorate("report choice --check").exits(0);

    sandbox.write("choice.md", document.replace("of 4", "of 5"));
    sandbox.write("choice/lost.svg", "");
    sandbox
        .quorate("report choice --check")
        .exits(1)
        .prints("choice.md is stale from line 1")
        .prints("lost.svg is stale");
    assert_ne!(sandbox.read("choice.md"), document);
}

#[test]
fn a_report_is_the_same_whatever_the_binary_is_called() {
    let sandbox = sandbox("{{study calm mine.json --protocol lww --seeds 1}}");
    sandbox.shell("ln -s $Q renamed && ./renamed report choice").exits(0);
    assert!(sandbox.read("choice.md").contains("\nquorate compare mine.json"));
}

#[test]
fn only_a_full_run_repeats_a_slow_study() {
    let sandbox = sandbox(TEMPLATE);
    sandbox.quorate("report choice").exits(0);
    let document = sandbox.read("choice.md");
    sandbox.write("mine.json", r#"{"nodes": 6}"#);
    sandbox.quorate("report choice --quick").exits(0);
    assert_eq!(sandbox.read("choice.md"), document);
    sandbox.quorate("report choice").exits(0);
    assert_ne!(sandbox.read("choice.md"), document);
}

#[test]
fn a_claim_that_is_false_or_unmeasured_writes_no_document() {
    for (claim, sentence) in [
        ("lost:handoff-first@consensus,lww = 0", "template.md:7: it is false that lost:handoff-first@lww (100%) = 0"),
        ("big:handoff-first@consensus = 0", "(not judged)"),
        ("lost:bytes@lww > 100 * lost:bytes@consensus", "> 100 * lost:bytes@consensus"),
    ] {
        let sandbox = sandbox(&format!("{TEMPLATE}{{{{claim {claim}}}}}"));
        sandbox.quorate("report choice").exits(1).prints(sentence);
        assert!(!sandbox.path("choice.md").exists());
    }
}

#[test]
fn a_bad_template_is_refused_with_its_line() {
    for (directive, cause) in [
        ("{{lost:clean-leeve@lww}}", "clean-leave"),
        ("{{claim 1 ~ 2}}", "`~`"),
        ("{{table", "nothing closes"),
        ("{{chart ../out Title | lost:bytes}}", "names a file"),
        ("{{study own quiet --protocol exec:true}}", "never starts a program"),
        ("{{study own quiet --variant a=EXEC:true,b=c}}", "never starts a program"),
    ] {
        let ran = sandbox(&format!("{TEMPLATE}{directive}")).quorate("report choice");
        ran.exits(2).complains("template.md:7").complains(cause);
    }
}
