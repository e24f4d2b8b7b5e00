//! Bugs in the rules for keeping work running.

use crate::bugs::{Bug, Edit};

pub(super) const BUGS: &[Bug] = &[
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
        settings: &["down-after=20s"],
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
];
