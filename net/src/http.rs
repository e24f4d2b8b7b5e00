//! The optional HTTP port: `/metrics`, `/ready` and `/live`. It only reads, and answers one request a connection.

use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::{ALLOW, CONTENT_TYPE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use prometheus_client::encoding::prometheus_text;
use tokio::net::{TcpListener, TcpStream};

use crate::metrics;
use crate::node::Node;
use crate::transport::{Broken, Rejection, accept_each};

const LONGEST_HEAD: usize = 8 << 10;

pub(crate) async fn listen(listener: TcpListener, node: Arc<Node>) {
    accept_each(listener, node.metrics.clone(), |stream, ticket| ticket.spend(serve(stream, node.clone()))).await;
}

async fn serve(stream: TcpStream, node: Arc<Node>) -> Result<(), Broken> {
    let service = service_fn(|request| std::future::ready(respond(&request, &node)));
    let mut server = http1::Builder::new();
    server.keep_alive(false).half_close(true).max_buf_size(LONGEST_HEAD);
    server.serve_connection(TokioIo::new(stream), service).await.map_err(|error| match error {
        _ if error.is_parse_too_large() => Rejection::Oversized.into(),
        _ if error.is_parse() => Rejection::Garbage.into(),
        _ if error.is_incomplete_message() => Rejection::Truncated.into(),
        _ => Broken::Closed,
    })
}

fn respond(request: &Request<Incoming>, node: &Node) -> hyper::http::Result<Response<String>> {
    let (status, body) = match (request.method().as_str(), request.uri().path()) {
        ("GET" | "HEAD", "/metrics") => (StatusCode::OK, metrics::render(node)),
        ("GET" | "HEAD", "/live") => (StatusCode::OK, "live\n".to_owned()),
        ("GET" | "HEAD", "/ready") => match node.state().hindrance() {
            None => (StatusCode::OK, "up\n".to_owned()),
            Some(hindrance) => (StatusCode::SERVICE_UNAVAILABLE, hindrance + "\n"),
        },
        ("GET" | "HEAD", _) => (StatusCode::NOT_FOUND, "try /metrics, /ready or /live\n".to_owned()),
        _ => (StatusCode::METHOD_NOT_ALLOWED, "only GET and HEAD are served\n".to_owned()),
    };
    Response::builder()
        .status(status)
        .header(CONTENT_TYPE, prometheus_text::CONTENT_TYPE)
        .header(ALLOW, "GET, HEAD")
        .body(body)
}
