//! Parts that several designs share.

pub(crate) mod custody;
pub(crate) mod departure;
pub(crate) mod detector;
pub(crate) mod downing;
pub(crate) mod holdings;
pub(crate) mod marks;
pub(crate) mod message_types;
pub(crate) mod placement;
pub(crate) mod stable_hash;
