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
            find: "replica.work.confirm(cx, &replica.view, sent_at)",
            put: "replica.work.confirm(cx, &replica.view, if PLANTED { cx.now } else { sent_at })",
        }],
    },
    Bug {
        name: "lease-counts-from-confirmation",
        rule: "A member's lease counts from its stamp, not from when the confirmation came.",
        settings: &[],
        edits: &[Edit {
            file: "follower/mod.rs",
            find: "replica.work.confirm(cx, &replica.view, stamp)",
            put: "replica.work.confirm(cx, &replica.view, if PLANTED { cx.now } else { stamp })",
        }],
    },
    Bug {
        name: "lease-checked-only-on-ticks",
        rule: "Every step checks the lease before it reads its input.",
        settings: &[],
        edits: &[
            Edit {
                file: "admitted.rs",
                find: "if self.replica.work.revoke_if_lapsed(cx) {",
                put: "if !PLANTED && self.replica.work.revoke_if_lapsed(cx) {",
            },
            Edit {
                file: "admitted.rs",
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
            file: "replica/lease.rs",
            find: "u128::from(config.max_drift.millionths())",
            put: "if PLANTED { 0 } else { u128::from(config.max_drift.millionths()) }",
        }],
    },
    Bug {
        name: "failover-does-not-wait",
        rule: "An evicted member's work waits until its lease has run out.",
        settings: &[],
        edits: &[Edit {
            file: "leader/placement.rs",
            find: "removed.contains(&owner) => moved(epoch)",
            put: "removed.contains(&owner) => moved(if PLANTED { 0 } else { epoch })",
        }],
    },
    Bug {
        name: "second-move-forgets-wait",
        rule: "The failover wait follows an item through a second reassignment.",
        settings: &[],
        edits: &[Edit {
            file: "leader/placement.rs",
            find: "if grant.orphaned > waited_out",
            put: "if !PLANTED && grant.orphaned > waited_out",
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
            find: "voters && with_oldest",
            put: "voters && (PLANTED || with_oldest)",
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
        edits: &[Edit {
            file: "admitted.rs",
            find: "if to != cx.me().incarnation || cluster != self.replica.view.cluster {",
            put: "if !PLANTED && (to != cx.me().incarnation || cluster != self.replica.view.cluster) {",
        }],
    },
    Bug {
        name: "removed-member-is-not-told",
        rule: "Members answer a removed incarnation with that news.",
        settings: &[],
        edits: &[Edit {
            file: "admitted.rs",
            find: "self.replica.answer_outsider(cx, sender, version);",
            put: "if !PLANTED { self.replica.answer_outsider(cx, sender, version); }",
        }],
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
];

pub(super) const UNSEEN: &[Bug] = &[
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
        rule: "Silence starts afresh when the leader wakes from a pause.",
        settings: &[],
        edits: &[Edit {
            file: "admitted.rs",
            find: "Role::Leader(leader) => leader.excuse_everyone(cx),",
            put: "Role::Leader(_) if PLANTED => {}
                Role::Leader(leader) => leader.excuse_everyone(cx),",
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
        edits: &[Edit { file: "joiner/mod.rs", find: "bound != cluster", put: "!PLANTED && bound != cluster" }],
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
            find: "if replica.view.members.quorum.voters == 0 {",
            put: "if PLANTED || replica.view.members.quorum.voters == 0 {",
        }],
    },
    Bug {
        name: "recovery-does-not-wait",
        rule: "After a recovery, all work waits the failover time.",
        settings: &[],
        edits: &[Edit {
            file: "recovery/mod.rs",
            find: "orphaned: epoch }",
            put: "orphaned: if PLANTED { 0 } else { epoch } }",
        }],
    },
    Bug {
        name: "recovery-despite-quorum",
        rule: "A recovery is refused while a quorum answers.",
        settings: &[],
        edits: &[
            Edit { file: "admitted.rs", find: "if self.has_quorum(cx) {", put: "if !PLANTED && self.has_quorum(cx) {" },
            Edit {
                file: "recovery/mod.rs",
                find: "if self.votes.add(sender, &view.members) || quorum_elsewhere {",
                put: "if !PLANTED && (self.votes.add(sender, &view.members) || quorum_elsewhere) {",
            },
        ],
    },
];
