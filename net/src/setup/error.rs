use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use quorate_core::ConfigError;

/// Why a node did not start. It has sent nothing, and its ports are free again.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence covers its fields")]
pub enum StartError {
    /// A setting is out of range, or needs something that a real node does not have.
    #[error(transparent)]
    Setting(#[from] ConfigError),
    /// An address is malformed, does not resolve, or cannot serve its `purpose`.
    #[error("cannot use {address:?} as {purpose}: {reason}")]
    #[non_exhaustive]
    Address { address: String, purpose: &'static str, reason: String },
    /// A port could not be bound.
    #[error("cannot listen on {address}: {}", explain(cause))]
    #[non_exhaustive]
    Bind { address: SocketAddr, cause: io::Error },
    /// The node has no key, and this address is not a loopback one.
    #[error(
        "without a key, a node listens only on loopback, and {0} is not; give it a key, or allow it to be insecure"
    )]
    NeedsKey(SocketAddr),
    /// The node may only join, and has nobody to ask.
    #[error("a node that may only join needs a seed other than itself")]
    NoSeeds,
    /// The seeds are all addresses, and fewer than [`min_seeds`](crate::Builder::min_seeds).
    #[error("the node would wait for ever for {min} seeds, as its list has {given} and no name that could add more")]
    #[non_exhaustive]
    TooFewSeeds { min: usize, given: usize },
    /// The control socket could not be made.
    #[error("cannot open the control socket {}: {cause}", path.display())]
    #[non_exhaustive]
    ControlSocket { path: PathBuf, cause: io::Error },
    /// The operating system gave no random numbers.
    #[error("cannot draw an incarnation: {0}")]
    Random(io::Error),
}

fn explain(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::AddrInUse => "the port is already in use".to_owned(),
        io::ErrorKind::AddrNotAvailable => "this machine does not have that address".to_owned(),
        _ => error.to_string(),
    }
}
