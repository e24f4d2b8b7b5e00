//! Log lines and the contents of messages.

use quorate_sim::story::{LineKind, Story};
use quorate_sim::trace::Writer;
use serde_json::Value;

use super::probe::FORMATTED;
use super::*;

const PANICS: &str = r#"{"nodes": 3, "settle": "1s", "settings": {"on-leave": "panic"},
    "steps": [{"at": "1s", "do": "leave", "node": "n2"}]}"#;

#[test]
fn only_a_watched_run_formats_anything_and_it_is_the_same_run() {
    let simulation = probe(PANICS);
    let unwatched = simulation.run(1).unwrap();
    assert_eq!(tape(&simulation).0, unwatched);
    assert_eq!(FORMATTED.get(), 0);

    let mut bytes = Vec::new();
    let watched = simulation.observe(1, &mut Writer::new(&mut bytes, simulation.scenario(), true)).unwrap();
    assert_eq!(watched, unwatched);
    let lines: Vec<Value> = str::from_utf8(&bytes).unwrap().lines().map(|it| it.parse().unwrap()).collect();
    let last_words = lines.iter().find(|line| line["text"] == "my last words").unwrap();
    assert_eq!((&last_words["node"], &last_words["at_ms"]), (&"n2".into(), &1000.0.into()));
    assert_eq!(lines.iter().rfind(|line| line["type"] == "frame").unwrap()["contents"], "knows n1 n2 n3");
}

#[test]
fn contents_end_where_the_observer_has_had_enough() {
    struct Last(Option<Box<str>>);
    impl Observer for Last {
        fn observe(&mut self, observation: &Observation) {
            if let Fact::Frame { contents, .. } = &observation.fact {
                self.0.clone_from(contents);
            }
        }
        fn wants_frames(&self) -> bool {
            true
        }
        fn wants_contents(&self) -> usize {
            8
        }
    }
    let mut last = Last(None);
    probe(PANICS).observe(1, &mut last).unwrap();
    assert_eq!(last.0.as_deref(), Some("knows n1…"));
}

#[test]
fn a_story_has_the_last_lines_of_the_node_that_broke_an_invariant() {
    let (story, _) = Story::of(&probe(PANICS), 1).unwrap();
    let breach = story.lines.iter().position(|line| line.text == "no-panic is broken").unwrap();
    let logged: Vec<_> = story.lines[..breach].iter().filter(|line| line.kind == LineKind::Log).collect();
    assert_eq!(logged.len(), 5, "{story}");
    assert!(logged[..4].iter().all(|line| line.text.starts_with("n2 logs: heard n") && !line.text.contains('\n')));
    assert!(story.to_string().contains("1.000s | n2 logs: my last words"), "{story}");

    let (story, _) = Story::of(&probe(r#"{"nodes": 3, "settle": "1s"}"#), 1).unwrap();
    assert!(story.lines.iter().all(|line| line.kind != LineKind::Log), "{story}");
}
