//! The leave handshake: announce until acknowledged, hand over, be removed, and stay until everybody knows.

mod announce;
mod parting;

pub(super) use self::announce::Leave;
pub(super) use self::parting::Parting;
