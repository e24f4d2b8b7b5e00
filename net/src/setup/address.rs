//! `HOST:PORT` as people write it.

use std::io;
use std::net::SocketAddr;

/// Refuses text that no lookup could turn into an address, and gives its port.
pub(super) fn check(text: &str) -> io::Result<u16> {
    if let Ok(address) = text.parse::<SocketAddr>() {
        return Ok(address.port());
    }
    let invalid = |reason: &str| io::Error::new(io::ErrorKind::InvalidInput, reason);
    let (host, port) = text.rsplit_once(':').ok_or_else(|| invalid("it has no port; write HOST:PORT"))?;
    if host.contains(':') && !host.contains('/') {
        return Err(invalid("write an IPv6 address and its port as [::1]:7946"));
    }
    if host.is_empty() || !host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)) {
        return Err(invalid("it has no valid host; write HOST:PORT"));
    }
    if host.chars().all(|c| c.is_ascii_digit() || c == '.') && host.parse::<std::net::Ipv4Addr>().is_err() {
        return Err(invalid("its host is not a valid IPv4 address"));
    }
    port.parse().map_err(|_| invalid("its port is not a number up to 65535"))
}

/// Every address of `HOST:PORT`. There is at least one.
pub(crate) async fn resolve(text: String) -> io::Result<Vec<SocketAddr>> {
    check(&text)?;
    let found: Vec<_> = tokio::net::lookup_host(text).await?.collect();
    if found.is_empty() { Err(io::Error::other("the name has no address")) } else { Ok(found) }
}

/// The lowest address of `HOST:PORT`, which is IPv4 if it has one. Every node that resolves a name picks the same.
pub(crate) async fn resolve_one(text: &str) -> io::Result<SocketAddr> {
    let found = resolve(text.trim().to_owned()).await?;
    Ok(found.iter().copied().fold(found[0], SocketAddr::min))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn malformed_addresses_are_refused_with_the_cause() {
        for (text, cause) in [
            ("db", "no port"),
            (":7946", "no valid host"),
            ("tcp://db:1", "no valid host"),
            ("::1:7946", "[::1]:7946"),
            ("127.0.0.256:1", "IPv4"),
            ("127.0.0.1:70000", "65535"),
        ] {
            let error = check(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
        assert_eq!((check("[::1]:1").unwrap(), check("web-0.web:2").unwrap()), (1, 2));
    }
}
