//! What a disk holds, and what is left of that after a power cut.

use std::collections::BTreeMap;

use quorate_core::{DiskOperation, DiskOutcome, Rng};

/// Bounds the memory of a run. A write beyond it finds the disk full.
const CAPACITY: u64 = 64 << 20;

#[derive(Clone, Default)]
pub(super) struct Files {
    by_name: BTreeMap<String, File>,
    used: u64,
}

#[derive(Clone, Default)]
struct File {
    /// What a read gives: `safe` with `unsynced` applied.
    visible: Vec<u8>,
    safe: Vec<u8>,
    unsynced: Vec<Change>,
}

#[derive(Clone)]
enum Change {
    Write(usize, Vec<u8>),
    Truncate(usize),
}

/// What became of the unsynced changes to one file.
#[derive(Default)]
pub(super) struct Damage {
    pub(super) kept: u32,
    pub(super) torn: u32,
    pub(super) lost: u32,
}

impl Change {
    fn apply(&self, contents: &mut Vec<u8>) {
        match *self {
            Self::Write(offset, ref bytes) => {
                contents.resize(contents.len().max(offset + bytes.len()), 0);
                contents[offset..offset + bytes.len()].copy_from_slice(bytes);
            }
            Self::Truncate(length) => contents.truncate(length),
        }
    }

    /// Only its beginning or its end, if it can be split.
    fn torn(&self, rng: &mut Rng) -> Option<Self> {
        let Self::Write(offset, bytes) = self else { return None };
        let cut = 1 + rng.below(bytes.len().checked_sub(2)? as u64 + 1) as usize;
        Some(match rng.below(4) {
            0 => Self::Write(offset + cut, bytes[cut..].to_vec()),
            _ => Self::Write(*offset, bytes[..cut].to_vec()),
        })
    }
}

impl Files {
    pub(super) fn perform(&mut self, name: String, operation: DiskOperation, is_full: bool) -> DiskOutcome {
        match operation {
            DiskOperation::Read => {
                DiskOutcome::Read(self.by_name.get(&name).map(|file| file.visible.clone()).unwrap_or_default())
            }
            DiskOperation::Sync => {
                if let Some(file) = self.by_name.get_mut(&name) {
                    file.unsynced.drain(..).for_each(|change| change.apply(&mut file.safe));
                }
                DiskOutcome::Done
            }
            change => self.begin(name, change, is_full),
        }
    }

    /// Makes a change, which is not safe yet. Any other operation does nothing.
    pub(super) fn begin(&mut self, name: String, operation: DiskOperation, is_full: bool) -> DiskOutcome {
        let file = self.by_name.entry(name).or_default();
        let length = file.visible.len() as u64;
        let (offset, bytes) = match operation {
            DiskOperation::Write { offset, bytes } if !bytes.is_empty() => (offset, Some(bytes)),
            DiskOperation::Append(bytes) if !bytes.is_empty() => (length, Some(bytes)),
            DiskOperation::Truncate(to) if to < length => (to, None),
            _ => return DiskOutcome::Done,
        };
        let growth = offset.saturating_add(bytes.as_ref().map_or(0, Vec::len) as u64).saturating_sub(length);
        if growth > if is_full { 0 } else { CAPACITY.saturating_sub(self.used) } {
            return DiskOutcome::Full;
        }
        let change = bytes.map_or(Change::Truncate(offset as usize), |bytes| Change::Write(offset as usize, bytes));
        change.apply(&mut file.visible);
        file.unsynced.push(change);
        self.used = self.used + file.visible.len() as u64 - length;
        DiskOutcome::Done
    }

    /// The damage to each file that had unsynced changes. Half the time all are lost, and else each has its own fate.
    pub(super) fn cut_power(&mut self, rng: &mut Rng) -> Vec<(String, Damage)> {
        let loses_all = rng.below(2) == 0;
        let mut damages = Vec::new();
        for (name, file) in self.by_name.iter_mut().filter(|(_, file)| !file.unsynced.is_empty()) {
            let mut damage = Damage::default();
            for change in file.unsynced.drain(..) {
                let (count, left) = match rng.below(3) {
                    0 if !loses_all => (&mut damage.kept, Some(change)),
                    1 if !loses_all && let Some(part) = change.torn(rng) => (&mut damage.torn, Some(part)),
                    _ => (&mut damage.lost, None),
                };
                *count += 1;
                left.inspect(|change| change.apply(&mut file.safe));
            }
            file.visible.clone_from(&file.safe);
            damages.push((name.clone(), damage));
        }
        self.used = self.by_name.values().map(|file| file.visible.len() as u64).sum();
        damages
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use quorate_core::DiskOperation::{Append, Read, Sync, Truncate, Write};

    use super::*;

    fn ask(files: &mut Files, name: &str, operation: DiskOperation) -> DiskOutcome {
        files.perform(name.to_owned(), operation, false)
    }

    #[test]
    fn a_power_cut_keeps_what_was_synced_and_keeps_tears_or_loses_the_rest() {
        let after_a_cut = |seed| {
            let files = &mut Files::default();
            ask(files, "log", Append(b"ab".into()));
            ask(files, "log", Sync);
            ask(files, "log", Append(b"cd".into()));
            ask(files, "other", Sync);
            assert_eq!(ask(files, "log", Read), DiskOutcome::Read(b"abcd".into()));
            let (_, Damage { kept, torn, lost }) = files.cut_power(&mut Rng::new(seed, 0)).remove(0);
            let DiskOutcome::Read(bytes) = ask(files, "log", Read) else { panic!() };
            assert!(files.cut_power(&mut Rng::new(seed, 1)).is_empty());
            (String::from_utf8(bytes).unwrap(), [kept, torn, lost])
        };
        let expected = [("ab", [0, 0, 1]), ("ab\0d", [0, 1, 0]), ("abc", [0, 1, 0]), ("abcd", [1, 0, 0])];
        let expected = BTreeSet::from(expected.map(|(text, counts)| (text.to_owned(), counts)));
        assert_eq!((0..200).map(after_a_cut).collect::<BTreeSet<_>>(), expected);
    }

    #[test]
    fn a_full_disk_refuses_only_what_needs_more_room() {
        let files = &mut Files::default();
        ask(files, "log", Append(b"abc".into()));
        let mut when_full = |operation| files.perform("log".to_owned(), operation, true);
        assert_eq!(when_full(Append(b"d".into())), DiskOutcome::Full);
        assert_eq!(when_full(Write { offset: 1, bytes: b"x".into() }), DiskOutcome::Done);
        assert_eq!(when_full(Truncate(2)), DiskOutcome::Done);
        assert_eq!(when_full(Read), DiskOutcome::Read(b"ax".into()));
        assert_eq!(ask(files, "log", Write { offset: u64::MAX, bytes: b"x".into() }), DiskOutcome::Full);
    }
}
