//! The bugs, as edits to the protocols' source.

mod consensus;
mod vector_clock;

pub(crate) const DESIGNS: &[Design] = &[
    Design { name: "consensus", folder: "core/src/consensus", bugs: consensus::BUGS, unseen: consensus::UNSEEN },
    Design {
        name: "vector-clock",
        folder: "core/src/vector_clock",
        bugs: vector_clock::BUGS,
        unseen: vector_clock::UNSEEN,
    },
];

/// In an edit, this word stands for an expression that is true while the bug is switched on.
pub(crate) const PLACEHOLDER: &str = "PLANTED";

pub(crate) struct Design {
    pub(crate) name: &'static str,
    pub(crate) folder: &'static str,
    /// The hunt must catch these.
    pub(crate) bugs: &'static [Bug],
    /// No hunt has been seen to catch these, and the docs say what does. They are hunted only by name.
    unseen: &'static [Bug],
}

pub(crate) struct Bug {
    pub(crate) name: &'static str,
    /// What the protocol does, and the bug does not.
    pub(crate) rule: &'static str,
    /// `KEY=VALUE`, for a rule that the defaults never call on.
    pub(crate) settings: &'static [&'static str],
    pub(crate) edits: &'static [Edit],
}

pub(crate) struct Edit {
    /// Within the design's folder.
    pub(crate) file: &'static str,
    /// Must occur exactly once.
    pub(crate) find: &'static str,
    /// Must do the same as `find` while the bug is off.
    pub(crate) put: &'static str,
}

impl Design {
    pub(crate) fn all_bugs(&self) -> impl Iterator<Item = &'static Bug> + use<> {
        self.bugs.iter().chain(self.unseen)
    }
}
