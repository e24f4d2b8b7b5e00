//! The Unix socket on which a node takes commands from its own user, with no key.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::Key;
use crate::node::Node;
use crate::transport::{Broken, respond};

const MAX_SESSIONS: usize = 32;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);

struct RemoveOnDrop(PathBuf);

impl Drop for RemoveOnDrop {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// Binds the socket now, and returns what serves it. Dropping that removes the socket.
pub(crate) fn listen_locally(path: &Path, node: Arc<Node>) -> io::Result<impl Future<Output = ()> + use<>> {
    clear_stale(path)?;
    let listener = UnixListener::bind(path)?;
    let file = RemoveOnDrop(path.to_owned());
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(async move {
        let (_file, mut sessions) = (file, JoinSet::new());
        loop {
            let accepted = listener.accept().await;
            while sessions.try_join_next().is_some() {}
            match accepted {
                Ok((stream, _)) if sessions.len() < MAX_SESSIONS => _ = sessions.spawn(session(stream, node.clone())),
                Ok(_) => {}
                Err(_) => sleep(Duration::from_millis(100)).await,
            }
        }
    })
}

/// Removes the socket of a node that was killed, and nothing else.
fn clear_stale(path: &Path) -> io::Result<()> {
    let Ok(found) = fs::symlink_metadata(path) else { return Ok(()) };
    if !found.file_type().is_socket() {
        return Err(io::Error::new(ErrorKind::AlreadyExists, "something other than a socket is there"));
    }
    match std::os::unix::net::UnixStream::connect(path) {
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path),
        Err(error) => Err(error),
        Ok(_) => Err(io::Error::new(ErrorKind::AddrInUse, "another process is using it")),
    }
}

async fn session(stream: UnixStream, node: Arc<Node>) -> Result<(), Broken> {
    // The file's mode is set only after it exists, and some systems ignore it.
    if ![0, rustix::process::geteuid().as_raw()].contains(&stream.peer_cred()?.uid()) {
        return Err(Broken::Closed);
    }
    let greeted = timeout(HANDSHAKE_TIMEOUT, respond(stream, &[Key::OPEN], node.state().id.address)).await;
    let (channel, _) = greeted.map_err(|_| Broken::Closed)?.inspect_err(|broken| {
        if let Broken::Rejected(rejection) = *broken {
            node.metrics.rejections.record(rejection, "the control socket");
        }
    })?;
    super::serve(channel, node, true).await
}

pub(super) async fn connect(path: &Path) -> io::Result<UnixStream> {
    UnixStream::connect(path).await
}
