//! The library as a service uses it, with all members in this process and on loopback.

use std::time::Duration;

use quorate_net::*;
use tokio::time::timeout;

/// Every wait is for a condition. The limit only turns a hang into a failure.
async fn soon<T>(future: impl Future<Output = T>) -> T {
    timeout(Duration::from_secs(120), future).await.expect("it happens in time")
}

fn member(seed: Option<&Cluster>) -> Builder {
    let work = WorkPlan::default().with_singleton("billing", None).unwrap();
    Cluster::builder("127.0.0.1:0").seeds(seed.map(|seed| seed.id().address)).work(work)
}

/// Short timeouts, for tests that wait for them.
fn brisk() -> Design {
    let mut design = Design::default();
    let brisk = [("heartbeat", "100ms"), ("unreachable-after", "1s"), ("down-after", "2s"), ("lease", "2s")];
    brisk.into_iter().for_each(|(name, value)| design.set(name, value).unwrap());
    design
}

async fn up(builder: Builder) -> Cluster {
    let cluster = builder.start().await.unwrap();
    soon(cluster.up()).await.unwrap();
    cluster
}

async fn a_leaver_hands_over_only_when_its_guard_is_dropped(design: Design) -> [Option<Fence>; 2] {
    let first = up(member(None).design(design.clone())).await;
    let profile = Profile::default().with_metadata("url", "http://second").unwrap();
    let second = up(member(Some(&first)).design(design).profile(profile)).await;
    let (old, mut events) = (soon(first.next_work()).await.unwrap(), second.events());
    let old_fence = old.fence();

    let hand_over = async {
        assert_eq!(old.ended().await, WorkEnd::Release);
        assert!(timeout(Duration::from_secs(1), second.next_work()).await.is_err());
        drop(old);
        second.next_work().await.unwrap()
    };
    let (exit, new) = soon(async { tokio::join!(first.leave(), hand_over) }).await;
    assert_eq!((exit, first.status()), (Exit::Left, Status::Removed));
    assert!(new.is_held() && first.next_work().await.is_none());
    assert_eq!(second.owner(new.item()).unwrap().profile.get("url"), Some("http://second"));
    std::net::TcpListener::bind(first.id().address).expect("the port is free again");

    loop {
        match soon(events.next()).await.unwrap().unwrap().change {
            Change::Member { status: Status::Removed, member, .. } if member == first.id() => break,
            change => assert!(!matches!(change, Change::Reachability { .. }), "{change:?}"),
        }
    }
    [old_fence, new.fence()]
}

#[tokio::test]
async fn consensus_hands_over_with_a_greater_fence() {
    let [old, new] = a_leaver_hands_over_only_when_its_guard_is_dropped(Design::default()).await;
    assert!(old.unwrap() < new.unwrap());
}

#[tokio::test]
async fn vector_clock_hands_over() {
    let mut design = Design::VectorClock(Default::default());
    design.set("gossip", "100ms").unwrap();
    a_leaver_hands_over_only_when_its_guard_is_dropped(design).await;
}

#[tokio::test]
async fn a_leaver_that_lingers_after_its_removal_is_not_joining() {
    let cluster = up(member(None).work(WorkPlan::default()).design(Design::VectorClock(Default::default()))).await;
    let lingering = async {
        cluster.view_where(|view| view.member(cluster.id()).is_none()).await.unwrap();
        cluster.status()
    };
    assert_eq!(soon(async { tokio::join!(lingering, cluster.leave()) }).await, (Status::Removed, Exit::Left));
}

#[tokio::test]
async fn a_guard_runs_out_while_the_runtime_is_blocked() {
    let cluster = up(member(None).design(brisk())).await;
    let work = soon(cluster.next_work()).await.unwrap();
    std::thread::sleep(Duration::from_secs(2));
    assert!(!work.is_held());
    drop(work);
    let again = soon(cluster.next_work()).await.unwrap();
    assert!(again.is_held() && cluster.metrics().contains("\nquorate_work_failures_total 0\n"));
}

#[tokio::test]
async fn a_declined_item_moves_with_a_greater_fence() {
    let first = up(member(None)).await;
    let second = up(member(Some(&first))).await;
    let old = soon(first.next_work()).await.unwrap();
    let old_fence = old.fence();
    old.decline();
    assert!(soon(second.next_work()).await.unwrap().fence() > old_fence);
    assert!(second.view().is_on_probation(first.id()));
}

#[tokio::test]
async fn a_dropped_guard_is_counted_and_offered_again_by_either_design() {
    for design in [Design::default(), Design::VectorClock(Default::default())] {
        let cluster = up(member(None).design(design)).await;
        drop(soon(cluster.next_work()).await);
        let again = soon(cluster.next_work()).await.unwrap();
        assert!(again.is_held() && cluster.metrics().contains("\nquorate_work_failures_total 1\n"));
    }
}

#[tokio::test]
async fn an_item_behind_a_revoked_guard_that_stays_moves() {
    let first = up(member(None).design(brisk())).await;
    let hung = soon(first.next_work()).await.unwrap();
    std::thread::sleep(Duration::from_secs(2));
    assert!(!hung.is_held());
    let second = up(member(Some(&first)).design(brisk())).await;
    assert!(soon(second.next_work()).await.unwrap().fence() > hung.fence());
}

#[tokio::test]
async fn a_raised_generation_reaches_the_fences() {
    let first = up(member(None).generation(5)).await;
    let second = up(member(Some(&first))).await;
    let old = soon(first.next_work()).await.unwrap();
    assert_eq!(first.raise_generation(5).await, Err(Refusal::GenerationNotHigher(5)));
    assert_eq!(first.raise_generation(1 << 63).await, Err(Refusal::GenerationTooHigh));
    assert_eq!(soon(first.raise_generation(9)).await, Ok(()));
    assert_eq!((first.view().generation(), soon(old.ended()).await), (Some(9), WorkEnd::Release));
    drop(old);
    let new = soon(async {
        tokio::select! { work = first.next_work() => work, work = second.next_work() => work }
    });
    assert_eq!(new.await.unwrap().fence().unwrap().generation, 9);
}

#[cfg(feature = "http")]
#[tokio::test]
async fn a_free_http_port_can_be_found() {
    let cluster = up(member(None).http("127.0.0.1:0")).await;
    std::net::TcpStream::connect(cluster.http_address().unwrap()).unwrap();
    assert_eq!(up(member(None)).await.http_address(), None);
}

#[tokio::test]
async fn dropping_the_last_handle_revokes_the_work_and_ends_the_events() {
    let cluster = up(member(None)).await;
    let (work, mut events) = (soon(cluster.next_work()).await.unwrap(), cluster.events());
    drop(cluster);
    soon(work.revoked()).await;
    let mut last = None;
    while let Some(event) = soon(events.next()).await {
        last = Some(event.unwrap().change);
    }
    assert_eq!(last, Some(Change::Stopped(Exit::Aborted)));
}

#[tokio::test]
async fn a_downed_member_stops_unless_it_may_rejoin() {
    let first = up(member(None)).await;
    let (stays, stops) = (up(member(Some(&first)).rejoin(true)).await, up(member(Some(&first))).await);
    let old = stays.id();
    first.down(old.address).await.unwrap();
    let back = |member: &Member| member.id.address == old.address && member.id != old && member.status == Status::Up;
    soon(first.view_where(|view| view.members().iter().any(back))).await.unwrap();
    assert_ne!(stays.id(), old);

    first.down(stops.id().address).await.unwrap();
    assert!(matches!(soon(stops.stopped()).await, Exit::Removed | Exit::Downed));
    assert_eq!(stops.down(old.address).await, Err(Refusal::NotAMember));
}

#[tokio::test]
async fn a_recovery_is_reported_once_the_generation_has_grown() {
    let first = up(member(None)).await;
    let second = up(member(Some(&first))).await;
    assert_eq!(first.recover().await, Err(Refusal::QuorumAnswers));
    let before = second.view().generation().unwrap();
    first.abort().await;
    soon(second.view_where(|view| view.leader().is_none())).await.unwrap();
    assert_eq!(soon(second.recover()).await, Ok(()));
    assert!(second.view().generation().unwrap() > before);
}

#[tokio::test]
async fn a_member_that_could_never_come_up_does_not_start() {
    for (builder, cause) in [
        (member(None).min_seeds(1), "its list has 0"),
        (member(None).seeds(["127.0.0.1:1", "127.0.0.1:1"]).min_seeds(2), "its list has 1"),
        (member(None).advertise("[::1%1]:0"), "zone"),
    ] {
        let error = builder.start().await.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// Compiling is the test: a private field could take these away from every user unnoticed.
#[expect(dead_code)]
fn handles_and_futures_can_cross_threads(cluster: Cluster, work: Work, mut events: Events, remote: Remote) {
    fn shared(_: &(impl Send + Sync + 'static)) {}
    fn sent(_: impl Send) {}
    sent((member(None).start(), cluster.up(), cluster.next_work(), cluster.leave(), cluster.recover()));
    sent((work.ended(), events.next(), remote.members(), remote.leave()));
    shared(&(member(None), cluster, work, events, remote));
}

#[tokio::test]
async fn a_joiner_with_other_work_is_told_why_it_is_refused() {
    let first = up(member(None)).await;
    let sharded = WorkPlan::default().with_shards("billing", 4, None).unwrap();
    let odd = member(Some(&first)).work(sharded).start().await.unwrap();
    let exit = soon(odd.up()).await.unwrap_err();
    assert!(matches!(&exit, Exit::Refused(reason) if reason.contains("4 shards")), "{exit}");
}

#[tokio::test]
async fn members_with_old_and_new_keys_meet_while_both_are_accepted() {
    let (old, new) = (Key::generate().unwrap(), Key::generate().unwrap());
    let first = up(member(None).key(old.clone()).also_accept(new.clone())).await;
    let second = up(member(Some(&first)).key(new).also_accept(old.clone())).await;
    assert_eq!(Remote::new(second.id().address, old).members().await.unwrap().members.len(), 2);
}

#[tokio::test]
async fn members_meet_over_ipv6() {
    if std::net::TcpListener::bind("[::1]:0").is_err() {
        return eprintln!("skipped: this machine has no IPv6 loopback");
    }
    let first = up(Cluster::builder("[::1]:0")).await;
    let second = up(Cluster::builder("[::1]:0").seeds([first.id().address])).await;
    assert!(second.view().members().iter().all(|member| member.id.address.is_ipv6()));
    assert_eq!(second.view().members().len(), 2);
}

#[tokio::test]
async fn a_seed_that_does_not_resolve_keeps_the_others_from_founding() {
    // An empty label is refused by the resolver's own library, so no query is sent.
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let seeds = [address.to_string(), "no..name:7946".to_owned()];
    let waiting = Cluster::builder(address).seeds(seeds).start().await.unwrap();
    assert!(timeout(Duration::from_secs(3), waiting.up()).await.is_err());
    assert_eq!(soon(waiting.leave()).await, Exit::Left);

    up(Cluster::builder(address).seeds([format!("localhost:{}", address.port())])).await;
}

#[tokio::test]
async fn designs_that_need_a_lease_store_are_refused() {
    for (name, value) in [("ownership", "lease"), ("downing", "lease-majority")] {
        let mut design = Design::VectorClock(Default::default());
        design.set(name, value).unwrap();
        let error = member(None).design(design).start().await.unwrap_err();
        assert!(error.to_string().contains("lease store"), "{error}");
    }
}

#[tokio::test]
async fn the_release_of_many_shards_does_not_overrun_a_reader() {
    const SHARDS: u32 = 10_000;
    let builder = Cluster::builder("127.0.0.1:0").work(WorkPlan::numbered(0, SHARDS, None).unwrap());
    let (mut events, cluster) = (builder.events(), up(builder).await);
    let work = soon(cluster.next_work()).await.unwrap();
    let release = async move { work.ended().await };
    assert_eq!(soon(async { tokio::join!(cluster.leave(), release) }).await, (Exit::Left, WorkEnd::Release));
    let mut released = 0;
    while let Some(event) = soon(events.next()).await {
        released += u32::from(matches!(event.unwrap().change, Change::Work { action: WorkAction::Released, .. }));
    }
    assert_eq!(released, SHARDS);
}

#[tokio::test]
#[ignore = "needs about 10,000 open files"]
async fn the_thousandth_member_gets_the_whole_view() {
    let mut design = Design::default();
    let patient = [("heartbeat", "5s"), ("unreachable-after", "2m"), ("down-after", "3m"), ("lease", "4m")];
    for (name, value) in patient.into_iter().chain([("leave-deadline", "5m")]) {
        design.set(name, value).unwrap();
    }
    let profile = Profile::default().with_metadata("padding", "x".repeat(500)).unwrap();
    let large = |seed: Option<&Cluster>| member(seed).design(design.clone()).profile(profile.clone());
    let mut members = vec![up(large(None)).await];
    while members.len() < 1000 {
        let joined = members.len();
        for _ in 0..50.min(1000 - joined) {
            members.push(large(members.first()).start().await.unwrap());
        }
        for member in &members[joined..] {
            soon(member.up()).await.unwrap();
        }
    }
    let view = soon(members[999].view_where(|view| view.members().len() == 1000)).await.unwrap();
    assert!(view.members().iter().all(|member| member.profile == profile));
}
