//! Checks a [`Builder`], binds its ports and wires the parts of a node together.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use quorate_core::Launcher;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::{Builder, StartError, address, resolve_one};
use crate::driver::{self, Driver, Networked, Publisher};
use crate::node::Node;
use crate::seeds::Seeds;
use crate::transport::{Inbound, Outbound};
use crate::work::WorkRegistry;
use crate::{Cluster, Key, MemberId, control};

/// Below this, a busy machine would look like a stalled connection.
const LEAST_PATIENCE: Duration = Duration::from_secs(1);

impl Builder {
    pub(super) async fn launch<P: Networked>(self, config: P::Config) -> Result<Cluster, StartError> {
        self.check_seeds()?;
        let (listener, bound) = self.bind(&self.listen, "the address to listen on").await?;
        let address = self.advertised(bound).await?;
        #[cfg(feature = "http")]
        let http = match &self.http {
            Some(http) => Some(self.bind(http, "the HTTP address").await?),
            None => None,
        };
        if self.launch.join_only && self.seeds.iter().all(|seed| seed.parse() == Ok(address)) {
            return Err(StartError::NoSeeds);
        }
        let seeds = Seeds::resolve(self.seeds.clone(), address).await;
        let mut options = self.launch;
        options.fresh_address =
            address::check(&self.listen).is_ok_and(|port| port == 0) && address.port() == bound.port();
        let launcher = Launcher::new(address, options, &seeds.current());
        let incarnation = driver::new_incarnation().map_err(StartError::Random)?;

        let (node, orders) = Node::new(MemberId::new(address, incarnation), WorkRegistry::new(self.work));
        let mut services = JoinSet::new();
        if let Some(path) = self.control_socket {
            let socket = control::listen_locally(&path, node.clone());
            services.spawn(socket.map_err(|cause| StartError::ControlSocket { path: path.clone(), cause })?);
            tracing::info!("taking commands on {}", path.display());
        }
        #[cfg(feature = "http")]
        let http = http.map(|(listener, bound)| {
            tracing::info!("serving http://{bound}/metrics");
            services.spawn(crate::http::listen(listener, node.clone()));
            bound
        });
        #[cfg(not(feature = "http"))]
        let http = None;
        let (has_key, key) = (self.key.is_some(), self.key.unwrap_or(Key::OPEN));
        let keys = std::iter::once(key.clone()).chain(self.accepted_keys).collect();
        let (inbound, frames) = Inbound::new(keys, address, node.metrics.clone());
        let served = node.clone();
        services.spawn(inbound.listen(listener, move |channel| control::serve(channel, served.clone(), has_key)));

        let timing = P::capabilities(&config).timing;
        let patience = LEAST_PATIENCE.max(2 * timing.heartbeat);
        let outbound = Outbound::new(key, address, patience, node.metrics.clone());
        let cluster = Cluster::new(node.clone(), self.feed.downgrade(), http);
        let publisher = Publisher::new(node.clone(), self.feed);
        let (profile, generation) = (self.profile, self.generation);
        let driver = Driver {
            node,
            outbound,
            frames,
            orders,
            seeds,
            services,
            launcher,
            profile,
            publisher,
            timing,
            generation,
        };
        driver.spawn::<P>(config, incarnation)?;
        Ok(cluster)
    }

    fn check_seeds(&self) -> Result<(), StartError> {
        for seed in &self.seeds {
            let port = address::check(seed).map_err(|error| unusable(seed, "a seed", error))?;
            if port == 0 || seed.parse().is_ok_and(|seed: SocketAddr| seed.ip().is_unspecified()) {
                return Err(unusable(seed, "a seed", "no node can be reached there"));
            }
        }
        // Only a name can come to stand for more addresses.
        let addresses: Result<BTreeSet<SocketAddr>, _> = self.seeds.iter().map(|seed| seed.parse()).collect();
        match addresses.map(|addresses| addresses.len()) {
            Ok(given) if given < self.launch.min_seeds && !self.launch.join_only => {
                Err(StartError::TooFewSeeds { min: self.launch.min_seeds, given })
            }
            _ => Ok(()),
        }
    }

    async fn bind(&self, text: &str, purpose: &'static str) -> Result<(TcpListener, SocketAddr), StartError> {
        let address = resolve_one(text).await.map_err(|error| unusable(text, purpose, error))?;
        if self.key.is_none() && !self.insecure && !address.ip().to_canonical().is_loopback() {
            return Err(StartError::NeedsKey(address));
        }
        let failed = |cause| StartError::Bind { address, cause };
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        let bound = listener.local_addr().map_err(failed)?;
        Ok((listener, bound))
    }

    async fn advertised(&self, bound: SocketAddr) -> Result<SocketAddr, StartError> {
        const PURPOSE: &str = "the advertised address";
        let mut address = match &self.advertise {
            Some(text) => resolve_one(text).await.map_err(|error| unusable(text, PURPOSE, error))?,
            None => bound,
        };
        if address.ip().is_unspecified() {
            return Err(unusable(&address.to_string(), PURPOSE, "peers cannot dial it; advertise one that they can"));
        }
        // The wire has no room for a zone, so the node would never find its own address in a view.
        if matches!(address, SocketAddr::V6(address) if address.scope_id() != 0) {
            return Err(unusable(&address.to_string(), PURPOSE, "a zone means nothing to peers; advertise no zone"));
        }
        if address.port() == 0 {
            address.set_port(bound.port());
        }
        Ok(address)
    }
}

fn unusable(address: &str, purpose: &'static str, reason: impl ToString) -> StartError {
    StartError::Address { address: address.to_owned(), purpose, reason: reason.to_string() }
}
