use proptest::prelude::*;
use quorate_core::{Instant, Now, WallTime};
use serde_json::value::RawValue;

use super::*;
use crate::Node;

/// A conversation in version 1 with every request and effect. It must never be edited.
const V1: &str = include_str!("v1.txt");
const BOUNDS: Bounds<'_> = Bounds {
    incarnations: true,
    items: 3,
    marks: &["rare"],
    message_types: &[],
    events: &["elected"],
    invariants: &["safe"],
};

fn side(prefix: &'static str) -> impl Iterator<Item = &'static str> {
    V1.lines().filter_map(move |line| line.strip_prefix(prefix))
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap()
}

fn effect(text: &str) -> Result<EffectLine<Box<RawValue>>, String> {
    let effect = EffectLine::read(serde_json::from_str(text).unwrap())?.into_effect(&BOUNDS, |send, _| send)?;
    Ok(EffectLine::of(effect, |_, send| send).unwrap())
}

#[test]
fn version_1_requests_are_read_and_written_unchanged() {
    for line in side("> ") {
        let Numbered { id, content } = serde_json::from_str::<Numbered<Request<String>>>(line).unwrap();
        let content = match content {
            Request::Start(line) => {
                let work = WorkLine { singletons: 1, shards: 2, role: None };
                Request::Start(StartLine::new(line.to_start().unwrap(), line.at.now(), work, line.settings))
            }
            Request::Hello { .. } | Request::Configure { .. } | Request::Reset(_) => content,
            step => {
                let (at, input) = step.into_input(Ok::<_, hex::FromHexError>).unwrap().unwrap();
                Request::of_input(at, &input, String::clone).unwrap()
            }
        };
        assert_eq!(json(&Numbered { id, content }), line);
    }
}

#[test]
fn version_1_answers_are_read_and_written_unchanged() {
    for (id, line) in (1..).zip(side("< ")) {
        let written = match id {
            1 => json(&read::<Hello>(line.as_bytes(), id).unwrap()),
            2 | 3 => {
                json(&Configured::new(id, read::<Configured>(line.as_bytes(), id).unwrap().into_result().unwrap()))
            }
            _ => {
                let Stepped { effects, next_tick_us, panic, .. } =
                    read::<Stepped<&RawValue>>(line.as_bytes(), id).unwrap();
                let effects = effects.into_iter().map(|text| effect(text.get()).unwrap()).collect();
                json(&Stepped { id, effects, next_tick_us, panic })
            }
        };
        assert_eq!(written, line);
    }
}

#[test]
fn a_wrong_effect_is_refused_with_the_cause() {
    for (text, cause) in [
        (r#"7"#, "an object with a `type`"),
        (r#"{"type":"sned"}"#, "unknown variant `sned`"),
        (r#"{"type":"send","to":"n1","kind":"ping","body":1}"#, "unknown variant `ping`"),
        (r#"{"type":"send","to":"n1","kind":"join"}"#, "missing field `body`"),
        (r#"{"type":"send","to":"lease","kind":"work","body":1}"#, "not a node name"),
        (r#"{"type":"member","member":"n1","status":"up"}"#, "needs an `incarnation`"),
        (r#"{"type":"member","member":"n1","incarnation":"x","status":"up"}"#, "hexadecimal"),
        (r#"{"type":"release","item":3}"#, "no item 3"),
        (r#"{"type":"acquire","item":0,"fense":"1"}"#, "unknown field `fense`"),
        (r#"{"type":"acquire","item":0,"fence":"one"}"#, "not a fence"),
        (r#"{"type":"mark","name":"other"}"#, "did not declare"),
        (r#"{"type":"stop","reason":"lfet"}"#, "left"),
    ] {
        let error = effect(text).err().unwrap_or_default();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_fractional_deadline_is_rounded_up_and_a_negative_one_refused() {
    let next_tick = |text: &str| {
        let line = format!(r#"{{"id":1,"next_tick_us":{text}}}"#);
        read::<Stepped<()>>(line.as_bytes(), 1).map(|stepped| stepped.next_tick_us.map(Instant::from))
    };
    assert_eq!(next_tick("1000.25"), Ok(Some(Instant::from_micros(1001))));
    assert_eq!(next_tick("null"), Ok(None));
    assert!(next_tick("-1").unwrap_err().contains("negative"));
}

#[test]
fn a_wall_clock_skewed_beyond_a_double_is_clamped() {
    let at = At::new(Node(1), Now { wall: WallTime::from_micros(i64::MAX), ..Now::default() });
    assert!(json(&at).contains(r#""wall_us":9007199254740991"#));
}

proptest! {
    #[test]
    fn no_damaged_line_panics(line in 0..24usize, edits in prop::collection::vec((any::<usize>(), 32..127u8), 0..4)) {
        let text = &V1.lines().nth(line).unwrap()[2..];
        let mut bytes = format!(r#"{{"id":1{}"#, &text[text.find([',', '}']).unwrap()..]).into_bytes();
        for (place, byte) in edits {
            let place = place % bytes.len();
            bytes[place] = byte;
        }
        crate::bridge::parse_line(&bytes);
    }
}
