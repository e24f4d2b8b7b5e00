//! Where a node without a key keeps its control socket, so that its user's commands find it by its address.

use std::fs::DirBuilder;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;
use std::{env, io, process};

/// The path for a node that is about to listen on `address`.
pub(super) fn prepare(address: SocketAddr) -> io::Result<PathBuf> {
    let made = DirBuilder::new().mode(0o700).recursive(true).create(folder());
    made.map_err(|error| io::Error::other(format!("cannot make {}: {error}", folder().display())))?;
    let name = if address.port() == 0 { format!("pid-{}", process::id()) } else { address.to_string() };
    Ok(private_folder()?.join(name + ".sock"))
}

/// The socket of the node that listens on `address`, or on that port of every address.
pub(super) fn find(address: SocketAddr) -> Option<PathBuf> {
    let folder = private_folder().ok()?;
    let wildcards = [Ipv4Addr::UNSPECIFIED.into(), Ipv6Addr::UNSPECIFIED.into()];
    // Any other address may be another machine's, and a command must never reach the wrong node.
    let hosts = [address.ip()].into_iter().chain(wildcards.into_iter().filter(|_| address.ip().is_loopback()));
    hosts.map(|host| folder.join(format!("{}.sock", SocketAddr::new(host, address.port())))).find(|path| path.exists())
}

fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

fn folder() -> PathBuf {
    match env::var_os("XDG_RUNTIME_DIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => PathBuf::from(folder).join("quorate"),
        None => env::temp_dir().join(format!("quorate-{}", user())),
    }
}

/// Anyone can make a folder of that name in `/tmp` first.
fn private_folder() -> io::Result<PathBuf> {
    let (folder, user) = (folder(), user());
    match folder.symlink_metadata()? {
        found if found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0 => Ok(folder),
        _ => Err(io::Error::other(format!("{} is not a folder of this user alone", folder.display()))),
    }
}
