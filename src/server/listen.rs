//! Turns `--web.listen-address` into a listening socket.

use std::{
    io::{self, ErrorKind},
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
};

use anyhow::anyhow;
use tokio::net::{TcpListener, TcpSocket, lookup_host};

const BACKLOG: u32 = 1024;
/// Left alone, the kernel buffers megabytes for a client that does not read, and charges them to the container.
const SEND_BUFFER: u32 = 128 * 1024;

pub async fn bind(address: &str) -> anyhow::Result<TcpListener> {
    let address = address.trim();
    bind_first(address).await.map_err(|error| {
        let remedy = match error.kind() {
            ErrorKind::AddrInUse => {
                "Stop the program that holds the port, or choose another with --web.listen-address"
            }
            ErrorKind::PermissionDenied => "Choose a port above 1023 with --web.listen-address",
            ErrorKind::AddrNotAvailable => {
                "Give --web.listen-address an address of this machine, or :PORT for all of them"
            }
            _ => "Give --web.listen-address as HOST:PORT or :PORT, such as 127.0.0.1:9753 or :9753",
        };
        anyhow!("cannot listen on {address:?}: {error}. {remedy}")
    })
}

async fn bind_first(address: &str) -> io::Result<TcpListener> {
    let mut result = Err(ErrorKind::AddrNotAvailable.into());
    for candidate in candidates(address).await? {
        result = listen(candidate);
        // A taken port ends the search: the same port in the other family would hide the clash.
        if !result
            .as_ref()
            .is_err_and(|error| error.kind() != ErrorKind::AddrInUse)
        {
            break;
        }
    }
    result
}

async fn candidates(address: &str) -> io::Result<Vec<SocketAddr>> {
    if let Some(Ok(port)) = address.strip_prefix(':').map(str::parse) {
        // The IPv6 wildcard takes IPv4 too, but a machine may have IPv6 turned off.
        return Ok(vec![
            (Ipv6Addr::UNSPECIFIED, port).into(),
            (Ipv4Addr::UNSPECIFIED, port).into(),
        ]);
    }
    if address.contains('/') {
        return Err(io::Error::other("it is a URL or a path, not an address"));
    }
    let mut found: Vec<_> = lookup_host(address).await?.collect();
    found.sort_by_key(SocketAddr::is_ipv6);
    Ok(found)
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() {
        TcpSocket::new_v4()
    } else {
        TcpSocket::new_v6()
    }?;
    socket.set_reuseaddr(true)?;
    socket.set_send_buffer_size(SEND_BUFFER)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn a_port_alone_means_every_interface() {
        let found = super::candidates(":9753").await.unwrap();
        assert_eq!(format!("{found:?}"), "[[::]:9753, 0.0.0.0:9753]");
    }
}
