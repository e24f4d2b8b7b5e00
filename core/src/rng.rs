use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng as _, SeedableRng};

use crate::Ratio;

/// Seeded randomness that is the same on every platform and in every release.
///
/// It maps ChaCha8's raw words to ranges itself, because `rand`'s distributions may change between versions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rng(ChaCha8Rng);

impl Rng {
    /// One of the independent streams of `seed`.
    pub fn new(seed: u64, stream: u64) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        let mut generator = ChaCha8Rng::from_seed(key);
        generator.set_stream(stream);
        Self(generator)
    }

    /// 64 random bits.
    #[inline]
    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number below `bound`, or 0 if `bound` is 0.
    #[inline]
    pub fn below(&mut self, bound: u64) -> u64 {
        // Half a word is enough for the small bounds that every frame draws: the bias stays under 1 in 4,000.
        if bound <= 1 << 20 {
            (u64::from(self.0.next_u32()) * bound) >> 32
        } else {
            ((u128::from(self.word()) * u128::from(bound)) >> 64) as u64
        }
    }

    /// True with the chance `ratio`.
    #[inline]
    pub fn chance(&mut self, ratio: Ratio) -> bool {
        self.below(u64::from(Ratio::ONE.millionths())) < u64::from(ratio.millionths())
    }

    /// One of `items`, unless there are none.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len() as u64) as usize)
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u64 + 1) as usize);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_zero_seed_gives_the_published_chacha8_stream() {
        assert_eq!(Rng::new(0, 0).word().to_le_bytes(), [0x3e, 0x00, 0xef, 0x2f, 0x89, 0x5f, 0x40, 0xd6]);
    }

    #[test]
    fn ranges_scale_the_raw_words() {
        assert_eq!(Rng::new(0, 0).below(1000), 187);
        assert_eq!(Rng::new(0, 0).below(1 << 40), 0xd6_405f_892f);
        assert_eq!(Rng::new(0, 0).below(0), 0);
    }

    #[test]
    fn streams_differ() {
        assert_ne!(Rng::new(7, 0).word(), Rng::new(7, 1).word());
    }
}
