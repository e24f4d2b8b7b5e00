//! Bugs in the rules for founding and healing.

use crate::bugs::{Bug, Edit};

pub(super) const BUGS: &[Bug] = &[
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
];
