//! The words that every design, driver and checker shares.

mod capabilities;
mod data;
mod disk;
mod effect;
mod input;
mod lease;
mod member;
mod profile;
mod ratio;
mod start;
mod time;
mod view;
mod wait;
mod work;

pub use capabilities::{Capabilities, FrameKind, OwnCommand, Transport};
pub use data::Data;
pub use disk::{DiskAnswer, DiskOperation, DiskOutcome, DiskRequest};
pub use effect::{Effect, Effects, Event, Refusal, StopReason};
pub use input::{Command, Input};
pub use lease::{LeaseAnswer, LeaseName, LeaseOperation, LeaseOutcome, LeaseRequest};
pub use member::{Address, Incarnation, MemberId, Status};
pub use profile::{Profile, ProfileTooLarge};
pub use ratio::Ratio;
pub use start::{Founding, Start};
pub use time::{Instant, Now, WallTime};
pub use view::{ItemState, Member, View};
pub use wait::Wait;
pub(crate) use work::Group;
pub use work::{Fence, Item, WorkPlan, WorkPlanError};
