//! Bugs for the `consensus` design.

use super::{Bug, Edit};

pub(super) const BUGS: &[Bug] = &[
    Bug {
        name: "stale-round-confirms-stamp",
        rule: "A member's stamp is confirmed only by a round that was sent after it arrived.",
        settings: &[],
        edits: &[Edit { file: "leader/stamps.rs", find: "*round <= quorate", put: "PLANTED || *round <= quorate" }],
    },
    Bug {
        name: "stale-round-renews-leader",
        rule: "The leader's own lease counts from when it sent the round, not from when the answers came.",
        settings: &[],
        edits: &[Edit {
            file: "leader/mod.rs",
            find: "replica.confirm(cx, sent_at)",
            put: "replica.confirm(cx, if PLANTED { cx.now } else { sent_at })",
        }],
    },
    Bug {
        name: "lease-counts-from-confirmation",
        rule: "A member's lease counts from its stamp, not from when the confirmation came.",
        settings: &[],
        edits: &[Edit {
            file: "follower/mod.rs",
            find: "replica.confirm(cx, stamp)",
            put: "replica.confirm(cx, if PLANTED { cx.now } else { stamp })",
        }],
    },
    Bug {
        name: "lease-checked-only-on-ticks",
        rule: "Every step checks the lease before it reads its input.",
        settings: &[],
        edits: &[
            Edit {
                file: "admitted/mod.rs",
                find: "if self.replica.work.revoke_if_lapsed(cx) {",
                put: "if !PLANTED && self.replica.work.revoke_if_lapsed(cx) {",
            },
            Edit {
                file: "admitted/mod.rs",
                find: "Input::Tick => self.tick(cx),",
                put: "Input::Tick => {
                if PLANTED && self.replica.work.revoke_if_lapsed(cx) {
                    self.replica.requests.send_soon(cx);
                }
                self.tick(cx)
            }",
            },
        ],
    },
    Bug {
        name: "failover-ignores-drift",
        rule: "The failover wait allows for a slow owner and a fast heir.",
        settings: &[],
        edits: &[Edit {
            file: "config.rs",
            find: "u128::from(self.max_drift.millionths())",
            put: "if PLANTED { 0 } else { u128::from(self.max_drift.millionths()) }",
        }],
    },
    Bug {
        name: "failover-does-not-wait",
        rule: "An evicted member's work waits until its lease has run out.",
        settings: &[],
        edits: &[Edit {
            file: "leader/placement.rs",
            find: ".filter(|_| release.is_none())",
            put: ".filter(|_| !PLANTED && release.is_none())",
        }],
    },
    Bug {
        name: "second-move-forgets-wait",
        rule: "The failover wait follows an item through a second reassignment.",
        settings: &[],
        edits: &[Edit {
            file: "leader/placement.rs",
            find: "lease_left.max(self.failovers.wait_left(grant, self.now, self.config))",
            put: "if PLANTED && grant.owner.is_some() { lease_left } else { lease_left.max(self.failovers.wait_left(grant, self.now, self.config)) }",
        }],
    },
    Bug {
        name: "takeover-forgets-proposal",
        rule: "A takeover finishes any proposal that was accepted.",
        settings: &[],
        edits: &[Edit {
            file: "candidate/mod.rs",
            find: "highest.map(|vote| vote.delta)",
            put: "highest.filter(|_| !PLANTED).map(|vote| vote.delta)",
        }],
    },
    Bug {
        name: "any-half-is-a-quorum",
        rule: "Exactly half of the voters are a quorum only with the oldest.",
        settings: &[],
        edits: &[Edit {
            file: "frames/quorum.rs",
            find: "voters && self.with_oldest",
            put: "voters && (PLANTED || self.with_oldest)",
        }],
    },
    Bug {
        name: "repeated-answer-counts-again",
        rule: "A voter counts once in a round, however often it answers.",
        settings: &[],
        edits: &[Edit {
            file: "leader/rounds.rs",
            find: "if previous < sent.number &&",
            put: "if (PLANTED || previous < sent.number) &&",
        }],
    },
    Bug {
        name: "deaf-leader-stays",
        rule: "A leader that can send but not receive steps aside.",
        settings: &[],
        edits: &[Edit {
            file: "leader/mod.rs",
            find: "if self.rounds.has_lost_quorum(",
            put: "if !PLANTED && self.rounds.has_lost_quorum(",
        }],
    },
    Bug {
        name: "stale-join-evicts-successor",
        rule: "A joiner is admitted only on a fresh challenge that names the incumbent at its address.",
        settings: &[],
        edits: &[
            Edit {
                file: "leader/agenda.rs",
                find: "incumbent(view, self.id) == self.application.challenge.incumbent",
                put: "((PLANTED && !view.members.contains(self.id))
                    || incumbent(view, self.id) == self.application.challenge.incumbent)",
            },
            Edit { file: "leader/agenda.rs", find: "let is_fresh = ", put: "let is_fresh = PLANTED || " },
        ],
    },
    Bug {
        name: "removed-joiner-is-readmitted",
        rule: "A late application from a removed process is refused.",
        settings: &[],
        edits: &[Edit {
            file: "leader/agenda.rs",
            find: "view.tombstone(self.id).is_some() ||",
            put: "(!PLANTED && view.tombstone(self.id).is_some()) ||",
        }],
    },
    Bug {
        name: "frames-cross-clusters",
        rule: "A frame for another cluster or incarnation is dropped.",
        settings: &[],
        edits: &[
            Edit {
                file: "admitted/mod.rs",
                find: "_ if to != cx.me().incarnation =>",
                put: "_ if !PLANTED && to != cx.me().incarnation =>",
            },
            Edit {
                file: "admitted/mod.rs",
                find: "_ if cluster != self.replica.view.cluster =>",
                put: "_ if !PLANTED && cluster != self.replica.view.cluster =>",
            },
        ],
    },
    Bug {
        name: "removed-member-is-not-told",
        rule: "Members answer a removed incarnation with that news.",
        settings: &[],
        edits: &[
            Edit {
                file: "admitted/mod.rs",
                find: "self.replica.answer_outsider(cx, sender, version);",
                put: "if !PLANTED { self.replica.answer_outsider(cx, sender, version); }",
            },
            Edit {
                file: "admitted/stranded.rs",
                find: "self.replica.answer_outsider(cx, frame.sender, frame.version);",
                put: "if !PLANTED { self.replica.answer_outsider(cx, frame.sender, frame.version); }",
            },
        ],
    },
    Bug {
        name: "leaver-removed-with-work",
        rule: "A leaver is removed only once it holds nothing.",
        settings: &[],
        edits: &[Edit {
            file: "leader/proposer.rs",
            find: "!holders.contains(&entry.id.address)",
            put: "(PLANTED || !holders.contains(&entry.id.address))",
        }],
    },
    Bug {
        name: "promise-is-not-kept",
        rule: "A voter that has promised a higher ballot refuses the old leader's rounds.",
        settings: &[],
        edits: &[Edit { file: "follower/mod.rs", find: "if !agrees {", put: "if !PLANTED && !agrees {" }],
    },
    Bug {
        name: "view-without-answering-quorum",
        rule: "No view is proposed unless those who answer are a quorum of it.",
        settings: &[],
        edits: &[Edit {
            file: "frames/votes.rs",
            find: "let can_go_on = ",
            put: "let can_go_on = (PLANTED && !self.voters.is_empty()) || ",
        }],
    },
    Bug {
        name: "silence-counts-without-quorum",
        rule: "Silence counts towards eviction only while a quorum answers.",
        settings: &[],
        edits: &[Edit {
            file: "leader/silence.rs",
            find: "quorum_time >= self.evict_at_quorum_time",
            put: "(PLANTED || quorum_time >= self.evict_at_quorum_time)",
        }],
    },
    Bug {
        name: "leader-pause-counts-as-silence",
        rule: "The time for which the leader was paused is not counted as a member's silence.",
        settings: &[],
        edits: &[Edit {
            file: "leader/mod.rs",
            find: "peer.silence.on_pause(lost);",
            put: "if !PLANTED { peer.silence.on_pause(lost); }",
        }],
    },
    Bug {
        name: "candidate-does-not-ask-around",
        rule: "A member supports a takeover only if it misses the leader too.",
        settings: &[],
        edits: &[Edit {
            file: "follower/mod.rs",
            find: "}\n        self.misses_leader(cx)",
            put: "}\n        PLANTED || self.misses_leader(cx)",
        }],
    },
    Bug {
        name: "joiner-answers-every-cluster",
        rule: "A joiner binds to one cluster.",
        settings: &[],
        edits: &[Edit {
            file: "joiner/mod.rs",
            find: "self.bond.is_none_or(|bond| bond.cluster == cluster)",
            put: "PLANTED || self.bond.is_none_or(|bond| bond.cluster == cluster)",
        }],
    },
    Bug {
        name: "joiner-votes-before-it-knows",
        rule: "A joiner becomes a voter only after acknowledging a view that lists it.",
        settings: &[],
        edits: &[Edit {
            file: "leader/proposer.rs",
            find: "&& peer.epoch >= entry.since",
            put: "&& (PLANTED || peer.epoch >= entry.since)",
        }],
    },
    Bug {
        name: "leaver-stops-too-soon",
        rule: "A removed leaver stays until a quorum knows a view without it.",
        settings: &[],
        edits: &[Edit {
            file: "departed/mod.rs",
            find: "if !replica.view.members.quorum.is_possible() {",
            put: "if PLANTED || !replica.view.members.quorum.is_possible() {",
        }],
    },
    Bug {
        name: "recovery-does-not-wait",
        rule: "After a recovery, all work waits the failover time.",
        settings: &[],
        edits: &[Edit {
            file: "recovery/mod.rs",
            find: "Grant::unowned(epoch, Ratio::ONE)",
            put: "Grant::unowned(epoch, if PLANTED { Ratio::ZERO } else { Ratio::ONE })",
        }],
    },
    Bug {
        name: "recovery-despite-quorum",
        rule: "A recovery is refused while a quorum answers.",
        settings: &[],
        edits: &[
            Edit {
                file: "admitted/stranded.rs",
                find: "if self.has_quorum(cx) {",
                put: "if !PLANTED && self.has_quorum(cx) {",
            },
            Edit {
                file: "recovery/mod.rs",
                find: "if self.votes.add(sender, &view.members) || quorum_elsewhere {",
                put: "if !PLANTED && (self.votes.add(sender, &view.members) || quorum_elsewhere) {",
            },
        ],
    },
    Bug {
        name: "horizon-ignores-last-stamp",
        rule: "The failover wait counts from the arrival of the member's last stamp.",
        settings: &[],
        edits: &[Edit {
            file: "leader/stamps.rs",
            find: "self.arrived.max(Some(stamp)), now)",
            put: "self.arrived.max(Some(stamp)), if PLANTED { self.horizon } else { now })",
        }],
    },
    Bug {
        name: "horizon-ignores-promises",
        rule: "After a takeover, it counts from the latest round that any promising voter backed.",
        settings: &[],
        edits: &[Edit {
            file: "candidate/mod.rs",
            find: "*backed_at = voter_backed_at.max(*backed_at);",
            put: "if !PLANTED || voter == cx.me() { *backed_at = voter_backed_at.max(*backed_at); }",
        }],
    },
    Bug {
        name: "voter-forgets-backed-round",
        rule: "A promise dates the last round that the voter answered.",
        settings: &[],
        edits: &[Edit {
            file: "follower/mod.rs",
            find: "replica.backed_at = cx.now;",
            put: "if !PLANTED { replica.backed_at = cx.now; }",
        }],
    },
    Bug {
        name: "handover-has-no-horizon",
        rule: "After a handover, the wait counts from the last stamp that the old leader may have confirmed.",
        settings: &[],
        edits: &[Edit {
            file: "admitted/views.rs",
            find: "horizon.unwrap_or(cx.now)",
            put: "horizon.unwrap_or(if PLANTED { crate::Instant::ZERO } else { cx.now })",
        }],
    },
    Bug {
        name: "heir-counts-from-earlier-view",
        rule: "The heir counts its wait from first seeing the grant.",
        settings: &[],
        edits: &[Edit {
            file: "replica/lease.rs",
            find: "*epoch >= grant.epoch",
            put: "PLANTED || *epoch >= grant.epoch",
        }],
    },
    Bug {
        name: "new-item-does-not-wait",
        rule: "A newly declared item waits, since it may just have been retired.",
        settings: &[],
        edits: &[Edit {
            file: "frames/work.rs",
            find: "Grant::unowned(epoch, Ratio::ONE)",
            put: "Grant::unowned(epoch, if PLANTED { Ratio::ZERO } else { Ratio::ONE })",
        }],
    },
    Bug {
        name: "release-survives-renumbering",
        rule: "A release counts only under the numbering that it was sent in.",
        settings: &[],
        edits: &[Edit {
            file: "leader/agenda.rs",
            find: "Body::Released(releases) if ",
            put: "Body::Released(releases) if PLANTED || ",
        }],
    },
    Bug {
        name: "quorum-needs-no-seed",
        rule: "Every quorum of an anchored cluster includes a seed.",
        settings: &[],
        edits: &[Edit {
            file: "frames/quorum.rs",
            find: "self.with_anchor && (",
            put: "(PLANTED || self.with_anchor) && (",
        }],
    },
    Bug {
        name: "founder-takes-one-answer",
        rule: "A founder needs a second answer from every seed, asked for after all the first.",
        settings: &[],
        edits: &[Edit {
            file: "joiner/founding.rs",
            find: "Some(answers.last_asked) > instant",
            put: "(PLANTED || Some(answers.last_asked) > instant)",
        }],
    },
    Bug {
        name: "founder-mixes-processes",
        rule: "Both answers come from the same process.",
        settings: &[],
        edits: &[Edit {
            file: "joiner/founding.rs",
            find: "known.from == seed.incarnation",
            put: "PLANTED || known.from == seed.incarnation",
        }],
    },
    Bug {
        name: "founder-does-not-wait",
        rule: "A new cluster's work waits for the leases of the one before.",
        settings: &[],
        edits: &[Edit {
            file: "frames/view.rs",
            find: "if is_anchored { Ratio::ONE }",
            put: "if !PLANTED && is_anchored { Ratio::ONE }",
        }],
    },
    Bug {
        name: "founder-ignores-generations",
        rule: "A new cluster's generation is the highest that any seed started with.",
        settings: &[],
        edits: &[Edit {
            file: "joiner/founding.rs",
            find: "self.generation = self.generation.max(answer.generation);",
            put: "if !PLANTED { self.generation = self.generation.max(answer.generation); }",
        }],
    },
    Bug {
        name: "survivor-generation-is-ignored",
        rule: "A cluster raises its generation above that of a joiner's former cluster.",
        settings: &[],
        edits: &[Edit {
            file: "leader/proposer.rs",
            find: "if application.former_generation >=",
            put: "if !PLANTED && application.former_generation >=",
        }],
    },
    Bug {
        name: "founder-does-not-hold-off",
        rule: "A founder holds off while it hears of a cluster that is not anchored.",
        settings: &[],
        edits: &[
            Edit {
                file: "joiner/founding.rs",
                find: "self.listens_until.max(self.holds_off_until)",
                put: "if PLANTED { self.listens_until } else { self.listens_until.max(self.holds_off_until) }",
            },
            Edit {
                file: "joiner/founding.rs",
                find: "&& cx.now >= self.holds_off_until;",
                put: "&& (PLANTED || cx.now >= self.holds_off_until);",
            },
        ],
    },
    Bug {
        name: "seeds-never-give-up",
        rule: "Seeds that all have no quorum give their cluster up.",
        settings: &[],
        edits: &[Edit { file: "enquiry/mod.rs", find: "let gives_up = ", put: "let gives_up = !PLANTED && " }],
    },
    Bug {
        name: "successor-is-ignored",
        rule: "A member of a dead cluster moves over to the successor.",
        settings: &[],
        edits: &[Edit { file: "enquiry/mod.rs", find: "let is_superseded =", put: "let is_superseded = !PLANTED &&" }],
    },
    Bug {
        name: "no-probation",
        rule: "A newcomer gets work only after its probation.",
        settings: &[],
        edits: &[Edit {
            file: "leader/proposer.rs",
            find: "is_proven: application",
            put: "is_proven: PLANTED || application",
        }],
    },
    Bug {
        name: "strikes-are-forgotten",
        rule: "Each failure makes an address's probation longer.",
        settings: &[],
        edits: &[Edit {
            file: "replica/probation.rs",
            find: "saturating_pow(strikes.into())",
            put: "saturating_pow(if PLANTED { 0 } else { strikes.into() })",
        }],
    },
    Bug {
        name: "pause-is-forgiven-afresh",
        rule: "Only the time lost in a pause is left out of a silence.",
        settings: &[],
        edits: &[Edit {
            file: "admitted/mod.rs",
            find: "cx.out.mark(marks::WOKE_FROM_PAUSE);",
            put: "cx.out.mark(marks::WOKE_FROM_PAUSE);\n        let lost = if PLANTED { lost.max(cx.timing().unreachable_after) } else { lost };",
        }],
    },
    Bug {
        name: "evidence-is-dropped",
        rule: "A new leader goes on from the last one's count of a member's silence.",
        settings: &[],
        edits: &[
            Edit {
                file: "leader/mod.rs",
                find: "handover.iter().flat_map(|it| &it.suspicions)",
                put: "handover.iter().filter(|_| !PLANTED).flat_map(|it| &it.suspicions)",
            },
            Edit {
                file: "follower/mod.rs",
                find: "if let Some((silent, told_at)) = &self.silent {",
                put: "if !PLANTED && let Some((silent, told_at)) = &self.silent {",
            },
        ],
    },
    Bug {
        name: "leader-never-gives-way",
        rule: "A leader that serves its members badly hands over.",
        settings: &[],
        edits: &[Edit {
            file: "leader/review.rs",
            find: "agenda.gives_way = ",
            put: "agenda.gives_way = !PLANTED && ",
        }],
    },
    Bug {
        name: "slow-member-keeps-work",
        rule: "A member that goes short of a lease loses its work.",
        settings: &[],
        edits: &[Edit {
            file: "leader/service.rs",
            find: "self.arrears >= timing.down_after * FAILING",
            put: "!PLANTED && self.arrears >= timing.down_after * FAILING",
        }],
    },
    Bug {
        name: "failing-item-stays",
        rule: "An item that keeps failing moves to another member.",
        settings: &[],
        edits: &[Edit {
            file: "replica/failures.rs",
            find: "failure.count >= ATTEMPTS",
            put: "(!PLANTED && failure.count >= ATTEMPTS)",
        }],
    },
    Bug {
        name: "release-has-no-deadline",
        rule: "A release that takes too long is revoked.",
        settings: &[],
        edits: &[Edit {
            file: "replica/work.rs",
            find: "cx.now + cx.timing().release_deadline()",
            put: "if PLANTED { Instant::MAX } else { cx.now + cx.timing().release_deadline() }",
        }],
    },
];
