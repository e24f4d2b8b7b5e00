//! A node meets diallers of this release, of 0.1.0 and of later ones, spelled out with none of the crate's constants.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use quorate_net::{Cluster, Key, Remote};

const KEY: [u8; 32] = [0x11; 32];
const PREAMBLE: &[u8] = b"quorate\x02";
/// The oldest and the newest wire version of this release.
const VERSIONS: [u8; 2] = [2, 2];
const MORE: u8 = 1;
const WANTS_RECEIPT: u8 = 2;

/// How `quorate members` opened a connection with `KEY`, recorded from version 0.1.0.
const OLD_OPENING: &[u8] = b"quorate\x01\x00\x30\
    \x42\x70\x54\x2a\x2a\x62\x3c\x7e\xda\x0b\xdf\xfe\x1b\x46\xdd\xbb\x82\x59\xe1\x46\xd7\x81\xd9\x53\
    \x9d\xb2\x2e\xfc\x28\x83\xdf\x2f\x7f\xdd\xf4\x85\x0c\xba\x88\xc0\x49\x10\x83\xfe\xdd\x50\x34\xb8";

/// Runs `visit` against a fresh node, off the node's runtime.
async fn visit_a_node(visit: fn(SocketAddr)) -> Cluster {
    let cluster = Cluster::builder("127.0.0.1:0").key("11".repeat(32).parse().unwrap()).start().await.unwrap();
    cluster.up().await.unwrap();
    let address = cluster.id().address;
    tokio::task::spawn_blocking(move || visit(address)).await.unwrap();
    cluster
}

/// The connection, and the node's verdict on its first bytes.
fn open(address: SocketAddr, opening: &[u8]) -> (TcpStream, u8) {
    let (mut stream, mut verdict) = (TcpStream::connect(address).unwrap(), [0]);
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    stream.write_all(opening).unwrap();
    stream.read_exact(&mut verdict).unwrap();
    (stream, verdict[0])
}

fn sized(write: impl FnOnce(&mut [u8]) -> Result<usize, snow::Error>) -> Vec<u8> {
    let mut room = [0; 256];
    let length = write(&mut room).unwrap();
    [&(length as u16).to_be_bytes(), &room[..length]].concat()
}

fn read(stream: &mut TcpStream, decrypt: impl FnOnce(&[u8], &mut [u8]) -> Result<usize, snow::Error>) -> Vec<u8> {
    let (mut length, mut plain) = ([0; 2], [0; 256]);
    stream.read_exact(&mut length).unwrap();
    let mut sealed = vec![0; u16::from_be_bytes(length).into()];
    stream.read_exact(&mut sealed).unwrap();
    let length = decrypt(&sealed, &mut plain).unwrap();
    plain[..length].to_vec()
}

/// Shakes hands as a release that speaks `versions`.
fn greet(address: SocketAddr, versions: [u8; 2]) -> (TcpStream, snow::TransportState) {
    let noise = snow::Builder::new("Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s".parse().unwrap());
    let mut noise = noise.prologue(PREAMBLE).unwrap().psk(0, &KEY).unwrap().build_initiator().unwrap();
    let (mut stream, verdict) =
        open(address, &[PREAMBLE, &sized(|room| noise.write_message(&versions, room))].concat());
    assert_eq!(verdict, 0xc0);
    let greeting = read(&mut stream, |sealed, plain| noise.read_message(sealed, plain));
    assert_eq!(postcard::from_bytes(&greeting), Ok((VERSIONS, address)));
    (stream, noise.into_transport_mode().unwrap())
}

/// Sends `records` as a later release that still speaks this one's version, and returns the first that comes back.
fn exchange(address: SocketAddr, records: &[&[u8]]) -> Vec<u8> {
    let (mut stream, mut noise) = greet(address, [2, 3]);
    for record in records {
        stream.write_all(&sized(|room| noise.write_message(record, room))).unwrap();
    }
    read(&mut stream, |sealed, plain| noise.read_message(sealed, plain))
}

#[tokio::test]
async fn a_dialler_of_the_first_release_is_turned_away_in_its_own_words() {
    let node = visit_a_node(|address| assert_eq!(open(address, OLD_OPENING).1, 0xc2)).await;
    assert!(node.metrics().contains("{reason=\"old-wire\"} 1\n"), "{}", node.metrics());
}

#[tokio::test]
async fn a_listener_of_the_first_release_is_named() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let remote = Remote::new(listener.local_addr().unwrap(), Key::generate().unwrap());
    std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        stream.write_all(&[0xc2]).unwrap();
        let _ = stream.read_to_end(&mut Vec::new());
    });
    let error = remote.members().await.unwrap_err().to_string();
    assert!(error.contains("Quorate 0.1.0") && error.contains("full stop"), "{error}");
}

#[tokio::test]
async fn a_dialler_with_no_version_in_common_learns_the_range_and_nothing_more() {
    let node = visit_a_node(|address| assert_eq!(greet(address, [200, 201]).0.read(&mut [0]).unwrap(), 0)).await;
    assert!(node.metrics().contains("{reason=\"unknown-version\"} 1\n"), "{}", node.metrics());
}

#[tokio::test]
async fn a_request_in_two_records_is_answered() {
    visit_a_node(|address| {
        let (control, down, a_stranger) = ([0, 1], [MORE, 2], [0, 0, 127, 0, 0, 1, 7]);
        let reply = exchange(address, &[&control, &down, &a_stranger]);
        assert_eq!(reply[..2], [0, 3], "a whole message, which is a refusal");
        assert!(String::from_utf8_lossy(&reply).contains("no member"));
    })
    .await;
}

#[tokio::test]
async fn a_piece_of_a_frame_gets_its_receipt() {
    visit_a_node(|address| {
        let frames_from_a_peer = [0, 0, 0, 127, 0, 0, 1, 7];
        assert_eq!(exchange(address, &[&frames_from_a_peer, &[MORE | WANTS_RECEIPT, 1]]), [0]);
    })
    .await;
}
