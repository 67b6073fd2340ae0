//! The load: a request every 5 ms, of which one in 40 has a long prompt.

use std::{io, net::SocketAddr, time::Duration};
use tokio::{
    io::{AsyncWriteExt, copy, sink},
    net::TcpStream,
    task::JoinSet,
};

pub async fn run(server: SocketAddr, requests: u64) -> io::Result<()> {
    let mut replies = JoinSet::new();
    for request in 0..requests {
        let words = if request % 40 == 17 { 400 } else { 10 };
        let mut socket = TcpStream::connect(server).await?;
        socket.write_all(("word ".repeat(words) + "\n").as_bytes()).await?;
        replies.spawn(async move { copy(&mut socket, &mut sink()).await });
        while let Some(reply) = replies.try_join_next() {
            reply??;
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    replies.join_all().await.into_iter().try_for_each(|reply| reply.map(drop))
}
