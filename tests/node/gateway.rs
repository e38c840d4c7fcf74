//! A company's proxy, which leads only to a GitHub server with a private certificate.

use std::io::{BufRead, BufReader, Write, copy};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread::spawn;

use runner_fleet_support::cluster::Cluster;

use crate::machine::{PRIVATE_HOST, free_port};

/// Returns the proxy's port. The certificate is `private.crt` in the cluster's folder.
pub fn start(cluster: &mut Cluster, github_port: u16) -> u16 {
    let request = format!(
        "req -x509 -newkey rsa:2048 -nodes -keyout private.key -out private.crt -subj /CN={PRIVATE_HOST} \
         -addext subjectAltName=DNS:{PRIVATE_HOST}"
    );
    cluster.folder.exec("openssl", &Vec::from_iter(request.split_whitespace())).ok();
    let secure_port = free_port();
    cluster.spawn(&format!(
        "socat OPENSSL-LISTEN:{secure_port},bind=127.0.0.1,fork,verify=0,cert=private.crt,key=private.key \
         TCP:127.0.0.1:{github_port}"
    ));
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = proxy.local_addr().unwrap().port();
    spawn(move || proxy.incoming().flatten().for_each(|client| drop(spawn(move || tunnel(client, secure_port)))));
    port
}

fn tunnel(mut client: TcpStream, port: u16) -> std::io::Result<()> {
    let mut reader = BufReader::new(client.try_clone()?);
    let head: String = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    if !head.starts_with(&format!("CONNECT {PRIVATE_HOST}:443 ")) {
        return client.write_all(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n");
    }
    let mut server = TcpStream::connect(("127.0.0.1", port))?;
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    let mut towards_server = server.try_clone()?;
    spawn(move || copy(&mut reader, &mut towards_server).and_then(|_| towards_server.shutdown(Shutdown::Write)));
    copy(&mut server, &mut client).and_then(|_| client.shutdown(Shutdown::Write))
}
