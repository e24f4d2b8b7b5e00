use crate::Verdict;

/// The normal quantile of a two-sided 95% interval.
const Z: f64 = 1.959_964;

/// How often one invariant was broken, over many runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Breakage {
    /// The runs that broke it.
    pub violated: u64,
    /// The runs that broke it or kept it. Those in which it did not apply are left out.
    pub judged: u64,
    /// The lowest seed that broke it.
    pub first_seed: Option<u64>,
}

impl Breakage {
    pub(super) fn of(verdict: &Verdict, seed: u64) -> Self {
        let violated = *verdict == Verdict::Violated;
        let judged = violated || *verdict == Verdict::Held;
        Self { violated: violated.into(), judged: judged.into(), first_seed: violated.then_some(seed) }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.violated += other.violated;
        self.judged += other.judged;
        self.first_seed = self.first_seed.into_iter().chain(other.first_seed).min();
    }

    /// The share of the judged runs that broke it, unless there were none.
    pub fn share(&self) -> Option<f64> {
        (self.judged > 0).then(|| self.violated as f64 / self.judged as f64)
    }

    /// Wilson's 95% interval around [`share`](Self::share), which stays honest at none and at all.
    pub fn interval(&self) -> Option<(f64, f64)> {
        let (share, runs) = (self.share()?, self.judged as f64);
        let pull = Z * Z / runs;
        let centre = (share + pull / 2.0) / (1.0 + pull);
        let reach = Z * (share * (1.0 - share) / runs + pull / (4.0 * runs)).sqrt() / (1.0 + pull);
        Some(((centre - reach).clamp(0.0, share), (centre + reach).clamp(share, 1.0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_wilsons() {
        let per_mille = |violated, judged| {
            let interval = Breakage { violated, judged, first_seed: None }.interval();
            interval.map(|(low, high)| ((low * 1000.0).round(), (high * 1000.0).round()))
        };
        assert_eq!(per_mille(50, 100), Some((404.0, 596.0)));
        assert_eq!(per_mille(0, 100), Some((0.0, 37.0)));
        assert_eq!(per_mille(10, 10), Some((722.0, 1000.0)));
        assert_eq!(per_mille(0, 0), None);
    }
}
