//! The schema against the scenarios, through just as much of JSON Schema as it uses.

use quorate_sim::scenario::Builtin;
use regex_lite::Regex;
use serde_json::{Value, json};

use crate::support::Sandbox;

struct Schema(Value);

impl Schema {
    fn accepts(&self, rule: &Value, value: &Value) -> bool {
        match rule {
            Value::Bool(allowed) => *allowed,
            _ => rule.as_object().unwrap().iter().all(|(keyword, term)| self.keyword(rule, keyword, term, value)),
        }
    }

    fn keyword(&self, rule: &Value, keyword: &str, term: &Value, value: &Value) -> bool {
        let terms = || term.as_array().map_or(std::slice::from_ref(term), Vec::as_slice).iter();
        let mut fields = value.as_object().into_iter().flatten();
        let has = |name: &Value| value.get(name.as_str().unwrap()).is_some();
        match keyword {
            "$schema" | "title" | "description" | "definitions" | "then" => true,
            "$ref" => self.accepts(self.0.pointer(&term.as_str().unwrap()[1..]).unwrap(), value),
            "allOf" => terms().all(|rule| self.accepts(rule, value)),
            "anyOf" => terms().any(|rule| self.accepts(rule, value)),
            "oneOf" => terms().filter(|rule| self.accepts(rule, value)).count() == 1,
            "if" => !self.accepts(term, value) || self.accepts(&rule["then"], value),
            "const" | "enum" => terms().any(|allowed| allowed == value),
            "type" => terms().any(|name| has_type(value, name.as_str().unwrap())),
            "minimum" => value.as_f64().is_none_or(|number| Some(number) >= term.as_f64()),
            "maximum" => value.as_f64().is_none_or(|number| Some(number) <= term.as_f64()),
            "pattern" => value.as_str().is_none_or(|text| Regex::new(term.as_str().unwrap()).unwrap().is_match(text)),
            "items" => value.as_array().into_iter().flatten().all(|item| self.accepts(term, item)),
            "minItems" => value.as_array().is_none_or(|items| Some(items.len() as u64) >= term.as_u64()),
            "maxItems" => value.as_array().is_none_or(|items| Some(items.len() as u64) <= term.as_u64()),
            "required" => terms().all(has),
            "dependencies" => fields.filter_map(|(name, _)| term.get(name)?.as_array()).flatten().all(has),
            "propertyNames" => fields.all(|(name, _)| self.accepts(term, &json!(name))),
            "properties" => fields.all(|(name, field)| term.get(name).is_none_or(|rule| self.accepts(rule, field))),
            "additionalProperties" => {
                fields.all(|(name, field)| rule["properties"].get(name).is_some() || self.accepts(term, field))
            }
            _ => panic!("this test does not know the keyword `{keyword}`"),
        }
    }
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

fn accepted(file: &Value) -> bool {
    let schema = Schema(serde_json::from_str(quorate_sim::scenario::SCHEMA).unwrap());
    schema.accepts(&schema.0, file)
}

#[test]
fn the_schema_accepts_every_scenario() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.quorate("schema").exits(0).stdout, quorate_sim::scenario::SCHEMA);
    let starter = sandbox.quorate("init -").stdout;
    for text in
        Builtin::all().iter().map(|builtin| builtin.text()).chain([&starter, include_str!("fixtures/v1-failure.json")])
    {
        assert!(accepted(&serde_json::from_str(text).unwrap()), "{text}");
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
        assert!(!accepted(&file) && quorate_sim::Scenario::parse(file.to_string().as_bytes()).is_err(), "{file}");
    }
}
