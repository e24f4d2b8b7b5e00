/// A request to the machine's disk, which outlives its processes. Requests are served in order, and each is answered.
///
/// A change is safe once a later [`DiskOperation::Sync`] of its file has been answered. When the process ends, any
/// other change may be kept, lost or torn.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DiskRequest {
    /// Comes back in the answer.
    pub id: u64,
    /// Any name. A file that was never written is empty.
    pub file: String,
    /// What to do with it.
    pub operation: DiskOperation,
}

/// What a [`DiskRequest`] asks for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DiskOperation {
    /// Read the whole file, with the changes that are not yet synced.
    Read,
    /// Write at a place in the file. A gap before that place reads as zeros.
    Write {
        /// The place of the first byte.
        offset: u64,
        /// What to write.
        bytes: Vec<u8>,
    },
    /// Write at the end of the file.
    Append(Vec<u8>),
    /// Cut the file down to at most this length.
    Truncate(u64),
    /// Make every earlier change to the file safe.
    Sync,
}

/// The disk's answer to a [`DiskRequest`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DiskAnswer {
    /// The request's `id`.
    pub id: u64,
    /// What the disk did.
    pub outcome: DiskOutcome,
}

/// What a disk did with a request.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DiskOutcome {
    /// The write, truncation or sync is done.
    Done,
    /// The file holds these bytes.
    Read(Vec<u8>),
    /// The write needed more room than there is, and changed nothing.
    Full,
}
