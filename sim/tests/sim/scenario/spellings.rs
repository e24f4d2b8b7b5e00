use quorate_sim::Scenario;

use super::EVERYTHING;

fn assert_same(bytes: &[u8], change: &str) {
    assert_eq!(Scenario::parse(bytes), Ok(Scenario::parse(EVERYTHING.as_bytes()).unwrap()), "{change}");
}

#[test]
fn encodings_and_line_ends_do_not_matter() {
    for mark in ["", "\u{FEFF}", "\u{FEFF}\u{FEFF}"] {
        for line_end in ["\n", "\r\n", "\r", " // é\r\n"] {
            let text = format!("{mark}{}", EVERYTHING.replace('\n', line_end));
            assert_same(text.as_bytes(), "UTF-8");
            let text = format!("\u{FEFF}{text}");
            assert_same(&text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), "UTF-16LE");
            assert_same(&text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>(), "UTF-16BE");
        }
    }
}

#[test]
fn loose_spellings_give_the_same_scenario() {
    for (plain, loose) in [
        (r#""version": 1,"#, r#"/* new */ "$schema": "schema.json", "Version": "1","#),
        (r#""nodes": 5"#, r#"" NODES ": " 5 ""#),
        (r#""shards": 8"#, r#""shards": 8.0"#),
        (r#""lww""#, r#"" LWW""#),
        (r#""heartbeat""#, r#""downing": null, "HeartBeat ""#),
        (r#""2ms..9ms""#, r#""2 ms .. 0.009s""#),
        (r#""n2""#, r#"" N2 ""#),
        (r#""rate": 0.1"#, r#""rate": "10%""#),
        (r#""rate": 1.05"#, r#""rate": "105 %""#),
        (r#""leave-ack""#, r#""Leave_Ack""#),
        (r#""do": "heal""#, r#""do": "Heal ", "node": null, "when": null, "times": 1,"#),
        (r#""1500ms""#, r#""1.5s""#),
        (r#""90s""#, r#""1m30s""#),
        (r#""-2m""#, r#"" -2 min""#),
        (r#""0s""#, "0"),
        (r#"["n2"]"#, r#""n2""#),
        (r#""from": "n1""#, r#""from": ["n1",]"#),
        (r#"}, "after": "5ms""#, r#", "after": "5ms"}"#),
        (r#""found": true"#, r#""found": "TRUE""#),
        (r#""holds": "all""#, r#""holds": ["All"]"#),
        (r#""clean-leave""#, r#""clean_leave""#),
    ] {
        assert!(EVERYTHING.contains(plain), "{plain}");
        assert_same(EVERYTHING.replace(plain, loose).as_bytes(), loose);
    }
}
