//! The figures by name, as text and as bars.

use super::results::{Figures, Latency, Share};
use crate::report::chart::{Bar, Panel};
use crate::report::table::Cell;

/// A figure that is not an invariant's.
pub(in crate::report) struct Metric {
    pub(in crate::report) name: &'static str,
    pub(in crate::report) title: &'static str,
    pub(super) about: &'static str,
    read: fn(&Figures) -> Reading,
}

const fn metric(name: &'static str, title: &'static str, read: fn(&Figures) -> Reading) -> Metric {
    Metric { name, title, about: "", read }
}

pub(super) const WAITS: [Metric; 4] = [
    metric("join", "join", |it| Reading::Wait(it.join))
        .meaning("From a process's start until it and the members that it lists see it up."),
    metric("leave", "leave", |it| Reading::Wait(it.leave))
        .meaning("From the request until the leaver has stopped and nobody lists it."),
    metric("crash-removal", "crash removal", |it| Reading::Wait(it.crash_removal))
        .meaning("From a crash until nobody lists the victim."),
    metric("failover", "failover", |it| Reading::Wait(it.failover))
        .meaning("From an owner's crash until all its work has run again."),
];

pub(super) const LOSSES: [Metric; 4] = [
    metric("unowned", "work unowned", |it| Reading::Amount(it.unowned_ms, Unit::Millis))
        .meaning("The time in which some item ran nowhere."),
    metric("doubly-owned", "work doubly owned", doubly_owned)
        .meaning("The time in which some item ran twice. \"An instant\" is a paused owner that woke and acted first."),
    metric("healthy-lost", "healthy members lost", |it| Reading::Harm(it.healthy_members_lost, Unit::Count))
        .meaning("Members that were thrown out, though no fault had silenced them for long."),
    metric("stopped", "processes stopped", |it| Reading::Amount(it.processes_stopped, Unit::Count))
        .meaning("Processes that the design stopped unasked, such as the losers of a split."),
];

pub(super) const TRAFFIC: [Metric; 4] = [
    metric("frames", "frames/node/s", |it| Reading::Amount(it.frames_per_node_per_s, Unit::Count))
        .meaning("The messages that a running process sends in a second."),
    metric("bytes", "bytes/node/s", |it| Reading::Amount(it.bytes_per_node_per_s, Unit::Bytes))
        .meaning("Their encoded size, without headers or encryption."),
    metric("busiest", "busiest node, bytes/s", |it| Reading::Amount(it.busiest_node_bytes_per_s, Unit::Bytes))
        .meaning("The same for the node that sends most."),
    metric("largest-frame", "largest frame", |it| Reading::Amount(it.largest_frame_bytes as f64, Unit::Bytes))
        .meaning("The largest message of any run."),
];

pub(super) const BAD_ENDING: Metric =
    metric("bad-ending", "ends with no leader or unowned work", |it| Reading::Share(it.bad_endings));

const TOTALS: [Metric; 3] = [
    BAD_ENDING,
    metric("runs", "runs", |it| Reading::Amount(it.runs as f64, Unit::Whole)),
    metric("failed", "runs that break anything", |it| Reading::Harm(it.failed as f64 / it.runs as f64, Unit::Share)),
];

/// An owner that wakes and lets go only after other steps breaks `single-owner`, though steps take no simulated time.
fn doubly_owned(figures: &Figures) -> Reading {
    if figures.doubly_owned_ms == 0.0 && figures.share("single-owner").violated > 0 {
        Reading::Instant
    } else {
        Reading::Harm(figures.doubly_owned_ms, Unit::Millis)
    }
}

impl Metric {
    const fn meaning(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    pub(in crate::report) fn all() -> impl Iterator<Item = &'static Self> + Clone {
        [&WAITS[..], &LOSSES, &TRAFFIC, &TOTALS].into_iter().flatten()
    }

    pub(in crate::report) fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|metric| metric.name == name)
    }

    pub(super) fn read(&self, figures: &Figures) -> Reading {
        (self.read)(figures)
    }
}

#[derive(Clone, Copy)]
pub(in crate::report) enum Reading {
    Share(Share),
    Wait(Latency),
    Amount(f64, Unit),
    /// An amount that should be zero.
    Harm(f64, Unit),
    /// A harm that took no time.
    Instant,
}

#[derive(Clone, Copy)]
pub(in crate::report) enum Unit {
    Share,
    Millis,
    Bytes,
    Count,
    Whole,
}

impl Figures {
    /// `name` is an invariant or a metric. A wait may end in `.p99` or `.never`, and an invariant in `.judged`.
    pub(in crate::report) fn read(&self, name: &str) -> Option<Reading> {
        let (name, part) = name.split_once('.').unwrap_or((name, ""));
        let whole = Metric::named(name).map(|metric| metric.read(self));
        match (whole.or_else(|| self.invariants.get(name).copied().map(Reading::Share))?, part) {
            (reading, "") => Some(reading),
            (Reading::Share(share), "judged") => Some(Reading::Amount(share.judged as f64, Unit::Whole)),
            (Reading::Wait(wait), "p99") => Some(Reading::Wait(Latency { p50_ms: wait.p99_ms, ..wait })),
            (Reading::Wait(wait), "never") => Some(Reading::Harm(wait.never()?, Unit::Share)),
            _ => None,
        }
    }

    pub(in crate::report) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.invariants.keys().map(String::as_str).chain(Metric::all().map(|metric| -> &str { metric.name }))
    }
}

impl Latency {
    fn never(&self) -> Option<f64> {
        let cases = self.finished + self.unfinished;
        (cases > 0).then(|| self.unfinished as f64 / cases as f64)
    }
}

impl Reading {
    /// The share, the median or the amount, unless nothing was measured.
    pub(in crate::report) fn value(self) -> Option<(f64, Unit)> {
        match self {
            Self::Share(share) => share.share.map(|share| (share, Unit::Share)),
            Self::Wait(wait) => wait.p50_ms.map(|median| (median, Unit::Millis)),
            Self::Amount(amount, unit) | Self::Harm(amount, unit) => Some((amount, unit)),
            Self::Instant => Some((0.0, Unit::Millis)),
        }
    }

    fn is_alarming(self) -> bool {
        match self {
            Self::Share(share) => share.violated > 0,
            Self::Wait(wait) => wait.unfinished > 0,
            Self::Amount(..) => false,
            Self::Harm(amount, _) => amount > 0.0,
            Self::Instant => true,
        }
    }

    /// The value alone.
    pub(in crate::report) fn brief(self) -> String {
        match (self.value(), self) {
            (_, Self::Instant) => "an instant".to_owned(),
            (Some((value, unit)), _) => unit.show(value),
            (None, Self::Share(_)) => "not judged".to_owned(),
            (None, Self::Wait(wait)) if wait.unfinished > 0 => "never".to_owned(),
            (None, _) => "no case".to_owned(),
        }
    }

    pub(in crate::report) fn brief_cell(self) -> Cell {
        match self {
            Self::Wait(_) => self.cell(),
            _ => Cell::new(self.brief(), self.is_alarming()),
        }
    }

    /// The value, with its interval or its p99.
    fn spread(self) -> String {
        let rest = match self {
            Self::Share(Share { interval: Some((low, high)), .. }) => format!(" ({}-{})", percent(low), percent(high)),
            Self::Wait(Latency { p99_ms: Some(p99), .. }) => format!(" / {}", Unit::Millis.show(p99)),
            _ => String::new(),
        };
        self.brief() + &rest
    }

    /// For a table that gives the counts apart.
    pub(super) fn spread_cell(self) -> Cell {
        Cell::new(self.spread(), self.is_alarming() && !matches!(self, Self::Wait(_)))
    }

    /// The value, with its interval and count, or its p99 and the cases that never finished.
    pub(in crate::report) fn cell(self) -> Cell {
        let count = match self {
            Self::Share(Share { interval: Some(_), judged, .. }) => format!(" of {judged}"),
            Self::Wait(Latency { p99_ms: Some(_), unfinished: unfinished @ 1.., .. }) => {
                format!(", {unfinished} never")
            }
            Self::Wait(Latency { unfinished: unfinished @ 1.., .. }) => format!(" ({unfinished})"),
            _ => String::new(),
        };
        Cell::new(self.spread() + &count, self.is_alarming())
    }

    /// The label stands where the whisker ends, so it has that figure too.
    fn bar(self) -> Bar {
        let (whisker, never) = match self {
            Self::Share(share) => (share.interval, None),
            Self::Wait(wait) => (wait.p50_ms.zip(wait.p99_ms), wait.never().filter(|_| wait.finished > 0)),
            _ => (None, None),
        };
        let never = never.filter(|&share| share > 0.0).map(|share| format!(", {}% never", percent(share)));
        let value = self.value().map_or(0.0, |(value, _)| value);
        let figures = if whisker.is_some_and(|(low, high)| low < high) { self.spread() } else { self.brief() };
        Bar { value, whisker, label: figures + &never.unwrap_or_default(), alarming: self.is_alarming() }
    }

    /// `name` is the figure's. All shares have one scale, and so have all panels of one other figure.
    pub(in crate::report) fn panel(title: &str, name: &str, readings: Vec<Self>) -> Panel {
        let scale = if matches!(readings.first(), Some(Self::Share(_))) { "" } else { name };
        Panel { title: title.to_owned(), scale: scale.to_owned(), bars: readings.into_iter().map(Self::bar).collect() }
    }
}

impl Unit {
    pub(in crate::report) fn show(self, value: f64) -> String {
        match self {
            Self::Share => percent(value) + "%",
            Self::Millis if value == 0.0 => "0s".to_owned(),
            Self::Millis if value < 999.5 => digits(value) + "ms",
            Self::Millis => digits(value / 1e3) + "s",
            Self::Bytes if value < 999.5 => digits(value) + " B",
            Self::Bytes if value < 999_500.0 => digits(value / 1e3) + " kB",
            Self::Bytes => digits(value / 1e6) + " MB",
            Self::Count => digits(value),
            Self::Whole => format!("{value:.0}"),
        }
    }
}

/// Only none is `0`, and only all is `100`.
fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent > 99.9 && share < 1.0 => "99.9".to_owned(),
        percent if percent > 99.0 && share < 1.0 => format!("{percent:.1}"),
        percent => digits(percent),
    }
}

/// Two significant digits, or all that come before the point.
fn digits(value: f64) -> String {
    if value >= 10.0 { format!("{value:.0}") } else { format!("{value:.1e}").parse().unwrap_or(value).to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_hides_a_rare_case() {
        let shown = [0.0, 0.000_012_3, 0.046, 0.314, 0.996, 0.999_99, 1.0].map(|share| Unit::Share.show(share));
        assert_eq!(shown, ["0%", "0.0012%", "4.6%", "31%", "99.6%", "99.9%", "100%"]);
        assert_eq!([0.04, 213.0, 999.7, 45_200.0].map(|ms| Unit::Millis.show(ms)), ["0.04ms", "213ms", "1s", "45s"]);
    }
}
