/// Why some text is not a [`Node`](crate::Node), a [`Shard`](crate::explore::Shard) or a
/// [`Summary`](crate::explore::Summary), in a sentence.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(pub(crate) String);
