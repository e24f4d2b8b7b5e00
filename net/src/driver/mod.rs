//! Steps a protocol with real time and real frames. It decides nothing about membership itself.

mod log;
mod notices;
mod process;
mod publisher;

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use quorate_core::{ConfigError, Incarnation, Inspect, Launcher, Profile, Timing, Wire};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use process::Process;
pub(crate) use publisher::Publisher;

use crate::node::{Node, Order};
use crate::seeds::Seeds;
use crate::transport::{Frame, Outbound};
use crate::{Exit, clock};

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
    pub(crate) launcher: Launcher<SocketAddr>,
    pub(crate) profile: Profile,
    pub(crate) timing: Timing,
    /// What the operator gave in place of the wall clock.
    pub(crate) generation: Option<u64>,
}

pub(crate) fn new_incarnation() -> std::io::Result<Incarnation> {
    getrandom::u64().map(Incarnation).map_err(std::io::Error::other)
}

impl Driver {
    /// Runs the node in a task of its own, unless the protocol refuses its settings.
    pub(crate) fn spawn<P: Networked>(
        mut self,
        config: P::Config,
        incarnation: Incarnation,
    ) -> Result<(), ConfigError> {
        let first = self.launch::<P>(config.clone(), incarnation)?;
        tokio::spawn(async move {
            let node = self.node.clone();
            let exit = tokio::select! {
                exit = self.live(first, config) => exit,
                () = node.abort.notified() => Exit::Aborted,
            };
            self.close(exit).await;
        });
        Ok(())
    }

    fn launch<P: Networked>(&self, config: P::Config, incarnation: Incarnation) -> Result<Process<P>, ConfigError> {
        let mut start = self.launcher.start(incarnation, self.generation.unwrap_or_else(clock::generation));
        (start.profile, start.work) = (self.profile.clone(), self.node.registry.plan().clone());
        Process::new(config, start)
    }

    async fn live<P: Networked>(&mut self, mut process: Process<P>, config: P::Config) -> Exit {
        loop {
            let reason = process.run(self).await;
            let Some(wait) = self.launcher.stopped(&reason) else { return Exit::of(reason) };
            self.node.metrics.rejoins.fetch_add(1, Relaxed);
            sleep(wait).await;
            let launch = |incarnation| self.launch(config.clone(), incarnation).ok();
            let Some(next) = new_incarnation().ok().and_then(launch) else { return Exit::of(reason) };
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
