//! A view's number and hash, by which anyone can check that the members have one history.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use super::view::AgreedView;
use crate::parts::stable_hash::stable_hash;
use crate::{Address, Event};

/// The hash of a view, worked out once for all who share it. No part of the view's value.
#[derive(Debug, Default)]
pub(crate) struct Digest(OnceLock<u64>);

impl<A: Address> AgreedView<A> {
    /// Each era counts its own views.
    pub(crate) fn number(&self) -> u64 {
        self.epoch() ^ (u64::from(self.version.era) << 32)
    }

    pub(crate) fn event(&self) -> Event<A> {
        let digest = self.digest.0.get_or_init(|| stable_hash(&postcard::to_io(self, Vec::new()).unwrap_or_default()));
        Event::View { number: self.number(), digest: *digest }
    }
}

/// A copy may be changed, so it starts without one.
impl Clone for Digest {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for Digest {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Digest {}

impl Hash for Digest {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
