//! Bugs for the `consensus` design.

mod founding;
mod leases;
mod service;
mod views;

pub(super) const BUGS: &[&[super::Bug]] = &[views::BUGS, leases::BUGS, founding::BUGS, service::BUGS];
