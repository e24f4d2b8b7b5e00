//! What a seed has seen so far, and so which of its moments are rare.
//!
//! A *sight* is a pair: an act, and the different act that the same node did last. An answer after a promise is another
//! sight than an answer after an answer, which tells a protocol's states apart without knowing any of them.

use crate::Time;
use crate::world::Moment;

/// A sight is routine once it has come at this many instants, and its later moments are not kept.
const ROUTINE: u32 = 8;
/// Divisible by every count up to `ROUTINE`, and large enough to share out among the frames of a broadcast.
const WEIGHT: u32 = 840 * 60;

/// A moment at which a run could branch.
pub(super) struct Spot {
    moment: Moment,
    sight: usize,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    /// At how many instants it came. A broadcast counts once.
    instants: u32,
    /// How many of its moments are spots.
    spots: u32,
    /// How often a run has branched at it.
    tries: u32,
}

pub(super) struct Rarity {
    acts: usize,
    /// By sight.
    tallies: Vec<Tally>,
}

/// Goes through the moments of one run, and keeps those that are not routine.
pub(super) struct Sieve<'a> {
    rarity: &'a mut Rarity,
    /// By node.
    trails: Vec<Option<Trail>>,
    pub(super) spots: Vec<Spot>,
    /// How many of its sights the seed had never seen.
    pub(super) news: usize,
}

#[derive(Clone, Copy)]
struct Trail {
    at: Time,
    act: usize,
    /// The last act that was another.
    before: usize,
}

impl Rarity {
    pub(super) fn new(acts: usize) -> Self {
        Self { acts, tallies: vec![Tally::default(); acts * acts] }
    }

    pub(super) fn sieve(&mut self) -> Sieve<'_> {
        Sieve { rarity: self, trails: Vec::new(), spots: Vec::new(), news: 0 }
    }

    /// One of `spots`. A sight is the likelier the less it has been seen and tried, and its spots share that chance.
    pub(super) fn pick(
        &mut self,
        spots: &[Spot],
        choose: impl FnOnce(&[(usize, u32)]) -> Option<usize>,
    ) -> Option<Moment> {
        let weight = |spot: &Spot| {
            let Tally { instants, spots, tries } = self.tallies[spot.sight];
            WEIGHT / instants / spots / (tries + 1)
        };
        let spot = &spots[choose(&spots.iter().map(weight).enumerate().collect::<Vec<_>>())?];
        self.tallies[spot.sight].tries += 1;
        Some(spot.moment)
    }
}

impl Sieve<'_> {
    pub(super) fn sift(&mut self, moments: &[Moment]) {
        for &moment in moments {
            let Moment { at, act, actor, .. } = moment;
            if self.trails.len() <= actor.index() {
                self.trails.resize(actor.index() + 1, None);
            }
            let trail = &mut self.trails[actor.index()];
            let last = *trail;
            let before = last.map_or(act, |last| if last.act == act { last.before } else { last.act });
            *trail = Some(Trail { at, act, before });
            // The first act of a node shows no pair yet.
            let Some(last) = last else { continue };
            let sight = before * self.rarity.acts + act;
            let tally = &mut self.rarity.tallies[sight];
            self.news += usize::from(tally.instants == 0);
            if (last.at, last.act) != (at, act) || tally.instants == 0 {
                tally.instants = tally.instants.saturating_add(1);
            }
            if tally.instants <= ROUTINE {
                tally.spots += 1;
                self.spots.push(Spot { moment, sight });
            }
        }
    }
}
