use std::fmt::{self, Display};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::time::timeout;

use super::{Reply, Request, Roster, socket};
use crate::setup::resolve_one;
use crate::transport::{Channel, DialError, Purpose, dial};
use crate::{Exit, Key};

const PATIENCE: Duration = Duration::from_secs(10);

/// An operator's way to a node in another process. Each call makes a connection of its own.
#[derive(Clone, Debug)]
pub struct Remote(Route);

#[derive(Clone, Debug)]
enum Route {
    Network(String, Key),
    Local(PathBuf),
}

/// Why a [`Remote`] call failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence covers its fields")]
pub enum RemoteError {
    /// The request was not delivered.
    #[error("cannot reach the node at {node}: {reason}")]
    #[non_exhaustive]
    Unreachable { node: String, reason: String },
    /// The node did not carry the request out.
    #[error("the node at {node} refused: {reason}")]
    #[non_exhaustive]
    Refused { node: String, reason: String },
    /// No reply came, so the request may or may not have been carried out.
    #[error("the node at {node} did not reply")]
    #[non_exhaustive]
    NoReply { node: String },
}

impl Remote {
    /// The node that listens at `HOST:PORT`, with the cluster's key.
    pub fn new(address: impl ToString, key: Key) -> Self {
        Self(Route::Network(address.to_string(), key))
    }

    /// The node on this machine that has this [control socket](crate::Builder::control_socket).
    pub fn local(socket: impl Into<PathBuf>) -> Self {
        Self(Route::Local(socket.into()))
    }

    /// The node's view.
    pub async fn members(&self) -> Result<Roster, RemoteError> {
        match self.ask(Request::Members).await? {
            Reply::Members(roster) => Ok((*roster).into()),
            _ => Err(self.no_reply()),
        }
    }

    /// Makes the node [leave](crate::Cluster::leave), and waits to hear how that ended.
    pub async fn leave(&self) -> Result<Exit, RemoteError> {
        match self.ask(Request::Leave).await? {
            Reply::Stopped(exit) => Ok(exit),
            _ => Err(self.no_reply()),
        }
    }

    /// Makes the node declare the member at `address` [down](crate::Cluster::down).
    pub async fn down(&self, address: SocketAddr) -> Result<(), RemoteError> {
        self.ask(Request::Down(address)).await.map(drop)
    }

    /// Makes the node [recover](crate::Cluster::recover) from a lost quorum.
    pub async fn recover(&self) -> Result<(), RemoteError> {
        self.ask(Request::Recover).await.map(drop)
    }

    /// Makes the node [raise the generation](crate::Cluster::raise_generation), and waits until that is decided.
    pub async fn raise_generation(&self, generation: u64) -> Result<(), RemoteError> {
        self.ask(Request::RaiseGeneration(generation)).await.map(drop)
    }

    async fn ask(&self, request: Request) -> Result<Reply, RemoteError> {
        let node = self.0.to_string();
        let mut channel = match timeout(PATIENCE, self.connect()).await.unwrap_or(Err(DialError::Silent)) {
            Ok(channel) => channel,
            Err(error) => return Err(RemoteError::Unreachable { node, reason: error.to_string() }),
        };
        // Only the node knows how long these may take.
        let patience = if matches!(request, Request::Members | Request::Down(_)) { PATIENCE } else { Duration::MAX };
        channel.send(&request).await.map_err(|_| self.no_reply())?;
        match timeout(patience, channel.receive()).await {
            Ok(Ok(Reply::Refused(reason))) => Err(RemoteError::Refused { node, reason }),
            Ok(Ok(reply)) => Ok(reply),
            _ => Err(self.no_reply()),
        }
    }

    async fn connect(&self) -> Result<Channel, DialError> {
        let (channel, _) = match &self.0 {
            Route::Network(address, key) => {
                dial(TcpStream::connect(resolve_one(address).await?).await?, key, Purpose::Control).await?
            }
            Route::Local(path) => dial(socket::connect(path).await?, &Key::OPEN, Purpose::Control).await?,
        };
        Ok(channel)
    }

    fn no_reply(&self) -> RemoteError {
        RemoteError::NoReply { node: self.0.to_string() }
    }
}

impl Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Network(address, _) => f.write_str(address),
            Self::Local(path) => path.display().fmt(f),
        }
    }
}
