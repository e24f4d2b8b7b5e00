//! The schema against the scenarios.

use std::sync::LazyLock;

use jsonschema::Validator;
use quorate_sim::scenario::Builtin;
use serde_json::json;

use crate::support::Sandbox;

static SCHEMA: LazyLock<Validator> =
    LazyLock::new(|| jsonschema::validator_for(&serde_json::from_str(quorate_sim::scenario::SCHEMA).unwrap()).unwrap());

#[test]
fn the_schema_accepts_every_scenario() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.quorate("schema").exits(0).stdout, quorate_sim::scenario::SCHEMA);
    let starter = sandbox.quorate("init -").stdout;
    for text in
        Builtin::all().iter().map(|builtin| builtin.text()).chain([&starter, include_str!("fixtures/v1-failure.json")])
    {
        assert!(SCHEMA.is_valid(&serde_json::from_str(text).unwrap()), "{text}");
    }
}

#[test]
fn the_schema_refuses_slips_that_the_parser_refuses() {
    for step in [
        json!({"do": "heal"}),
        json!({"at": 5, "do": "heal"}),
        json!({"at": "5", "do": "heal"}),
        json!({"at": "1s", "do": "crsh", "node": "n1"}),
        json!({"at": "1s", "do": "crash"}),
        json!({"at": "1s", "do": "crash", "node": "n1", "for": "1s"}),
        json!({"at": "1s", "do": "crash", "node": "lease"}),
        json!({"at": "1s", "do": "drop", "rate": 30}),
        json!({"at": "1s", "do": "heal", "every": "1s"}),
        json!({"at": "1s", "do": "partition", "groups": [["n1"]]}),
    ] {
        let file = json!({"nodes": 3, "steps": [step]});
        assert!(
            !SCHEMA.is_valid(&file) && quorate_sim::Scenario::parse(file.to_string().as_bytes()).is_err(),
            "{file}"
        );
    }
}
