//! An inference server with its own clients. `server 200` answers 200 requests and exits, and
//! `server` runs until it is stopped.

mod clients;
mod engine;

use engine::{Engine, Job};
use gpu_range::{gpu_range, item_range};
use std::{env, io};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::mpsc,
};
use tokio_stream::{StreamExt, wrappers::UnboundedReceiverStream};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let requests = env::args().nth(1).map_or(Ok(u64::MAX), |count| count.parse());
    let requests = requests.map_err(|_| "usage: server [NUMBER OF REQUESTS]")?;
    #[cfg(feature = "prometheus")]
    let _recorder = {
        let exporter = metrics_exporter_prometheus::PrometheusBuilder::new();
        exporter.with_http_listener(([127, 0, 0, 1], 9464)).install()?;
        gpu_range::recorder::Recorder::in_memory()?
    };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let clients = tokio::spawn(clients::run(listener.local_addr()?, requests));
    let engine = Engine::spawn();
    for id in 0..requests {
        let (socket, _) = listener.accept().await?;
        tokio::spawn(serve(id, socket, engine.clone()));
    }
    Ok(clients.await??)
}

/// Reads a line, and answers with a line for each token.
#[gpu_range("request", start_end, correlation = id)]
async fn serve(id: u64, mut socket: TcpStream, engine: Engine) -> io::Result<()> {
    let mut line = String::new();
    BufReader::new(&mut socket).read_line(&mut line).await?;
    let mut prompt = Vec::new();
    tokenizer::encode(&line, |token| prompt.push(token));

    let (reply, tokens) = mpsc::unbounded_channel();
    engine.submit(Job { id, prompt, reply });
    let mut tokens = item_range!("next token", UnboundedReceiverStream::new(tokens));
    while let Some(token) = tokens.next().await {
        send(&mut socket, token).await?;
    }
    Ok(())
}

#[gpu_range]
async fn send(socket: &mut TcpStream, token: u32) -> io::Result<()> {
    socket.write_all(format!("{token}\n").as_bytes()).await
}
