//! `members`, `leave`, `down`, `recover` and `raise-generation`.

use std::path::PathBuf;

use quorate_net::{Exit, Key, Remote, RemoteError};
use quorate_sim::scenario::parse_whole;
use serde_json::json;

use super::{DEFAULT_ADDRESS, resolve, roster};
use crate::exit::{Error, Result, Status};
use crate::output::{diagnostic, plain, print_json, say};

/// The node to talk to.
#[derive(clap::Args)]
pub(crate) struct Target {
    /// Where the node listens
    #[arg(long, value_name = "HOST:PORT", default_value = DEFAULT_ADDRESS)]
    node: String,
    /// The cluster's key; not needed for a node of yours on this machine that has none
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// The node's control socket, in place of an address and a key
    #[arg(long, value_name = "PATH", conflicts_with_all = ["node", "key_file"])]
    socket: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(crate) struct DownArgs {
    /// The dead member, as `members` lists it
    #[arg(value_name = "MEMBER")]
    member: String,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
pub(crate) struct RaiseArgs {
    /// The new generation, which is the part of a fence before the dot
    #[arg(value_name = "GENERATION", value_parser = parse_whole)]
    generation: u64,
    #[command(flatten)]
    target: Target,
}

pub(super) async fn members(target: Target) -> Result<Status> {
    conclude(target.remote()?.members().await.map(|list| {
        if target.json {
            print_json(&roster::json(&list))
        } else {
            roster::print(&list)
        }
        Status::Sound
    }))
}

pub(super) async fn leave(target: Target) -> Result<Status> {
    conclude(target.remote()?.leave().await.map(|exit| {
        target.report(exit.name(), &exit.to_string());
        Status::broken_if(exit != Exit::Left)
    }))
}

pub(super) async fn down(DownArgs { member, target }: DownArgs) -> Result<Status> {
    let address = resolve(&member).map_err(|error| Error::usage(format!("{member:?} is not a HOST:PORT: {error}")))?;
    let outcome = target.remote()?.down(address).await;
    let sentence = format!("{address} is being declared down; `members` shows when it is gone");
    conclude(outcome.map(|()| target.report("under-way", &sentence)))
}

pub(super) async fn recover(target: Target) -> Result<Status> {
    let sentence = "the survivors go on as the cluster; work starts again once the old leases have run out";
    conclude(target.remote()?.recover().await.map(|()| target.report("recovered", sentence)))
}

pub(super) async fn raise_generation(RaiseArgs { generation, target }: RaiseArgs) -> Result<Status> {
    let sentence =
        format!("the generation is raised to {generation}; each item gets its new fence once it is released");
    conclude(target.remote()?.raise_generation(generation).await.map(|()| target.report("raised", &sentence)))
}

fn conclude(outcome: std::result::Result<Status, RemoteError>) -> Result<Status> {
    match outcome {
        Err(refusal @ RemoteError::Refused { .. }) => {
            diagnostic::error(&refusal.to_string());
            Ok(Status::Broken)
        }
        other => other.map_err(Error::tool),
    }
}

impl Target {
    fn remote(&self) -> Result<Remote> {
        if let Some(path) = &self.key_file {
            return Ok(Remote::new(&self.node, Key::from_file(path).map_err(Error::usage)?));
        }
        if let Some(path) = &self.socket {
            return Ok(Remote::local(path));
        }
        let address = resolve(&self.node).map_err(|error| Error::usage(format!("--node {}: {error}", self.node)))?;
        #[cfg(unix)]
        if let Some(path) = super::socket::find(address) {
            return Ok(Remote::local(path));
        }
        Err(Error::usage(format!("no keyless node of yours runs at {address}: pass --key-file, --socket or --node")))
    }

    fn report(&self, outcome: &str, sentence: &str) -> Status {
        if self.json {
            print_json(&json!({ "version": 1, "outcome": outcome }))
        } else {
            say!("{}", plain(sentence))
        }
        Status::Sound
    }
}
