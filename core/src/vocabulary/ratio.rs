use std::fmt::{self, Display};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A chance, a clock rate or another small factor, in exact millionths so that no float enters a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ratio(u32);

impl Ratio {
    /// Nought.
    pub const ZERO: Self = Self(0);
    /// The whole.
    pub const ONE: Self = Self(1_000_000);

    /// `millionths` / 1,000,000.
    #[inline]
    pub const fn from_millionths(millionths: u32) -> Self {
        Self(millionths)
    }

    /// `percent` / 100.
    pub const fn from_percent(percent: u32) -> Self {
        Self(percent.saturating_mul(10_000))
    }

    /// The ratio times 1,000,000.
    #[inline]
    pub const fn millionths(self) -> u32 {
        self.0
    }

    /// `part` / `whole`, rounded up, and at most one.
    pub(crate) fn share(part: Duration, whole: Duration) -> Self {
        Self((part.min(whole).as_micros() * 1_000_000).div_ceil(whole.as_micros().max(1)) as u32)
    }

    /// `duration` times this ratio, rounded up to a microsecond.
    pub fn of(self, duration: Duration) -> Duration {
        let micros = (duration.as_micros() * u128::from(self.0)).div_ceil(1_000_000);
        Duration::from_micros(u64::try_from(micros).unwrap_or(u64::MAX))
    }
}

impl Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!("{}.{:06}", self.0 / 1_000_000, self.0 % 1_000_000);
        f.pad(text.trim_end_matches('0').trim_end_matches('.'))
    }
}
