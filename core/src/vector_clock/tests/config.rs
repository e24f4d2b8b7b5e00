use std::time::Duration;

use crate::settings::Configure;
use crate::vector_clock::Config;

fn config(settings: &[(&str, &str)]) -> Result<Config<u8>, String> {
    let mut config = Config::default();
    let set = settings.iter().try_for_each(|(name, value)| config.set(name, value));
    set.and_then(|()| config.validate()).map(|()| config).map_err(|error| error.to_string())
}

#[test]
fn impossible_settings_are_refused_with_the_reason() {
    for (settings, reason) in [
        (&[("downing", "timeout")][..], "no `timeout`"),
        (&[("downing", "static-quorum")], "`quorum-size`"),
        (&[("downing", "keep-referee")], "`referee`"),
        (&[("watchers", "0")], "no failure would be noticed"),
        (&[("downing", "none"), ("down-all-when-unstable", "5s")], "never downs"),
        (&[("down-removal-margin", "soon")], "`auto` and `off`"),
        (&[("tombstone-life", "10s")], "longer than `leave-deadline`"),
    ] {
        let error = config(settings).unwrap_err();
        assert!(error.contains(reason), "{settings:?}: {error}");
    }
}

#[test]
fn waits_follow_from_stable_after_unless_given() {
    let waits = |settings: &[(&str, &str)]| {
        let config = config(settings).unwrap();
        (config.margin().as_secs(), config.longest_instability().as_ref().map(Duration::as_secs))
    };
    assert_eq!(waits(&[]), (20, Some(35)));
    assert_eq!(waits(&[("stable-after", "2s")]), (2, Some(6)));
    assert_eq!(waits(&[("downing", "none")]).0, 0);
    assert_eq!(waits(&[("down-removal-margin", "3s"), ("down-all-when-unstable", "off")]), (3, None));
}
