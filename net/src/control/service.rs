use std::sync::Arc;
use std::time::Duration;

use quorate_core::{Command, Refusal};
use tokio::time::timeout;

use super::{Reply, Request, Roster};
use crate::node::Node;
use crate::transport::{Broken, Channel, Rejection};

const PATIENCE: Duration = Duration::from_secs(10);

/// Answers one request. The operator is `authorized` by a real key, or by being let into the local socket.
pub(crate) async fn serve(mut channel: Channel, node: Arc<Node>, authorized: bool) -> Result<(), Broken> {
    let request = timeout(PATIENCE, channel.receive()).await.map_err(|_| Rejection::Idle)??;
    let _owed = node.replies.read().await;
    let accepted = |outcome: Result<(), Refusal>| match outcome {
        Ok(()) => Reply::Accepted,
        Err(refusal) => Reply::Refused(refusal.to_string()),
    };
    let reply = match request {
        _ if !authorized => Reply::Refused("it has no key, so it takes commands only on its local socket".to_owned()),
        Request::Members => Reply::Members(Box::new(Roster::of(&node).into())),
        Request::Leave => Reply::Stopped(node.leave().await),
        Request::Down(address) => accepted(node.command(Command::Down(address)).await),
        Request::Recover => accepted(node.recover().await),
        Request::RaiseGeneration(generation) => accepted(node.raise_generation(generation).await),
    };
    timeout(PATIENCE, channel.send(&reply)).await.map_err(|_| Rejection::Idle)??;
    if authorized { Ok(()) } else { Err(Rejection::Unauthorized.into()) }
}
