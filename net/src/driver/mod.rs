//! Steps a protocol with real time and real frames. It decides nothing about membership itself.

mod log;
mod process;
mod publisher;

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use quorate_core::{ConfigError, Founding, Incarnation, Inspect, Start, Wire};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use process::Process;
pub(crate) use publisher::Publisher;

use crate::node::{Node, Order};
use crate::seeds::Seeds;
use crate::transport::{Frame, Outbound};
use crate::{Exit, MemberId, clock};

const REJOIN_AFTER: Duration = Duration::from_millis(500);
const LAST_REPLIES: Duration = Duration::from_secs(1);

/// A protocol that can run on a real network.
pub(crate) trait Networked:
    Inspect<Address = SocketAddr, Config: Send + Sync, Message: Wire + Send> + Send + 'static
{
}

impl<P> Networked for P where
    P: Inspect<Address = SocketAddr, Config: Send + Sync, Message: Wire + Send> + Send + 'static
{
}

/// Everything that outlives an incarnation.
pub(crate) struct Driver {
    pub(crate) node: Arc<Node>,
    pub(crate) publisher: Publisher,
    pub(crate) outbound: Outbound,
    pub(crate) frames: mpsc::Receiver<Frame>,
    pub(crate) orders: mpsc::Receiver<Order>,
    pub(crate) seeds: Seeds,
    /// The tasks behind the ports.
    pub(crate) services: JoinSet<()>,
    pub(crate) rejoin: bool,
}

pub(crate) fn new_id(address: SocketAddr) -> std::io::Result<MemberId> {
    Ok(MemberId::new(address, Incarnation(getrandom::u64().map_err(std::io::Error::other)?)))
}

impl Driver {
    /// Runs the node in a task of its own, unless the protocol refuses its settings.
    pub(crate) fn spawn<P: Networked>(
        mut self,
        config: P::Config,
        start: Start<SocketAddr>,
    ) -> Result<(), ConfigError> {
        let first = Process::<P>::new(config.clone(), start.clone(), self.seeds.current())?;
        tokio::spawn(async move {
            let node = self.node.clone();
            let exit = tokio::select! {
                exit = self.live(first, config, start) => exit,
                () = node.abort.notified() => Exit::Aborted,
            };
            self.close(exit).await;
        });
        Ok(())
    }

    async fn live<P: Networked>(
        &mut self,
        mut process: Process<P>,
        config: P::Config,
        mut start: Start<SocketAddr>,
    ) -> Exit {
        loop {
            let exit = process.run(self).await;
            if !self.rejoin || process.was_asked_to_leave() || !matches!(exit, Exit::Removed | Exit::Downed) {
                return exit;
            }
            self.node.metrics.rejoins.fetch_add(1, Relaxed);
            // The seeds may be long gone, and there is a cluster out there, so this node must not found another.
            self.seeds.remember(process.last_peers());
            start.founding = Founding::Never;
            sleep(REJOIN_AFTER).await;

            let Ok(id) = new_id(start.id.address) else { return exit };
            (start.id, start.random_seed, start.generation) = (id, id.incarnation.0, clock::generation());
            let Ok(next) = Process::new(config.clone(), start.clone(), self.seeds.current()) else { return exit };
            process = next;
        }
    }

    async fn close(mut self, exit: Exit) {
        self.publisher.finish(exit.clone());
        drop(self.orders);
        if exit != Exit::Aborted {
            self.outbound.flush().await;
        }
        let _ = timeout(LAST_REPLIES, self.node.replies.write()).await;
        self.services.shutdown().await;
    }
}
