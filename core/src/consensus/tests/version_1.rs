use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use crate::consensus::Config;
use crate::consensus::frames::{
    AgreedView, Application, Attachments, Ballot, Body, Delta, Entry, Exit, Grant, Hop, JoinTerms, Message, Round,
    Version, ViewUpdate, Vote,
};
use crate::wire::fixture::{check, members, profile, work};
use crate::{Instant, Item, Profile, Ratio, Status};

/// A delta and the view that it makes, with something in each of their parts.
fn history() -> (Arc<Delta<SocketAddr>>, Arc<AgreedView<SocketAddr>>) {
    let [a, b, c] = members();
    let view = AgreedView::founded(a, profile(), 2, 1_700_000_000_000);
    let mut delta = Delta::after(&view);
    (delta.version, delta.pruned) = (Version { era: 2, epoch: 9 }, 3);
    delta.removed = vec![(c, Exit::Downed)];
    let entry = |status| Entry { id: b, status, since: 5, profile: Profile::default() };
    delta.changed = Status::ALL.map(entry).to_vec();
    delta.grants = vec![(Item(1), Grant { owner: Some(b.address), epoch: 8, releasing: true, orphaned: 7 })];
    let next = delta.apply(&view);
    (Arc::new(delta), Arc::new(next))
}

fn bodies() -> Vec<(&'static str, Body<SocketAddr>)> {
    let ([a, b, c], (delta, view), stamp) = (members(), history(), Instant::from_micros(1_500_000));
    let ballot = Ballot::FIRST.next(b.incarnation);
    let vote = Vote { ballot, delta: delta.clone() };
    let config = Config { lease: Duration::from_secs(6), max_drift: Ratio::from_percent(10), ..Config::default() };
    let terms = Box::new(JoinTerms::new(&config, &work()));
    // Only a challenge's issuer can make one, or reads it.
    let challenge = postcard::from_bytes(&[1, 0xb1, 0, 0, 0, 0, 0, 0, 0, 6]).unwrap();
    let round = |attachments| Body::Round(Round { number: 4, confirmed: Some(stamp), settled: true, attachments });
    let update = Some(ViewUpdate::Delta(delta.clone()));
    let attachments = Attachments { update, proposal: Some(delta.clone()), silent: Some(Arc::new(vec![c])) };
    vec![
        ("round", round(None)),
        ("round-with-cargo", round(Some(Box::new(attachments)))),
        ("answer", Body::Answer { round: 4, stamp, votes: true }),
        ("ping", Body::Ping(stamp)),
        ("pong", Body::Pong(stamp)),
        ("hint", Body::Hint),
        ("pull", Body::Pull),
        ("delta", Body::Update(ViewUpdate::Delta(delta.clone()))),
        ("snapshot", Body::Update(ViewUpdate::Snapshot(view))),
        ("canvass", Body::Canvass),
        ("support", Body::Support),
        ("prepare", Body::Prepare { ballot, update: Some(delta) }),
        ("promise", Body::Promise { ballot, accepted: Some(Box::new(vote.clone())) }),
        ("propose", Body::Propose(vote)),
        ("accepted", Body::Accepted(ballot)),
        ("outbid", Body::Outbid(ballot)),
        ("join", Body::Join { terms: terms.clone(), stamp }),
        ("unaffiliated", Body::Unaffiliated(stamp)),
        ("refer", Body::Refer(a.address)),
        ("reject", Body::Reject(terms)),
        ("challenge", Body::Challenge(challenge)),
        ("apply", Body::Apply(Box::new(Application { challenge, first_contact: 3, profile: profile() }))),
        ("leave", Body::Leave),
        ("down", Body::Down(c)),
        ("released", Body::Released(vec![(Item(1), 8)])),
        ("farewell-left", Body::Farewell(Exit::Left)),
        ("farewell-evicted", Body::Farewell(Exit::Evicted)),
        ("farewell-downed", Body::Farewell(Exit::Downed)),
        ("goodbye", Body::Goodbye),
        ("census", Body::Census),
        ("present", Body::Present { has_quorum: true }),
        ("volunteer", Body::Volunteer),
    ]
}

#[test]
fn version_1_frames_keep_their_bytes() {
    let ([a, b, c], version) = (members(), Version { era: 2, epoch: 8 });
    let message =
        |hop, body| Message { cluster: a.incarnation, version, from: b.incarnation, to: c.incarnation, hop, body };
    let direct = bodies().into_iter().map(|(name, body)| (name, message(Hop::Direct, body)));
    let relayed = [("relay-to", Hop::To(c.address)), ("relay-from", Hop::From(b.address))];
    check(include_str!("v1.txt"), direct.chain(relayed.map(|(name, hop)| (name, message(hop, Body::Hint)))));
}
