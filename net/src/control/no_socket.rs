//! Where there are no Unix sockets, commands need the key.

use std::future::Ready;
use std::io;
use std::path::Path;
use std::sync::Arc;

use crate::node::Node;

fn unsupported() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "this system has no Unix sockets; use a key")
}

pub(crate) fn listen_locally(_: &Path, _: Arc<Node>) -> io::Result<Ready<()>> {
    Err(unsupported())
}

pub(super) async fn connect(_: &Path) -> io::Result<tokio::net::TcpStream> {
    Err(unsupported())
}
