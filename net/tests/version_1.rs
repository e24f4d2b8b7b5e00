//! A node still talks to a dialler of wire version 1, which is spelled out here with none of the crate's constants.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use quorate_net::Cluster;

const KEY: [u8; 32] = [0x11; 32];
const PREAMBLE: &[u8] = b"quorate\x01";
const MORE: u8 = 1;
const WANTS_RECEIPT: u8 = 2;

/// How `quorate members` opened a connection with `KEY`, recorded from version 0.1.0.
const OPENING: &[u8] = b"quorate\x01\x00\x30\
    \x42\x70\x54\x2a\x2a\x62\x3c\x7e\xda\x0b\xdf\xfe\x1b\x46\xdd\xbb\x82\x59\xe1\x46\xd7\x81\xd9\x53\
    \x9d\xb2\x2e\xfc\x28\x83\xdf\x2f\x7f\xdd\xf4\x85\x0c\xba\x88\xc0\x49\x10\x83\xfe\xdd\x50\x34\xb8";

/// Runs `visit` against a fresh node, off the node's runtime.
async fn visit_a_node(visit: fn(SocketAddr)) {
    let cluster = Cluster::builder("127.0.0.1:0").key("11".repeat(32).parse().unwrap()).start().await.unwrap();
    cluster.up().await.unwrap();
    let address = cluster.id().address;
    tokio::task::spawn_blocking(move || visit(address)).await.unwrap();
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

/// Shakes hands, sends `records`, and returns the first record that comes back.
fn exchange(address: SocketAddr, records: &[&[u8]]) -> Vec<u8> {
    let noise = snow::Builder::new("Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s".parse().unwrap());
    let mut noise = noise.prologue(PREAMBLE).unwrap().psk(0, &KEY).unwrap().build_initiator().unwrap();
    let (mut stream, verdict) = open(address, &[PREAMBLE, &sized(|room| noise.write_message(&[], room))].concat());
    assert_eq!(verdict, 0xc0);
    let advertised = read(&mut stream, |sealed, plain| noise.read_message(sealed, plain));
    assert_eq!(postcard::from_bytes(&advertised), Ok(address));

    let mut noise = noise.into_transport_mode().unwrap();
    for record in records {
        stream.write_all(&sized(|room| noise.write_message(record, room))).unwrap();
    }
    read(&mut stream, |sealed, plain| noise.read_message(sealed, plain))
}

#[tokio::test]
async fn a_recorded_opening_gets_the_same_verdicts() {
    visit_a_node(|address| {
        let mut other_key = OPENING.to_vec();
        *other_key.last_mut().unwrap() ^= 1;
        let verdicts = [OPENING, &other_key, b"quorate\xff"].map(|opening| open(address, opening).1);
        assert_eq!(verdicts, [0xc0, 0xc1, 0xc2]);
    })
    .await;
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
