use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// What a member publishes about itself when it joins: its roles and a little metadata. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Option<Contents>")]
pub struct Profile(Option<Arc<Contents>>);

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct Contents {
    roles: BTreeSet<String>,
    metadata: BTreeMap<String, String>,
}

/// A [`Profile`] would exceed [`Profile::MAX_BYTES`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("roles and metadata take {bytes} bytes, and the limit is {}", Profile::MAX_BYTES)]
pub struct ProfileTooLarge {
    bytes: usize,
}

impl Profile {
    /// The most that roles, keys and values may take together, counting one extra byte for each.
    pub const MAX_BYTES: usize = 512;

    /// This profile with one more role.
    pub fn with_role(self, role: impl Into<String>) -> Result<Self, ProfileTooLarge> {
        let mut contents = self.0.map(Arc::unwrap_or_clone).unwrap_or_default();
        contents.roles.insert(role.into());
        Some(contents).try_into()
    }

    /// This profile with `key` set to `value`.
    pub fn with_metadata(self, key: impl Into<String>, value: impl Into<String>) -> Result<Self, ProfileTooLarge> {
        let mut contents = self.0.map(Arc::unwrap_or_clone).unwrap_or_default();
        contents.metadata.insert(key.into(), value.into());
        Some(contents).try_into()
    }

    /// Whether the member has `role`.
    pub fn has_role(&self, role: &str) -> bool {
        self.0.as_ref().is_some_and(|contents| contents.roles.contains(role))
    }

    /// The roles, in order.
    pub fn roles(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|contents| &contents.roles).map(String::as_str)
    }

    /// The value published under `key`.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.as_ref()?.metadata.get(key).map(String::as_str)
    }

    /// Every key and value, in order.
    pub fn metadata(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().flat_map(|contents| &contents.metadata).map(|(key, value)| (key.as_str(), value.as_str()))
    }
}

impl TryFrom<Option<Contents>> for Profile {
    type Error = ProfileTooLarge;

    fn try_from(contents: Option<Contents>) -> Result<Self, ProfileTooLarge> {
        let texts = contents.iter().flat_map(|c| c.roles.iter().chain(c.metadata.keys()).chain(c.metadata.values()));
        let bytes = texts.map(|text| text.len() + 1).sum();
        if bytes > Self::MAX_BYTES { Err(ProfileTooLarge { bytes }) } else { Ok(Self(contents.map(Arc::new))) }
    }
}
