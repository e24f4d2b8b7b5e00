//! Quorate on tokio and real sockets.
