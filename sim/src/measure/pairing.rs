//! Whether a variant breaks more than a baseline does on the same seeds, beyond what luck explains.
//!
//! Only seeds on which the two differ say anything. If both are equally good, each such seed could as well have gone the
//! other way. So the test swaps the two on random seeds, many times, and counts how often that alone makes any finding
//! look as bad as the one in hand (the max-T method of Westfall and Young). A seed is swapped in all scenarios and
//! invariants at once, so findings that always come together count as one.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use quorate_core::Rng;

use super::{Measures, RunId};

const SWAPS: usize = 19_999;

/// The verdicts of every run of a [`Comparison`](super::Comparison), to be set against each other seed by seed.
#[derive(Clone, Debug)]
pub struct Pairing {
    first_seed: u64,
    /// For each variant, figure and scenario, whether each seed broke it, if it was judged.
    verdicts: BTreeMap<(usize, &'static str, usize), Vec<Option<bool>>>,
}

/// How a variant and the baseline differ in one invariant, on the seeds on which both judged it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The invariant, or [`Pairing::BAD_ENDING`].
    pub figure: &'static str,
    /// The scenario's index. `None` is all of them together, where a seed goes to whoever broke it in more.
    pub scenario: Option<usize>,
    /// The seeds on which the variant did worse, in order.
    pub worse: Vec<u64>,
    /// Those on which it did better.
    pub better: Vec<u64>,
    /// The chance that an equally good variant looks this bad in any of the differences.
    pub luck: f64,
}

impl Pairing {
    /// What stands for the runs that end with no leader or with unowned work.
    pub const BAD_ENDING: &'static str = "bad-ending";

    /// No runs yet. None will have a seed below `first_seed`.
    pub fn new(first_seed: u64) -> Self {
        Self { first_seed, verdicts: BTreeMap::new() }
    }

    /// Adds one run. The order makes no difference.
    pub fn add(&mut self, run: RunId, measures: &Measures) {
        let index = (run.seed - self.first_seed) as usize;
        let all = measures.invariants.iter().copied().chain([(Self::BAD_ENDING, measures.bad_endings)]);
        for (figure, breakage) in all.filter(|(_, breakage)| breakage.judged > 0) {
            let seeds = self.verdicts.entry((run.variant, figure, run.scenario)).or_default();
            seeds.resize(seeds.len().max(index + 1), None);
            seeds[index] = Some(breakage.violated > 0);
        }
    }

    /// One for each scenario in which both judged a figure that `counts`, and one for all if there are several.
    pub fn differences(&self, variant: usize, baseline: usize, counts: impl Fn(&str) -> bool) -> Vec<Difference> {
        let mut differences = Vec::new();
        let mut totals: BTreeMap<&str, (usize, BTreeMap<u64, i64>)> = BTreeMap::new();
        for (&(_, figure, scenario), own) in self.verdicts.iter().filter(|(key, _)| key.0 == variant && counts(key.1)) {
            let theirs = self.verdicts.get(&(baseline, figure, scenario)).into_iter().flatten();
            let pairs = (self.first_seed..).zip(own.iter().zip(theirs));
            let excess: Vec<(u64, i64)> = pairs
                .filter_map(|(seed, (&own, &theirs))| Some((seed, i64::from(own?) - i64::from(theirs?))))
                .collect();
            if excess.is_empty() {
                continue;
            }
            let (scenarios, total) = totals.entry(figure).or_default();
            *scenarios += 1;
            excess.iter().filter(|it| it.1 != 0).for_each(|&(seed, more)| *total.entry(seed).or_default() += more);
            differences.push(Difference::new(figure, Some(scenario), excess));
        }
        let several = totals.into_iter().filter(|(_, (scenarios, _))| *scenarios > 1);
        differences.extend(several.map(|(figure, (_, total))| Difference::new(figure, None, total)));
        weigh(&mut differences);
        differences
    }
}

impl Difference {
    /// `excess` is how much more often the variant broke it, for each seed.
    fn new(figure: &'static str, scenario: Option<usize>, excess: impl IntoIterator<Item = (u64, i64)>) -> Self {
        let (mut worse, mut better) = (Vec::new(), Vec::new());
        for (seed, more) in excess {
            match more.cmp(&0) {
                Ordering::Greater => worse.push(seed),
                Ordering::Less => better.push(seed),
                Ordering::Equal => {}
            }
        }
        Self { figure, scenario, worse, better, luck: 1.0 }
    }

    fn seeds(&self) -> impl Iterator<Item = u64> {
        self.worse.iter().chain(&self.better).copied()
    }

    /// McNemar's statistic, once `lost` of the worse seeds and `gained` of the better ones are swapped.
    fn score(&self, lost: u32, gained: u32) -> f64 {
        let (worse, better) = (self.worse.len() as f64, self.better.len() as f64);
        (worse - better + 2.0 * (f64::from(gained) - f64::from(lost))) / (worse + better).sqrt()
    }
}

/// Sets each `luck`. The swaps are the same every time, so a gate's answer is too.
fn weigh(differences: &mut [Difference]) {
    let seeds = Vec::from_iter(differences.iter().flat_map(Difference::seeds).collect::<BTreeSet<_>>());
    let words = seeds.len().div_ceil(64);
    let bits = |chosen: &[u64]| {
        let mut bits = vec![0u64; words];
        let places = chosen.iter().filter_map(|seed| seeds.binary_search(seed).ok());
        places.for_each(|place| bits[place / 64] |= 1 << (place % 64));
        bits
    };
    let telling = differences.iter().filter(|it| it.seeds().next().is_some());
    let telling: Vec<_> = telling.map(|it| (it, bits(&it.worse), bits(&it.better))).collect();
    let mut rng = Rng::new(0, 0);
    let worst_by_luck = |_| {
        let swapped: Vec<u64> = (0..words).map(|_| rng.word()).collect();
        let among = |bits: &[u64]| bits.iter().zip(&swapped).map(|(a, b)| (a & b).count_ones()).sum();
        telling.iter().map(|(it, worse, better)| it.score(among(worse), among(better))).fold(f64::MIN, f64::max)
    };
    let worst: Vec<f64> = (0..SWAPS).map(worst_by_luck).collect();
    for difference in differences.iter_mut().filter(|it| it.seeds().next().is_some()) {
        let score = difference.score(0, 0);
        let as_bad = worst.iter().filter(|&&by_luck| by_luck >= score).count();
        difference.luck = (as_bad + 1) as f64 / (SWAPS + 1) as f64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Verdict;
    use crate::measure::Breakage;

    /// `verdict` takes the variant, of which 0 is the baseline, the scenario and the seed.
    fn compare(scenarios: usize, seeds: u64, mut verdict: impl FnMut(usize, usize, u64) -> Verdict) -> Vec<Difference> {
        let mut pairing = Pairing::new(0);
        for (scenario, seed) in (0..scenarios).flat_map(|scenario| (0..seeds).map(move |seed| (scenario, seed))) {
            for variant in [0, 1] {
                let invariants = vec![("it", Breakage::of(&verdict(variant, scenario, seed), seed))];
                pairing.add(RunId { scenario, variant, seed }, &Measures { invariants, ..Measures::default() });
            }
        }
        pairing.differences(1, 0, |_| true)
    }

    fn broken_if(is_broken: bool) -> Verdict {
        if is_broken { Verdict::Violated } else { Verdict::Held }
    }

    fn least_luck(differences: &[Difference]) -> f64 {
        differences.iter().map(|it| it.luck).fold(1.0, f64::min)
    }

    #[test]
    fn one_difference_gets_the_sign_tests_chance() {
        // Seeds that both break say nothing. 9 or more heads in 12 tosses come 7.3% of the time.
        let found = compare(1, 90, |variant, _, seed| broken_if(seed >= 12 || (seed < 9) == (variant == 1)));
        assert_eq!((found[0].worse.len(), found[0].better.len()), (9, 3));
        assert!((found[0].luck - 0.073).abs() < 0.006, "{found:?}");
    }

    #[test]
    fn differences_on_the_same_seeds_count_once_and_others_each() {
        let together = least_luck(&compare(10, 5, |variant, _, _| broken_if(variant == 1)));
        assert!((together - 1.0 / 32.0).abs() < 0.004, "{together}");
        let apart = compare(10, 50, |variant, scenario, seed| broken_if(variant == 1 && seed / 5 == scenario as u64));
        let (each, all) = (apart[0].luck, apart[10].luck);
        assert!(each > 0.27 && all < 0.001 && apart[10].scenario.is_none(), "{apart:?}");
    }

    #[test]
    fn equal_variants_raise_an_alarm_no_more_often_than_it_says() {
        let mut rng = Rng::new(1, 0);
        let alarms = (0..30).filter(|_| least_luck(&compare(4, 40, |_, _, _| broken_if(rng.below(3) == 0))) <= 0.1);
        assert!(alarms.count() <= 6);
    }

    #[test]
    fn a_seed_that_one_side_did_not_judge_is_left_out() {
        let unjudged = || Verdict::NotJudged("it does not apply".into());
        assert_eq!(compare(1, 20, |variant, _, _| if variant == 0 { unjudged() } else { Verdict::Violated }), []);
    }
}
