//! Log lines about conditions that last or recur. Each is said when it is news, and again now and then.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use quorate_core::{Incarnation, Instant};
use tracing::{info, warn};

use crate::{MemberId, View, Wait};

/// An ordinary start has its cluster by then. A wait that keeps changing is logged no more often either.
const SETTLE: Duration = Duration::from_secs(3);
const REPEAT_EVERY: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Notices {
    cluster: Option<(Incarnation, u64)>,
    wait: Option<Waiting>,
    /// When each joiner's address was last logged with each reason.
    turned_away: BTreeMap<(SocketAddr, String), Instant>,
}

struct Waiting {
    since: Instant,
    logged: Option<(Wait, Instant)>,
}

impl Notices {
    pub(super) fn view(&mut self, view: &View, now: Instant) {
        let cluster = view.cluster().zip(view.generation());
        if std::mem::replace(&mut self.cluster, cluster) != cluster
            && let Some((name, generation)) = cluster
        {
            info!("in the cluster {name}, at generation {generation}");
        }
        match view.wait() {
            Some(wait) if !self.wait.get_or_insert(Waiting { since: now, logged: None }).is_news(wait, now) => {}
            Some(wait @ (Wait::OldLeases | Wait::Founding(_))) => info!("waiting: {wait}"),
            Some(wait) => warn!("waiting: {wait}"),
            None => {
                if let Some(Waiting { since, logged: Some(_) }) = self.wait.take() {
                    info!("the wait is over, after {:.1?}", now.since(since));
                }
            }
        }
    }

    pub(super) fn turned_away(&mut self, joiner: MemberId, reason: String, now: Instant) {
        self.turned_away.retain(|_, logged| now.since(*logged) < REPEAT_EVERY);
        self.turned_away.entry((joiner.address, reason)).or_insert_with_key(|(_, reason)| {
            warn!("refused to admit {joiner}: {reason}");
            now
        });
    }
}

impl Waiting {
    /// Whether to log `wait` now, which it then takes to be done.
    fn is_news(&mut self, wait: &Wait, now: Instant) -> bool {
        let is_due = match &self.logged {
            Some((logged, at)) => now.since(*at) >= if logged == wait { REPEAT_EVERY } else { SETTLE },
            None => matches!(wait, Wait::Quorum { .. }) || now.since(self.since) >= SETTLE,
        };
        if is_due {
            self.logged = Some((wait.clone(), now));
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_logged_once_it_lasts_when_it_changes_and_now_and_then() {
        let mut waiting = Waiting { since: Instant::ZERO, logged: None };
        let wait = |second| if second < 10 { Wait::SeedNames } else { Wait::Cluster };
        let is_news = |&second: &u64| waiting.is_news(&wait(second), Instant::ZERO + Duration::from_secs(second));
        assert_eq!((0..80).filter(is_news).collect::<Vec<_>>(), [3, 10, 40, 70]);
    }
}
