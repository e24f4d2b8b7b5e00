use std::net::SocketAddr;
use std::sync::Arc;

use crate::vector_clock::bits::Bits;
use crate::vector_clock::document::{Accusation, Document, Record, Token};
use crate::vector_clock::message::{Application, Body, Frame, Header, Message, Purpose, Snapshot, Summary};
use crate::wire::fixture::{check, members, profile, work};
use crate::{Incarnation, Instant, MemberId, Profile, Status};

/// A document with something in each of its parts.
fn snapshot() -> Snapshot<SocketAddr> {
    let [a, b, c] = members();
    let gone = MemberId::new(b.address, Incarnation(7));
    let mut document = Document::lone(Record::joining(a, 0, profile()), 2);
    document.tombstones.start_era();
    for id in [b, c, gone] {
        document.add(Record::joining(id, 1, Profile::default()));
    }
    document.promote(&[a, b]);
    document.advance(b, Status::Exiting);
    document.advance(gone, Status::Down);
    document.remove(&[gone]);
    [a, a, b].into_iter().for_each(|editor| document.clock.bump(editor));
    document.reachability.accuse(a, Accusation { subject: c, terminated: true });
    Arc::make_mut(&mut document.tokens)[0] = Token { turn: 3, released: false, owner: Some(b), heir: Some(a) };
    Snapshot { document: Arc::new(document), seen: Arc::new(Bits::from_iter([0, 2])) }
}

#[test]
fn version_1_frames_keep_their_bytes() {
    let ([a, b, c], sent, snapshot) = (members(), Instant::from_micros(1_500_000), snapshot());
    let summary = Summary { clock: snapshot.document.clock.clone(), seen_digest: snapshot.seen.digest(), era: 1 };
    // Only a ticket's issuer can make one, or reads it.
    let ticket = postcard::from_bytes(&[5, 6]).unwrap();
    let application = Application { ticket, profile: profile(), work_fingerprint: work().fingerprint() };
    let addressed =
        |body| Frame::Addressed(Header { cluster: a.incarnation, from: b.incarnation, to: c.incarnation }, body);
    let document = |purpose| addressed(Body::Document(purpose, snapshot.clone()));
    let frames = [
        ("probe", Frame::Probe { from: b.incarnation, sent, would_found: true }),
        ("unaffiliated", Frame::Unaffiliated { to: b.incarnation, sent }),
        ("heartbeat", addressed(Body::Heartbeat)),
        ("heartbeat-reply", addressed(Body::HeartbeatReply)),
        ("status", addressed(Body::Status(summary))),
        ("gossip", document(Purpose::Gossip)),
        ("welcome", document(Purpose::Welcome)),
        ("leave", document(Purpose::Leave)),
        ("leave-ack", document(Purpose::LeaveAck)),
        ("hand-over", document(Purpose::HandOver)),
        ("offer", addressed(Body::Offer(ticket))),
        ("join", addressed(Body::Join(Arc::new(application)))),
        ("other-work", addressed(Body::OtherWork)),
    ];
    check(include_str!("v1.txt"), frames.map(|(name, frame)| (name, Message(frame))));
}
