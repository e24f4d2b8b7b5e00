//! A service with one singleton and eight shards, as three members in one process.
//!
//! `cargo run -p quorate-net --example carts`

use std::error::Error;
use std::time::Duration;

use quorate_net::{Cluster, Key, Profile, Status, View, Work, WorkEnd, WorkPlan};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let stop = stop_signal()?;
    let key = Key::generate()?;
    let ant = member("ant", &key, None).await?;
    let bee = member("bee", &key, Some(&ant)).await?;
    let cat = member("cat", &key, Some(&ant)).await?;

    let tour = async {
        route(&cat, 3).await?;
        println!("ant leaves");
        println!("ant: {}", ant.leave().await);
        route(&cat, 2).await
    };
    tokio::select! {
        outcome = tour => outcome?,
        () = stop => println!("asked to stop"),
    }

    println!("the rest leave");
    let (_, bee_exit, cat_exit) = tokio::join!(ant.leave(), bee.leave(), cat.leave());
    println!("bee: {bee_exit}\ncat: {cat_exit}");
    Ok(())
}

/// Waits for Ctrl-C, or for SIGTERM, which is how supervisors stop a service. From this call on, neither kills it.
#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}

/// Starts a member, and runs whatever work it is given.
async fn member(name: &'static str, key: &Key, seed: Option<&Cluster>) -> Result<Cluster, Box<dyn Error>> {
    let cluster = Cluster::builder("127.0.0.1:0")
        .seeds(seed.map(|seed| seed.id().address))
        .key(key.clone())
        .work(WorkPlan::default().with_singleton("billing", None)?.with_shards("carts", 8, None)?)
        .profile(Profile::default().with_metadata("url", format!("http://{name}.example"))?)
        .start()
        .await?;
    let handle = cluster.clone();
    tokio::spawn(async move {
        while let Some(work) = handle.next_work().await {
            tokio::spawn(run(name, work));
        }
    });
    cluster.up().await?;
    println!("{name} is up");
    Ok(cluster)
}

/// Runs one item. Returning drops the guard, which lets the next owner start.
async fn run(name: &str, work: Work) {
    if let Some(fence) = work.fence() {
        println!("  {name} runs {} with the fence {fence}", work.name());
    }
    let saved = work.ended().await == WorkEnd::Release
        && tokio::select! {
            biased;
            () = work.revoked() => false,
            () = save_state() => true,
        };
    println!("  {name} {} {}", if saved { "saved and handed over" } else { "lost" }, work.name());
}

/// A real service would write to its store here, showing the fence.
async fn save_state() {
    tokio::time::sleep(Duration::from_millis(50)).await;
}

/// Waits until `size` members share the work, then looks a few customers up.
async fn route(cluster: &Cluster, size: usize) -> Result<(), Box<dyn Error>> {
    let shared = |view: &View| {
        let owners: Option<Vec<_>> = cluster.plan().items().map(|item| view.owner(item)).collect();
        let busy = |owners: Vec<_>| view.members().iter().all(|m| m.status == Status::Up && owners.contains(&m));
        view.members().len() == size && owners.is_some_and(busy)
    };
    cluster.view_where(shared).await?;
    for customer in ["customer-1", "customer-2", "customer-3", "customer-4"] {
        let owner = cluster.owner_of_key("carts", customer);
        let url = owner.as_ref().and_then(|owner| owner.profile.get("url"));
        println!("the cart of {customer} is at {}", url.unwrap_or("no member just now"));
    }
    Ok(())
}
