//! Joining: probe the seeds, get a ticket from one, show it, and be welcomed with the document.

mod admission;
mod founding;
mod orphan;
mod restart;
mod seeker;

pub(super) use self::admission::Ticket;
pub(super) use self::seeker::Seeker;
