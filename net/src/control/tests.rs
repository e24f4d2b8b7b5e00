use tokio::net::TcpStream;

use super::*;
use crate::transport::{Purpose, dial};
use crate::{Cluster, Key, Status};

#[tokio::test]
async fn a_node_without_a_key_takes_no_command_from_the_network() {
    let cluster = Cluster::builder("127.0.0.1:0").start().await.unwrap();
    cluster.up().await.unwrap();
    let stream = TcpStream::connect(cluster.id().address).await.unwrap();
    let (mut channel, _) = dial(stream, &Key::OPEN, Purpose::Control).await.unwrap();
    channel.send(&Request::Leave).await.unwrap();
    assert!(matches!(channel.receive().await, Ok(Reply::Refused(_))));
    assert_eq!(cluster.status(), Status::Up);
}

#[test]
fn version_1_messages_keep_their_bytes() {
    let address = SocketAddr::from(([127, 0, 0, 1], 7));
    let purposes = [Purpose::Frames(address), Purpose::Control];
    assert_eq!(postcard::to_stdvec(&purposes).unwrap(), [0, 0, 127, 0, 0, 1, 7, 1]);
    let requests = [Request::Members, Request::Leave, Request::Down(address), Request::Recover];
    assert_eq!(postcard::to_stdvec(&requests).unwrap(), [0, 1, 2, 0, 127, 0, 0, 1, 7, 3]);
    let replies = [Reply::Stopped(Exit::Aborted), Reply::Accepted, Reply::Refused("no".to_owned())];
    assert_eq!(postcard::to_stdvec(&replies).unwrap(), [1, 5, 2, 3, 2, b'n', b'o']);
}
