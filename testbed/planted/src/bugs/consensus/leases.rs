//! Bugs in the rules for leases and the failover wait.

use crate::bugs::{Bug, Edit};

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
        rule: "An item goes on waiting when another member is removed.",
        settings: &[],
        edits: &[Edit {
            file: "leader/placement.rs",
            find: "self.failovers.was_over_by(",
            put: "(PLANTED && !self.removed.is_empty()) || self.failovers.was_over_by(",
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
        rule: "A wait counts from first seeing the view that began it.",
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
