//! Singletons and shards. The leader says where each should run, and its owner hands it over.

mod hand_over;
mod placement;

pub(super) use self::hand_over::HandOver;
pub(super) use self::placement::place;
