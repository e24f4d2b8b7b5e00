use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::channel::MAX_PIECE;
use super::gate::MAX_STRANGERS;
use super::handshake::PREAMBLE;
use super::*;
use crate::Key;
use crate::metrics::Metrics;

const LIMIT: Duration = Duration::from_secs(60);

fn sender_address() -> SocketAddr {
    ([127, 0, 0, 1], 1).into()
}

fn parcel(bytes: Vec<u8>) -> Parcel {
    Parcel { size: bytes.len(), encode: Box::new(|_| bytes) }
}

async fn bind() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

struct Receiver {
    address: SocketAddr,
    key: Key,
    metrics: Arc<Metrics>,
    frames: mpsc::Receiver<Frame>,
}

impl Receiver {
    async fn start() -> Self {
        let ((listener, address), key, metrics) = (bind().await, Key::generate().unwrap(), Arc::<Metrics>::default());
        let (inbound, frames) = Inbound::new(vec![key.clone()], address, metrics.clone());
        tokio::spawn(inbound.listen(listener, |_| async { Ok(()) }));
        Self { address, key, metrics, frames }
    }

    fn sender(&self, patience: Duration) -> (Outbound, Arc<Metrics>) {
        let metrics = Arc::<Metrics>::default();
        (Outbound::new(self.key.clone(), sender_address(), patience, metrics.clone()), metrics)
    }

    async fn connect(&self) -> TcpStream {
        TcpStream::connect(self.address).await.unwrap()
    }

    async fn channel(&self) -> Channel {
        dial(self.connect().await, &self.key, Purpose::Frames(sender_address())).await.unwrap().0
    }

    async fn next(&mut self) -> Vec<u8> {
        let frame = timeout(LIMIT, self.frames.recv()).await.unwrap().unwrap();
        assert_eq!(frame.from, sender_address());
        frame.bytes
    }

    async fn rejects(&self, rejection: Rejection, count: u64) {
        let counted = async {
            while self.metrics.rejections.count(rejection) < count {
                sleep(Duration::from_millis(5)).await;
            }
        };
        let in_time = timeout(LIMIT, counted).await.is_ok();
        assert!(in_time, "{rejection:?}: {:?}", self.metrics.rejections.counts().collect::<Vec<_>>());
        assert!(self.frames.is_empty());
    }

    /// Sends one frame through a relay. Returns the relay's connection to the receiver, and all that went into it.
    async fn overhear(&mut self, frame: &[u8]) -> (TcpStream, Vec<u8>) {
        let ((relay, relay_address), (mut sender, _)) = (bind().await, self.sender(LIMIT));
        sender.send(relay_address, parcel(frame.to_vec()));
        let (mut near, mut far, mut heard) = (relay.accept().await.unwrap().0, self.connect().await, Vec::new());
        let (mut forth, mut back) = ([0; 512], [0; 512]);
        loop {
            tokio::select! {
                Ok(length) = near.read(&mut forth) => {
                    heard.extend(&forth[..length]);
                    far.write_all(&forth[..length]).await.unwrap();
                }
                Ok(length) = far.read(&mut back) => near.write_all(&back[..length]).await.unwrap(),
                delivered = self.next() => {
                    assert_eq!(delivered, frame);
                    return (far, heard);
                }
            }
        }
    }
}

#[tokio::test]
async fn frames_of_every_size_up_to_the_limit_arrive_whole() {
    let mut receiver = Receiver::start().await;
    let (mut sender, metrics) = receiver.sender(LIMIT);
    sender.send(receiver.address, parcel(vec![0; MAX_FRAME + 1]));
    assert_eq!(metrics.dropped_frames.load(Relaxed), 1);
    for size in [MAX_FRAME, 1, MAX_PIECE - 1, MAX_PIECE, MAX_PIECE + 1, 70_000] {
        let frame: Vec<u8> = (0..size).map(|index| (index % 251) as u8).collect();
        sender.send(receiver.address, parcel(frame.clone()));
        assert!(receiver.next().await == frame, "{size}");
    }
}

#[tokio::test]
async fn a_silent_peer_fills_only_its_own_queue() {
    let (mut receiver, (_silent, silent_address)) = (Receiver::start().await, bind().await);
    let (mut sender, metrics) = receiver.sender(LIMIT);
    for _ in 0..10 {
        sender.send(silent_address, parcel(vec![0; MAX_FRAME / 8]));
    }
    assert_eq!(metrics.dropped_frames.load(Relaxed), 2);
    sender.send(receiver.address, parcel(b"on time".to_vec()));
    assert_eq!(receiver.next().await, b"on time");
}

#[tokio::test]
async fn a_connection_that_stalls_is_replaced() {
    let (receiver, (listener, address)) = (Receiver::start().await, bind().await);
    let (mut sender, metrics) = receiver.sender(Duration::from_millis(300));
    let never_reading = async {
        let mut held = Vec::new();
        while held.len() < 2 {
            let stream = listener.accept().await.unwrap().0;
            held.extend(respond(stream, std::slice::from_ref(&receiver.key), address).await);
        }
    };
    let sending = async {
        for _ in 0..3000 {
            sender.send(address, parcel(b"anyone?".to_vec()));
            sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::select! {
        () = never_reading => assert!(metrics.stalled_connections.load(Relaxed) >= 1),
        () = sending => panic!("the sender kept its first connection"),
    }
}

#[tokio::test]
async fn the_last_frames_arrive_when_the_sender_flushes() {
    let mut receiver = Receiver::start().await;
    let (mut sender, _) = receiver.sender(LIMIT);
    sender.send(receiver.address, parcel(b"goodbye".to_vec()));
    sender.flush().await;
    drop(sender);
    assert_eq!(receiver.next().await, b"goodbye");
}

#[tokio::test]
async fn traffic_is_unreadable_and_cannot_be_replayed() {
    let (mut receiver, secret) = (Receiver::start().await, b"the secret frame");
    let (mut connection, heard) = receiver.overhear(secret).await;
    assert!(!heard.windows(secret.len()).any(|window| window == secret));

    let last_record = &heard[heard.len() - (2 + 1 + secret.len() + 16)..];
    connection.write_all(last_record).await.unwrap();
    receiver.rejects(Rejection::Corrupt, 1).await;

    let mut fresh = receiver.connect().await;
    fresh.write_all(&heard).await.unwrap();
    receiver.rejects(Rejection::Replayed, 1).await;
}

#[tokio::test]
async fn a_wrong_key_is_told_so() {
    let receiver = Receiver::start().await;
    for key in [Key::generate().unwrap(), Key::OPEN] {
        assert!(matches!(dial(receiver.connect().await, &key, Purpose::Control).await, Err(DialError::WrongKey)));
    }
    receiver.rejects(Rejection::WrongKey, 2).await;
}

#[tokio::test]
async fn bad_openings_are_counted_by_kind() {
    let receiver = Receiver::start().await;
    for (bytes, rejection) in [
        (b"GET / HTTP/1.1\r\n\r\n".to_vec(), Rejection::Garbage),
        (b"quorate\x01".to_vec(), Rejection::OldWire),
        (b"quorate\x63".to_vec(), Rejection::UnknownVersion),
        ([&PREAMBLE[..], &[0, 48, 1, 2, 3]].concat(), Rejection::Truncated),
        ([&PREAMBLE[..], &[0xff, 0xff]].concat(), Rejection::Oversized),
        ([&PREAMBLE[..], &[0, 0]].concat(), Rejection::WrongKey),
    ] {
        receiver.connect().await.write_all(&bytes).await.unwrap();
        receiver.rejects(rejection, 1).await;
    }
}

#[tokio::test]
async fn even_a_peer_with_the_key_cannot_send_half_a_frame_or_an_endless_one() {
    let receiver = Receiver::start().await;
    receiver.channel().await.writer.record(b"half", true, false).await.unwrap();
    receiver.rejects(Rejection::Truncated, 1).await;

    let mut channel = receiver.channel().await;
    for _ in 0..=MAX_FRAME / MAX_PIECE {
        let _ = channel.writer.record(&[0; MAX_PIECE], true, false).await;
    }
    receiver.rejects(Rejection::Oversized, 1).await;
}

#[tokio::test]
async fn idle_connections_are_bounded_and_lock_nobody_out() {
    let (mut receiver, mut idle) = (Receiver::start().await, Vec::new());
    for _ in 0..MAX_STRANGERS + 20 {
        idle.push(receiver.connect().await);
    }
    let (mut sender, _) = receiver.sender(LIMIT);
    sender.send(receiver.address, parcel(b"let me in".to_vec()));
    assert_eq!(receiver.next().await, b"let me in");
    for mut connection in idle {
        assert_eq!(timeout(LIMIT, connection.read(&mut [0])).await.unwrap().unwrap(), 0);
    }
    receiver.rejects(Rejection::Crowded, 1).await;
    receiver.rejects(Rejection::Idle, 1).await;
}
