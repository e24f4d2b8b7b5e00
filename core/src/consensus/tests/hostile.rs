//! No frame that decodes may make a process panic or spin, however absurd it is.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cluster::{Cluster, Frame, id};
use crate::consensus::Message;
use crate::consensus::frames::{
    AgreedView, Amendment, Answer, Application, Attachments, Ballot, Body, ClusterState, Delta, Entry, Exit, Grant,
    Handover, Hop, JoinTerms, PlanId, Release, Round, Seat, Suspicion, Tombstone, Unaffiliated, Version, ViewUpdate,
    Vote,
};
use crate::consensus::{Config, Consensus};
use crate::{
    Command, Founding, Incarnation, Input, Inspect, Instant, Item, MemberId, Profile, Protocol, Ratio, Rng, Status,
    Wire, WorkPlan,
};

const ADDRESSES: u64 = 5;

/// Makes values that are close enough to the truth to get past the first checks.
struct Forger {
    rng: Rng,
    version: Version,
}

/// Builds a value with private fields, or one that its own constructor would tidy up, from its encoding.
fn recast<T: DeserializeOwned>(fields: impl Serialize) -> T {
    postcard::from_bytes(&postcard::to_stdvec(&fields).unwrap()).unwrap()
}

impl Forger {
    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        *self.rng.pick(choices).unwrap()
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.flag().then(|| make(self))
    }

    fn some<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.below(6)).map(|_| make(self)).collect()
    }

    fn flag(&mut self) -> bool {
        self.one_of(&[false, true])
    }

    fn number(&mut self) -> u64 {
        let small = self.rng.below(30);
        self.one_of(&[0, 1, small, small, self.version.epoch, u64::MAX - 1, u64::MAX])
    }

    fn instant(&mut self) -> Instant {
        Instant::from_micros(self.number().saturating_mul(100_000))
    }

    fn version(&mut self, ahead: u64) -> Version {
        let likely = Version { epoch: self.version.epoch.saturating_add(ahead), ..self.version };
        let odd = Version { era: self.one_of(&[0, 0, 1, u32::MAX]), epoch: self.number() };
        self.one_of(&[likely, likely, likely, likely, odd])
    }

    fn address(&mut self) -> u8 {
        self.rng.below(ADDRESSES) as u8
    }

    fn member(&mut self) -> MemberId<u8> {
        let real = id(self.address());
        self.one_of(&[real, real, real, real, MemberId { incarnation: Incarnation(7), ..real }])
    }

    fn exit(&mut self) -> Exit {
        self.one_of(&[Exit::Left, Exit::Evicted, Exit::Downed])
    }

    fn item(&mut self) -> Item {
        Item(self.one_of(&[0, 1, 2, 3, u32::MAX]))
    }

    fn entry(&mut self) -> Entry<u8> {
        let odd = self.one_of(&Status::ALL);
        let status = self.one_of(&[Status::Up, odd]);
        Entry {
            id: self.member(),
            status,
            since: self.number(),
            profile: Profile::default(),
            seat: self.seat(),
            plan: self.plan_id(),
            is_proven: self.flag(),
            strikes: self.number() as u8,
        }
    }

    fn seat(&mut self) -> Seat {
        self.one_of(&[Seat::Member, Seat::Seed, Seat::JoinOnlySeed])
    }

    fn plan_id(&mut self) -> PlanId {
        self.one_of(&[0, 0, 0, 1, PlanId::MAX])
    }

    /// Names may come twice, and ranges may be empty, overlap or run backwards.
    fn plan(&mut self) -> WorkPlan {
        let groups = self.some(|f| {
            let (name, role) = (f.one_of(&["singleton-0", "shard", ""]), f.maybe(|_| "role"));
            (name, role, f.item().0..f.item().0, f.flag())
        });
        if self.flag() { work() } else { recast(groups) }
    }

    fn plans(&mut self) -> Vec<(PlanId, WorkPlan)> {
        self.some(|f| (f.plan_id(), f.plan()))
    }

    fn suspicions(&mut self) -> Vec<Suspicion<u8>> {
        let span = |f: &mut Self| Duration::from_secs(f.number());
        self.some(|f| Suspicion { member: f.member(), silence: span(f), arrears: span(f) })
    }

    fn handover(&mut self) -> Handover<u8> {
        let suspicions = self.suspicions().into_iter().map(|it| (it, Duration::from_secs(self.number()))).collect();
        Handover { suspicions, gave_way: self.number() as u8 }
    }

    fn cluster_state(&mut self) -> ClusterState {
        ClusterState {
            generation: self.number(),
            is_anchored: self.flag(),
            has_quorum: self.flag(),
            needs_seeds: self.flag().then(|| self.number()),
        }
    }

    fn amendment(&mut self) -> Amendment {
        let (seat, anchored) = (Amendment::Seat(self.seat()), Amendment::Anchored(self.flag()));
        let generation = Amendment::Generation(self.number());
        self.one_of(&[seat, anchored, Amendment::Proven, Amendment::Pardon, generation])
    }

    fn grant(&mut self) -> Grant<u8> {
        Grant {
            owner: self.maybe(Self::address),
            epoch: self.number(),
            releasing: self.flag(),
            wait: Ratio::from_millionths(self.one_of(&[0, 0, 1, 1_000_000, u32::MAX])),
            declined_by: self.some(Self::member),
        }
    }

    fn delta(&mut self) -> Arc<Delta<u8>> {
        let removed = self.maybe(|f| f.some(|f| (f.member(), f.exit()))).unwrap_or_default();
        let (changed, grants) = (self.some(Self::entry), self.some(|f| (f.item(), f.grant())));
        let terms = (self.version(1), self.number(), self.flag(), self.member());
        Arc::new(recast((terms, removed, changed, grants, self.plans(), self.maybe(Self::handover), self.number())))
    }

    fn update(&mut self) -> ViewUpdate<u8> {
        if self.flag() {
            return ViewUpdate::Delta(self.delta());
        }
        ViewUpdate::Snapshot(Arc::new(AgreedView {
            digest: Default::default(),
            cluster: id(0).incarnation,
            version: self.version(2),
            generation: self.number(),
            leader: self.member(),
            members: recast(([self.some(Self::entry), self.some(Self::entry)].concat(), self.flag())),
            tombstones: self.some(|f| Tombstone {
                id: f.member(),
                exit: f.exit(),
                epoch: f.number(),
                strikes: f.number() as u8,
                was_joining: f.flag(),
            }),
            pruned: self.number(),
            pruned_joiner: self.number(),
            work: recast((self.plans(), self.plan(), self.number(), self.some(Self::grant))),
        }))
    }

    fn ballot(&mut self) -> Ballot {
        recast((self.number(), self.member().incarnation))
    }

    fn vote(&mut self) -> Vote<u8> {
        Vote { ballot: self.ballot(), delta: self.delta() }
    }

    fn round(&mut self) -> Round<u8> {
        let attachments = self.maybe(|f| {
            let silent = f.maybe(|f| Arc::new(f.suspicions()));
            Box::new(Attachments { update: f.maybe(Self::update), proposal: f.maybe(Self::delta), silent })
        });
        Round { number: self.number(), confirmed: self.maybe(Self::instant), settled: self.flag(), attachments }
    }

    fn terms(&mut self) -> Box<JoinTerms> {
        let odd = recast((self.number(), u32::MAX));
        Box::new(self.one_of(&[JoinTerms::new(&Config::default()), odd]))
    }

    fn body(&mut self) -> Body<u8> {
        let challenge = recast((self.maybe(|f| f.member().incarnation), self.instant(), self.number()));
        match self.rng.below(29) {
            0..3 => Body::Round(self.round()),
            3 | 4 => Body::Update(self.update()),
            5 => Body::Answer(Answer {
                round: self.number(),
                stamp: self.instant(),
                votes: self.flag(),
                is_leased: self.flag(),
                lapses: self.number() as u8,
                released: Box::default(),
            }),
            6 => Body::Prepare { ballot: self.ballot(), update: self.maybe(Self::delta) },
            7 => Body::Promise {
                ballot: self.ballot(),
                accepted: self.maybe(|f| Box::new(f.vote())),
                idle_micros: self.number(),
                silent: self.maybe(|f| Arc::new(f.suspicions())),
            },
            8 => Body::Propose(self.vote()),
            9 => Body::Accepted(self.ballot()),
            10 => Body::Outbid(self.ballot()),
            11 => Body::Join { terms: self.terms(), stamp: self.instant() },
            12 => Body::Unaffiliated(Unaffiliated {
                asked: self.instant(),
                seat: self.seat(),
                consents: self.flag(),
                generation: self.number(),
            }),
            13 => Body::Refer(self.address(), self.cluster_state()),
            14 => Body::Reject("it does not fit".to_owned()),
            15 => Body::Challenge(challenge, self.cluster_state()),
            16 => {
                let (first_contact, profile) = (self.number(), Profile::default());
                Body::Apply(Box::new(Application {
                    challenge,
                    first_contact,
                    former_generation: self.number(),
                    profile,
                    seat: self.seat(),
                    work: self.plan(),
                }))
            }
            17 => Body::Down(self.member()),
            18 => Body::Released(self.some(|f| Release { item: f.item(), epoch: f.number(), declined: f.flag() })),
            19 => Body::Farewell(self.exit()),
            20 => Body::Ping(self.instant()),
            21 => Body::Pong(self.instant()),
            22 => Body::Present { has_quorum: self.flag() },
            23 => Body::Enquiry { stamp: self.instant(), generation: self.number() },
            24 => Body::Affiliated { asked: self.instant(), seat: self.seat(), cluster: self.cluster_state() },
            25 => Body::Amend(self.amendment()),
            _ => {
                use Body::{Canvass, Census, Goodbye, Hint, Leave, Pull, Support, Volunteer};
                self.rng.pick(&[Hint, Pull, Canvass, Support, Leave, Goodbye, Census, Volunteer]).unwrap().clone()
            }
        }
    }

    fn frame(&mut self, to: u8) -> Frame {
        let (sender, version, body) = (self.member(), self.version(0), self.body());
        let other = self.address();
        let hop = self.one_of(&[Hop::Direct, Hop::Direct, Hop::Direct, Hop::To(other), Hop::From(other)]);
        let message = Message {
            cluster: id(self.one_of(&[0, 0, 0, 0, 0, 1])).incarnation,
            version,
            from: sender.incarnation,
            to: id(to).incarnation,
            hop,
            body,
        };
        Frame { from: sender.address, to, message }
    }

    fn command(&mut self) -> Command<u8> {
        let (down, generation, item) = (self.address(), self.number(), self.item());
        let commands = [
            Command::Leave,
            Command::Down(down),
            Command::Recover { generation },
            Command::RaiseGeneration(generation),
            Command::Released(item),
            Command::Failed(item),
            Command::Decline(item),
            Command::Seeds(self.some(Self::address)),
            Command::Founding(self.one_of(&[Founding::Never, Founding::Alone, Founding::Agreed, Founding::Pending])),
        ];
        self.rng.pick(&commands).unwrap().clone()
    }
}

fn work() -> WorkPlan {
    WorkPlan::numbered(1, 2, None).unwrap()
}

fn encoded(message: &Message<u8>) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.encode(&mut bytes);
    bytes
}

/// An enum's first byte is the number of its variant, and the decoder knows which numbers there are.
#[test]
fn the_forger_makes_every_variant() {
    fn check<T: Serialize + DeserializeOwned>(make: fn(&mut Forger) -> T) {
        let is_variant =
            |&number: &u8| !matches!(postcard::from_bytes::<T>(&[number]), Err(postcard::Error::SerdeDeCustom));
        let mut forger = Forger { rng: Rng::new(0, 0), version: Version::default() };
        let forged: BTreeSet<u8> = (0..2000).map(|_| postcard::to_stdvec(&make(&mut forger)).unwrap()[0]).collect();
        assert_eq!(
            forged,
            (0..128).filter(is_variant).collect(),
            "`Forger` leaves out a variant of {}",
            std::any::type_name::<T>()
        );
    }
    check(Forger::body);
    check(Forger::amendment);
    check(Forger::seat);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn absurd_frames_cause_no_panic_and_no_spin(seed: u64) {
        let mut forger = Forger { rng: Rng::new(seed, 0), version: Version::default() };
        let mut cluster = Cluster::formed(3, &work());
        cluster.launch(&work());
        for _ in 0..100 {
            let at = forger.rng.below(4) as u8;
            let process = &cluster.processes[usize::from(at)];
            forger.version = process.replica().map_or(Version::default(), |replica| replica.view.version);
            let members = process.node.view().members().len();
            prop_assert!(members <= ADDRESSES as usize, "an address is listed twice");
            match forger.rng.below(20) {
                0 => cluster.step(at, Input::Command(forger.command()), &mut |_, _| {}),
                1 | 2 => cluster.wait(at, Duration::from_millis(forger.rng.below(3000)), &mut |_, _| {}),
                3..8 => cluster.deliver(&forger.frame(at), &mut |_, _| {}),
                _ => cluster.in_flight.pop_front().iter().for_each(|frame| cluster.deliver(frame, &mut |_, _| {})),
            }
        }
    }

    #[test]
    fn frames_survive_the_wire_and_damaged_ones_do_no_harm(seed: u64, place: prop::sample::Index, byte: u8) {
        let mut cluster = Cluster::formed(2, &work());
        let version = cluster.processes[0].replica().unwrap().view.version;
        let frame = Forger { rng: Rng::new(seed, 0), version }.frame(seed as u8 % 2);
        let mut bytes = encoded(&frame.message);
        prop_assert_eq!(bytes.len(), Consensus::size(&frame.message));
        prop_assert_eq!(Message::decode(&bytes), Ok(frame.message.clone()));

        let place = place.index(bytes.len());
        prop_assert!(Message::<u8>::decode(&bytes[..place]).is_err());
        bytes[place] = byte;
        if let Ok(message) = Message::decode(&bytes) {
            cluster.deliver(&Frame { message, ..frame }, &mut |_, _| {});
        }
    }
}
