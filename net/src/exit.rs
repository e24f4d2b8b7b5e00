use quorate_core::StopReason;

/// How a node ended.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Exit {
    /// It left, and the others know.
    #[error("the node left the cluster")]
    Left,
    /// It was asked to leave, and `leave-deadline` passed before it heard of its removal.
    #[error("the node stopped at `leave-deadline`, without hearing that the others had removed it")]
    LeaveDeadline,
    /// It learned that the others had removed it.
    #[error("the others removed the node from the cluster")]
    Removed,
    /// It was declared down, perhaps by itself.
    #[error("the node was declared down")]
    Downed,
    /// The cluster would not admit it, for this reason.
    #[error("the cluster refused the node: {0}")]
    Refused(String),
    /// Its cluster is gone for good. Only an incarnation ends so: the node goes on at once as a new one.
    #[error("the node's cluster is gone for good")]
    Superseded,
    /// It was stopped without a leave. To the others that is a crash.
    #[error("the node was stopped without leaving")]
    Aborted,
}

impl Exit {
    /// The `reason` in trace lines.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::LeaveDeadline => "leave-deadline",
            Self::Removed => "removed",
            Self::Downed => "downed",
            Self::Refused(_) => "refused",
            Self::Superseded => "superseded",
            Self::Aborted => "crashed",
        }
    }

    pub(crate) fn of(reason: StopReason) -> Self {
        match reason {
            StopReason::Left => Self::Left,
            StopReason::LeaveDeadline => Self::LeaveDeadline,
            StopReason::Downed => Self::Downed,
            StopReason::Refused(reason) => Self::Refused(reason),
            StopReason::Superseded { .. } => Self::Superseded,
            _ => Self::Removed,
        }
    }
}
