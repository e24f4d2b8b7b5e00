use super::*;

#[test]
fn a_restart_that_the_protocol_never_notices_still_converges() {
    let outcome = probe(r#"{"nodes": 3, "steps": [{"at": "1s", "do": "restart", "node": "n3"}]}"#).run(0).unwrap();
    assert_eq!(outcome.violations, []);
    assert_eq!(outcome.verdict("convergence").unwrap().name(), "held");
}

#[test]
fn listing_an_address_again_is_a_resurrection_only_without_news_of_a_successor() {
    let removed_then = |step: &str| {
        let json = format!(
            r#"{{"nodes": 3, "steps": [{{"at": "1s", "do": "pause", "node": "n3", "for": "2s"}},
            {{"at": "2s", "do": "down", "node": "n3", "by": "n1"}}, {{"at": "2s", {step}}}]}}"#
        );
        probe(&json).run(0).unwrap().violates("no-resurrection")
    };
    assert!(removed_then(r#""do": "heal""#));
    assert!(!removed_then(r#""do": "restart", "node": "n3""#));
}

#[test]
fn a_late_frame_from_a_dead_process_is_not_credited_to_its_unheard_successor() {
    let json = r#"{"nodes": 3, "steps": [{"at": "0s", "do": "delay", "from": "n3", "by": "5s"},
        {"at": "1s", "do": "drop", "from": "n3"}, {"at": "1s", "do": "restart", "node": "n3"},
        {"at": "2s", "do": "down", "node": "n3", "by": "n1"}]}"#;
    let violations = probe(json).run(0).unwrap().violations;
    assert!(
        violations.iter().any(|v| v.message.starts_with("n1 had removed n3, and lists it again")),
        "{violations:?}"
    );
}
