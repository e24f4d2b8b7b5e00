//! `quorate node`: a member whose work is only to hold its items.

mod flags;
mod log;
mod signals;
mod trace;

use std::time::Duration;

use quorate_net::{Cluster, Exit, StartError, Work, WorkEnd};
use tokio::sync::oneshot;

pub(crate) use flags::Args;
use signals::Signals;

use crate::exit::{Error, Result, Status};
use crate::output;

/// How long the last lines wait for a reader that has stopped reading.
const LAST_LINES: Duration = Duration::from_secs(5);
/// What shells report for a program that Ctrl-C killed.
const INTERRUPTED: i32 = 130;

pub(super) fn run(args: &Args) -> Result<Status> {
    let log = log::install(args.log);
    let exit = super::block_on(serve(args));
    log.flush();
    match exit? {
        Exit::Left => Ok(Status::Sound),
        Exit::Aborted => std::process::exit(INTERRUPTED),
        exit @ Exit::Refused(_) => Err(Error::usage(exit)),
        _ => Ok(Status::Broken),
    }
}

async fn serve(args: &Args) -> Result<Exit> {
    let mut signals = Signals::listen().map_err(Error::tool)?;
    let builder = args.builder()?;
    let events = builder.events();
    let cluster = builder.start().await.map_err(|error| match error {
        StartError::NeedsKey(address) => {
            Error::usage(format!("{address} is not a loopback address: pass --key-file, or else --insecure"))
        }
        StartError::Setting(error) => Error::usage(format!("--set: {error}")),
        StartError::Random(_) => Error::tool(error),
        _ => Error::usage(error),
    })?;

    let (printing, printed) = oneshot::channel::<()>();
    if args.json {
        let (lines, cluster) = (trace::Lines::new(args)?, cluster.clone());
        // A thread of its own, since a full pipe blocks whoever writes to it.
        let runtime = tokio::runtime::Handle::current();
        std::thread::spawn(move || {
            runtime.block_on(lines.print(events));
            if output::is_closed() {
                runtime.block_on(cluster.leave());
            }
            drop(printing);
        });
    } else {
        drop((events, printing));
    }

    tokio::spawn(hold_work(cluster.clone(), args.handoff, args.fail_after));
    let obey = async {
        signals.next().await;
        tokio::select! {
            exit = cluster.leave() => exit,
            () = signals.next() => cluster.abort().await,
        }
    };
    let exit = tokio::select! {
        exit = cluster.stopped() => exit,
        exit = obey => exit,
    };
    let _ = tokio::time::timeout(LAST_LINES, printed).await;
    match exit {
        Exit::Aborted if !signals.insisted() => Err(Error::tool("the node failed: please report the message above")),
        exit => Ok(exit),
    }
}

async fn hold_work(cluster: Cluster, handoff: Duration, fail_after: Option<Duration>) {
    let hold = move |work: Work| async move {
        let end = tokio::time::timeout(fail_after.unwrap_or(Duration::MAX), work.ended()).await;
        if end == Ok(WorkEnd::Release) && !handoff.is_zero() {
            let _ = tokio::time::timeout(handoff, work.revoked()).await;
        }
    };
    while let Some(work) = cluster.next_work().await {
        tokio::spawn(hold(work));
    }
}
