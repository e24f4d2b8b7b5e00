//! Settings from seeds. A setting's default shows its type, and the design's own check shows where its range ends.

use std::time::Duration;

use quorate_core::settings::{format_duration, normalize_name, parse_duration, parse_ratio};
use quorate_core::{Capabilities, Ratio};

use super::dice::{Dice, Stream};
use crate::scenario::Settings;
use crate::{Design, RunError, Scenario, SettingInfo, Simulation, Time};

/// How many seeds in a hundred draw settings. The rest keep the defaults, which most users run.
const SHARE: u32 = 25;
/// A run's length follows the design's waits, and its cost follows the heartbeats in them.
const MOST_HEARTBEATS: u32 = 600;
/// Longer waits could outlast the time that a cluster is given to form.
const LONGEST_GRACE: Duration = Duration::from_secs(240);
/// A time below this share of a heartbeat is tried out, since it may be the period of something.
const SHORT_TIME: u32 = 10;
/// Three idle nodes must get through the heartbeats of such a trial in so many events, forming included.
const TRIAL_HEARTBEATS: u32 = 20;
const TRIAL_EVENTS: u64 = 10_000;

/// The value of a setting that is a quantity.
#[derive(Clone, Copy)]
struct Quantity {
    unit: Unit,
    amount: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Count,
    Millisecond,
    Thousandth,
}

impl Quantity {
    fn parse(text: &str) -> Option<Self> {
        let count = text.parse::<u32>().ok().map(|count| (Unit::Count, count.into()));
        let time = || parse_duration(text).ok().map(|time| (Unit::Millisecond, time.as_millis() as u64));
        let ratio = || parse_ratio(text).ok().map(|ratio| (Unit::Thousandth, u64::from(ratio.millionths() / 1000)));
        count.or_else(time).or_else(ratio).map(|(unit, amount)| Self { unit, amount })
    }

    fn text(self) -> String {
        match self.unit {
            Unit::Count => self.amount.to_string(),
            Unit::Millisecond => format_duration(Duration::from_millis(self.amount)),
            Unit::Thousandth => Ratio::from_millionths(self.amount.min(1_000_000) as u32 * 1000).to_string(),
        }
    }
}

struct Draw<'a> {
    dice: Dice,
    design: &'a Design,
    settings: Settings,
    capabilities: Capabilities,
}

/// The settings of `seed`, on top of those that are `fixed`, and what the design offers with them.
pub(crate) fn draw(seed: u64, design: &Design, fixed: &Settings, usual: &Capabilities) -> (Settings, Capabilities) {
    let dice = Dice::new(seed, Stream::Settings, usual.timing);
    let mut draw = Draw { dice, design, settings: fixed.clone(), capabilities: usual.clone() };
    if draw.dice.percent(SHARE) {
        let all = design.settings();
        let is_open = |info: &&SettingInfo| fixed.keys().all(|name| normalize_name(name) != info.name);
        let open: Vec<&SettingInfo> = all.iter().filter(is_open).collect();
        if draw.dice.percent(20) {
            draw.change_pace(&open);
        }
        let share = draw.dice.one_of([20, 50, 100]);
        for info in draw.dice.shuffled(&open) {
            if draw.dice.percent(share) {
                draw.vary(info);
            }
        }
    }
    (draw.settings, draw.capabilities)
}

impl Draw<'_> {
    /// Makes all times longer or shorter alike, which no one of them could become alone.
    fn change_pace(&mut self, open: &[&SettingInfo]) {
        let percent = self.dice.one_of([2, 10, 30, 200, 500]);
        let times = open.iter().filter_map(|info| Some((info.name, Quantity::parse(&info.default)?)));
        let times = times.filter(|(_, quantity)| quantity.unit == Unit::Millisecond);
        self.adopt(times.map(|(name, it)| (name, Quantity { amount: it.amount * percent / 100, ..it }.text())));
    }

    fn vary(&mut self, info: &SettingInfo) {
        let present = self.settings.get(info.name).unwrap_or(&info.default).clone();
        let words = match present.as_str() {
            _ if !info.choices.is_empty() => self.dice.pick(info.choices).map(str::to_owned).into_iter().collect(),
            "true" => vec!["false".to_owned()],
            "false" => vec!["true".to_owned()],
            // What it takes when it is on does not show.
            "off" => vec![format_duration(self.dice.length()), self.dice.number(1..=5).to_string()],
            _ => return Quantity::parse(&present).into_iter().for_each(|it| self.vary_quantity(info.name, it)),
        };
        _ = words.into_iter().any(|word| self.adopt([(info.name, word)]));
    }

    /// A value that is refused is moved back to the edge of the range, where the bugs are.
    fn vary_quantity(&mut self, name: &str, present: Quantity) {
        let sixteenths = u64::from(self.dice.number(16..=31)) << self.dice.number(0..=7);
        let wanted = match self.dice.number(0..=9) {
            0 => 0,
            1 => 1,
            _ if present.amount == 0 && present.unit == Unit::Millisecond => self.dice.length().as_millis() as u64,
            _ => present.amount.max(1).saturating_mul(sixteenths) / 256,
        };
        let before = (self.settings.clone(), self.capabilities.clone());
        let (mut good, mut next, mut bad) = (present.amount, wanted, wanted);
        while next != good {
            if self.adopt([(name, Quantity { amount: next, ..present }.text())]) {
                good = next
            } else {
                bad = next
            }
            next = if good.abs_diff(bad) > 1 { good.midpoint(bad) } else { good };
        }
        let is_short = Duration::from_millis(good) < self.capabilities.timing.heartbeat / SHORT_TIME;
        if present.unit == Unit::Millisecond && is_short && self.keeps_idle_nodes_busy() {
            (self.settings, self.capabilities) = before;
        }
    }

    /// Gossip every millisecond is valid, and makes a run a hundred times dearer. Only a run shows which times are periods.
    fn keeps_idle_nodes_busy(&self) -> bool {
        let idle = Scenario { settings: self.settings.clone(), ..Scenario::new(3) };
        let end = Time::ZERO + self.capabilities.timing.heartbeat * TRIAL_HEARTBEATS;
        Simulation::new(idle, self.design).is_ok_and(|simulation| {
            let ran = simulation.with_max_events(TRIAL_EVENTS).start(0).and_then(|mut run| run.run_until(end));
            matches!(ran, Err(RunError::TooManyEvents { .. }))
        })
    }

    /// Keeps `changes` if the design takes them and its runs stay affordable.
    fn adopt<'n>(&mut self, changes: impl IntoIterator<Item = (&'n str, String)>) -> bool {
        let mut settings = self.settings.clone();
        settings.extend(changes.into_iter().map(|(name, value)| (name.to_owned(), value)));
        let is_affordable = |it: &Capabilities| {
            let waits = it.grace().saturating_add(it.timing.leave_deadline);
            it.grace() <= LONGEST_GRACE && waits <= it.timing.heartbeat.saturating_mul(MOST_HEARTBEATS)
        };
        let Some(capabilities) = self.design.check(&settings).ok().filter(is_affordable) else { return false };
        (self.settings, self.capabilities) = (settings, capabilities);
        true
    }
}
