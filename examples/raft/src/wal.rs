//! The write-ahead log: one file of records, each behind its checksum. Only the last can be torn.

use protobuf::Message as _;
use quorate_core::{DiskAnswer, DiskOperation, DiskOutcome};
use raft::prelude::{Entry, HardState};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::Out;
use crate::packet::Cluster;

const READ: u64 = 0;
const WRITE: u64 = 1;
const SYNC: u64 = 2;

/// What one `Ready` wants saved.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) cluster: Option<Cluster>,
    term: u64,
    vote: u64,
    commit: u64,
    entries: Vec<Vec<u8>>,
}

impl Record {
    pub(crate) fn new(cluster: Option<Cluster>, state: &HardState, entries: &[Entry]) -> Self {
        let entries = entries.iter().map(|entry| entry.write_to_bytes().expect("an entry encodes")).collect();
        Self { cluster, term: state.term, vote: state.vote, commit: state.commit, entries }
    }

    pub(crate) fn without_vote(self) -> Self {
        Self { vote: raft::INVALID_ID, ..self }
    }

    pub(crate) fn hard_state(&self) -> HardState {
        HardState { term: self.term, vote: self.vote, commit: self.commit, ..HardState::default() }
    }

    pub(crate) fn entries(&self) -> Vec<Entry> {
        self.entries.iter().map(|bytes| Entry::parse_from_bytes(bytes).expect("the checksum was right")).collect()
    }
}

pub(crate) enum Progress {
    Loaded(Vec<Record>),
    Saved,
}

pub(crate) struct Wal {
    file: String,
    /// Where the last whole record ends. The next one overwrites whatever follows.
    end: u64,
    unsaved: Option<Vec<u8>>,
    found_no_room: bool,
}

impl Wal {
    /// Each member has its own file, so a new member on an old disk starts empty.
    pub(crate) fn of(id: u64) -> Self {
        Self { file: format!("wal-{id:016x}"), end: 0, unsaved: None, found_no_room: false }
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.unsaved.is_some()
    }

    pub(crate) fn load(&self, out: &mut Out) {
        out.disk(READ, &self.file, DiskOperation::Read);
    }

    pub(crate) fn save(&mut self, record: &Record, out: &mut Out) {
        let body = postcard::to_stdvec(record).expect("a record encodes");
        self.unsaved = Some(postcard::to_stdvec(&(xxh3_64(&body), body)).expect("bytes encode"));
        self.write(out);
    }

    /// Tries again if the disk was full.
    pub(crate) fn retry(&mut self, out: &mut Out) {
        if std::mem::take(&mut self.found_no_room) {
            self.write(out);
        }
    }

    fn write(&self, out: &mut Out) {
        let bytes = self.unsaved.clone().unwrap_or_default();
        out.disk(WRITE, &self.file, DiskOperation::Write { offset: self.end, bytes });
    }

    pub(crate) fn hear(&mut self, answer: DiskAnswer, out: &mut Out) -> Option<Progress> {
        match (answer.id, answer.outcome) {
            (_, DiskOutcome::Read(bytes)) => return Some(Progress::Loaded(self.decode(&bytes))),
            (_, DiskOutcome::Full) => self.found_no_room = true,
            (WRITE, _) => out.disk(SYNC, &self.file, DiskOperation::Sync),
            _ => {
                self.end += self.unsaved.take()?.len() as u64;
                return Some(Progress::Saved);
            }
        }
        None
    }

    fn decode(&mut self, bytes: &[u8]) -> Vec<Record> {
        let (mut records, mut rest) = (Vec::new(), bytes);
        while let Ok(((checksum, body), after)) = postcard::take_from_bytes::<(u64, &[u8])>(rest)
            && checksum == xxh3_64(body)
        {
            records.push(postcard::from_bytes(body).expect("the checksum was right"));
            rest = after;
        }
        self.end = (bytes.len() - rest.len()) as u64;
        records
    }
}
