//! Accepts connections from strangers, and bounds what they can hold.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::{Broken, Rejection};
use crate::metrics::Metrics;

/// Strangers on one port. Those of both ports fit in the usual limit of 1,024 open files, with room for peers.
pub(super) const MAX_STRANGERS: usize = 128;
const STRANGER_TIMEOUT: Duration = Duration::from_secs(5);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// A stranger's place. When all are taken, the oldest is lost, so that idle connections cannot lock members out.
pub(crate) struct Ticket(oneshot::Receiver<()>);

impl Ticket {
    /// Runs what a stranger is allowed to do, for as long as it keeps its place.
    pub(crate) async fn spend<T>(self, visit: impl Future<Output = Result<T, Broken>>) -> Result<T, Broken> {
        tokio::select! {
            biased;
            outcome = timeout(STRANGER_TIMEOUT, visit) => outcome.unwrap_or(Err(Rejection::Idle.into())),
            _ = self.0 => Err(Rejection::Crowded.into()),
        }
    }
}

/// Serves each connection in a task of its own, and counts those that are rejected. Dropping this ends them all.
pub(crate) async fn accept_each<F>(listener: TcpListener, metrics: Arc<Metrics>, serve: impl Fn(TcpStream, Ticket) -> F)
where
    F: Future<Output = Result<(), Broken>> + Send + 'static,
{
    let (mut connections, mut places) = (JoinSet::new(), VecDeque::<oneshot::Sender<()>>::new());
    loop {
        let (stream, from) = accept(&listener).await;
        while connections.try_join_next().is_some() {}
        places.retain(|place| !place.is_closed());
        if places.len() == MAX_STRANGERS {
            places.pop_front();
        }
        let (place, ticket) = oneshot::channel();
        places.push_back(place);

        let _ = stream.set_nodelay(true);
        let (served, metrics) = (serve(stream, Ticket(ticket)), metrics.clone());
        connections.spawn(async move {
            if let Err(Broken::Rejected(rejection)) = served.await {
                metrics.rejections.record(rejection, from);
            }
        });
        // Lets each connection say its piece before a burst of later ones can take its place.
        tokio::task::yield_now().await;
    }
}

async fn accept(listener: &TcpListener) -> (TcpStream, SocketAddr) {
    let mut failures = 0;
    loop {
        match listener.accept().await {
            Ok(accepted) => return accepted,
            Err(error) => {
                failures += 1;
                // One failure is a connection that died in the backlog. A run of them is a lack of file descriptors.
                if failures == 10 {
                    tracing::warn!("cannot accept connections: {error}");
                }
                sleep(ACCEPT_RETRY * u32::from(failures > 1)).await;
            }
        }
    }
}
