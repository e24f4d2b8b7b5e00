//! Bugs for the `vector-clock` design.

use super::{Bug, Edit};

pub(super) const BUGS: &[Bug] = &[
    Bug {
        name: "seen-survives-merge",
        rule: "Nobody has seen the result of a merge.",
        settings: &[],
        edits: &[Edit {
            file: "gossip.rs",
            find: "self.install(Snapshot { document: Arc::new(merged), seen: Arc::default() }, step);",
            put: "let mut seen = super::bits::Bits::default();
            for side in [self.snapshot(), theirs].iter().filter(|_| PLANTED) {
                let witnesses = side.document.members.iter().enumerate().filter(|(at, _)| side.seen.contains(*at));
                seen.unite(&witnesses.filter_map(|(_, record)| merged.index_of(record.id)).collect());
            }
            self.install(Snapshot { document: Arc::new(merged), seen: Arc::new(seen) }, step);",
        }],
    },
    Bug {
        name: "seen-survives-edit",
        rule: "Only its editor has seen a new version.",
        settings: &[],
        edits: &[Edit {
            file: "membership.rs",
            find: "self.install(Snapshot { document: Arc::new(document), seen: Arc::default() }, step);",
            put: "let members = self.document.members.iter().enumerate();
        let witnesses = members.filter(|(at, _)| PLANTED && self.seen.contains(*at));
        let seen = Arc::new(witnesses.filter_map(|(_, record)| document.index_of(record.id)).collect());
        self.install(Snapshot { document: Arc::new(document), seen }, step);",
        }],
    },
    Bug {
        name: "status-omits-seen-digest",
        rule: "Members with equal clocks still exchange who has seen the version.",
        settings: &["watchers=1"],
        edits: &[Edit {
            file: "gossip.rs",
            find: "match (theirs.seen_digest ==",
            put: "match (PLANTED || theirs.seen_digest ==",
        }],
    },
    Bug {
        name: "merge-keeps-removed-member",
        rule: "A merge drops a member that either side has removed.",
        settings: &[],
        edits: &[Edit {
            file: "document/merge.rs",
            find: "Pair::Right(record) => !self.has_removed(record),",
            put: "Pair::Right(record) => PLANTED || !self.has_removed(record),",
        }],
    },
    Bug {
        name: "merge-ignores-status",
        rule: "A merge keeps the later status of each member.",
        settings: &[],
        edits: &[Edit {
            file: "document/record.rs",
            find: "(self.status, Reverse(",
            put: "(self.status.max(if PLANTED { Status::Removed } else { Status::Joining }), Reverse(",
        }],
    },
    Bug {
        name: "empty-row-is-dropped",
        rule: "An observer's row keeps its version when its last accusation is withdrawn.",
        settings: &[],
        edits: &[Edit {
            file: "document/reachability.rs",
            find: "accusation.subject != subject || accusation.terminated);",
            put: "accusation.subject != subject || accusation.terminated);
        if PLANTED {
            Arc::make_mut(&mut self.0).retain(|row| !row.accusations.is_empty());
        }",
        }],
    },
    Bug {
        name: "convergence-skips-unreachable",
        rule: "A version has not converged while a member that is staying is unreachable.",
        settings: &[],
        edits: &[Edit {
            file: "convergence.rs",
            find: "!self.blocked && seen.includes(&self.witnesses)",
            put: "let mut seen = std::borrow::Cow::Borrowed(seen);
        if PLANTED {
            seen.to_mut().unite(&self.unreachable);
        }
        (PLANTED || !self.blocked) && seen.includes(&self.witnesses)",
        }],
    },
    Bug {
        name: "down-observer-is-heeded",
        rule: "Accusations by a member that is down or exiting do not block convergence.",
        settings: &[],
        edits: &[Edit {
            file: "convergence.rs",
            find: "if !members[observer].is_outgoing() {",
            put: "if PLANTED || !members[observer].is_outgoing() {",
        }],
    },
    Bug {
        name: "exiting-removed-on-convergence",
        rule: "Convergence on exiting is not enough to remove a member that has work.",
        settings: &[],
        edits: &[Edit {
            file: "leader_actions.rs",
            find: "Status::Down => silent,",
            put: "Status::Down => silent,
            Status::Exiting if PLANTED => true,",
        }],
    },
    Bug {
        name: "unheard-peer-is-never-suspected",
        rule: "A peer that has never answered is suspected like any other.",
        settings: &[],
        edits: &[Edit {
            file: "heartbeat.rs",
            find: "Watch::start(now, &self.config.timing)",
            put: "Watch::start(now + std::time::Duration::from_hours(24) * u32::from(PLANTED), &self.config.timing)",
        }],
    },
    Bug {
        name: "ring-counts-the-dead",
        rule: "Unreachable members do not use up a watcher's count.",
        settings: &["watchers=1"],
        edits: &[Edit { file: "ring.rs", find: "counted += u32::from(", put: "counted += u32::from(PLANTED || " }],
    },
    Bug {
        name: "ring-change-drops-accused",
        rule: "An accused peer stays watched when the ring changes.",
        settings: &["watchers=1"],
        edits: &[Edit {
            file: "heartbeat.rs",
            find: ".filter(|watched| watched.accused)",
            put: ".filter(|watched| !PLANTED && watched.accused)",
        }],
    },
    Bug {
        name: "downed-node-stops-at-once",
        rule: "A member that is down passes the verdict on before it stops.",
        settings: &[],
        edits: &[
            Edit {
                file: "down.rs",
                find: "self.custody.revoke_all(step.out);
            self.say_last_words(step);",
                put: "self.custody.revoke_all(step.out);
            if PLANTED {
                step.report(self.id(), Status::Removed);
                self.ending = Some(Ending::Stop(StopReason::Downed));
                return;
            }
            self.say_last_words(step);",
            },
            Edit {
                file: "down.rs",
                find: "self.tell(victims, Purpose::Gossip, step);",
                put: "if !PLANTED || self.ending.is_none() {
            self.tell(victims, Purpose::Gossip, step);
        }",
            },
        ],
    },
    Bug {
        name: "second-check-left-out",
        rule: "A winner that would lose if the other side were one step ahead downs everyone.",
        settings: &[],
        edits: &[Edit {
            file: "resolver/split.rs",
            find: "if self.wins_at_worst()",
            put: "if PLANTED || self.wins_at_worst()",
        }],
    },
    Bug {
        name: "both-halves-win-a-tie",
        rule: "Of two equal sides, only the one with the lowest address survives.",
        settings: &[],
        edits: &[Edit {
            file: "resolver/strategies.rs",
            find: "Verdict::keep(self.side(tie_breaker))",
            put: "Verdict::keep(if PLANTED { Side::Reachable } else { self.side(tie_breaker) })",
        }],
    },
    Bug {
        name: "indirect-members-are-spared",
        rule: "Both ends of a broken link are downed.",
        settings: &[],
        edits: &[Edit {
            file: "resolver/split.rs",
            find: "|| self.sorting.indirect.contains(index))",
            put: "|| (!PLANTED && self.sorting.indirect.contains(index)))",
        }],
    },
    Bug {
        name: "margin-is-not-waited",
        rule: "A removed member's work waits for the down-removal margin.",
        settings: &[],
        edits: &[Edit {
            file: "work/hand_over.rs",
            find: "let safe = token.released ||",
            put: "let safe = PLANTED || token.released ||",
        }],
    },
    Bug {
        name: "stale-join-downs-successor",
        rule: "A joiner shows a fresh ticket that names the incumbent at its address.",
        settings: &[],
        edits: &[Edit { file: "join/admission.rs", find: "if !self.is_fresh(", put: "if !PLANTED && !self.is_fresh(" }],
    },
    Bug {
        name: "own-pause-accuses-peers",
        rule: "A process that wakes from a pause excuses its peers.",
        settings: &[],
        edits: &[Edit {
            file: "heartbeat.rs",
            find: "if step.now <= self.heartbeats.next_at {",
            put: "if PLANTED || step.now <= self.heartbeats.next_at {",
        }],
    },
    Bug {
        name: "leaver-does-not-linger",
        rule: "A removed leaver stays until its silence cannot be taken for a failure.",
        settings: &["gossip=4s"],
        edits: &[Edit { file: "leave/parting.rs", find: "let all_know = ", put: "let all_know = PLANTED || " }],
    },
];
