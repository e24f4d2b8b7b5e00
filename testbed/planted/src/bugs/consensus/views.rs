//! Bugs in the rules for agreeing on views: votes, takeovers, joins, leaves and evictions.

use crate::bugs::{Bug, Edit};

pub(super) const BUGS: &[Bug] = &[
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
            find: "self.misses_leader(cx) || unserved",
            put: "PLANTED || self.misses_leader(cx) || unserved",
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
];
