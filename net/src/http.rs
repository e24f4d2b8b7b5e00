//! The optional HTTP port: `/metrics`, `/ready` and `/live`. It only reads, and answers one request a connection.

use std::sync::Arc;

use quorate_core::Status;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::metrics;
use crate::node::Node;
use crate::transport::{Broken, Rejection, accept_each};

const LONGEST_HEAD: u64 = 8 << 10;

pub(crate) async fn listen(listener: TcpListener, node: Arc<Node>) {
    accept_each(listener, node.metrics.clone(), |stream, ticket| ticket.spend(serve(stream, node.clone()))).await;
}

async fn serve(mut stream: TcpStream, node: Arc<Node>) -> Result<(), Broken> {
    let request = request_line(&mut stream).await?;
    let [method, target, _version] = request.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err(Rejection::Garbage.into());
    };
    let (status, body) = match (method, target.split_once('?').map_or(target, |(path, _)| path)) {
        ("GET" | "HEAD", "/metrics") => ("200 OK", metrics::render(&node)),
        ("GET" | "HEAD", "/live") => ("200 OK", "live\n".to_owned()),
        ("GET" | "HEAD", "/ready") => match node.state().status() {
            Status::Up => ("200 OK", "up\n".to_owned()),
            other => ("503 Service Unavailable", format!("{other}\n")),
        },
        ("GET" | "HEAD", _) => ("404 Not Found", "try /metrics, /ready or /live\n".to_owned()),
        _ => ("405 Method Not Allowed", "only GET and HEAD are served\n".to_owned()),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\nContent-Length: {}\r\n\
         Allow: GET, HEAD\r\nConnection: close\r\n\r\n{}",
        body.len(),
        if method == "HEAD" { "" } else { &body },
    );
    Ok(stream.write_all(response.as_bytes()).await?)
}

/// Reads the headers too, since closing a connection with unread bytes resets it.
async fn request_line(stream: &mut TcpStream) -> Result<String, Broken> {
    let (mut reader, mut head) = (BufReader::with_capacity(1024, stream).take(LONGEST_HEAD), Vec::new());
    while !head.ends_with(b"\r\n\r\n") && !head.ends_with(b"\n\n") {
        match reader.read_until(b'\n', &mut head).await? {
            0 if head.is_empty() => return Err(Broken::Closed),
            0 if reader.limit() == 0 => return Err(Rejection::Oversized.into()),
            0 => return Err(Rejection::Truncated.into()),
            _ => {}
        }
    }
    Ok(String::from_utf8_lossy(&head).lines().next().unwrap_or_default().to_owned())
}
