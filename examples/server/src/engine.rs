//! The thread that would drive the GPU. Each step gives every open request one more token.

use gpu_range::{counter, gpu_range, scoped_range};
use std::{hint::black_box, sync::mpsc, thread};
use tokio::sync::mpsc::UnboundedSender;

const LAYERS: usize = 8;
const REPLY_TOKENS: usize = 8;

pub struct Job {
    pub id: u64,
    pub prompt: Vec<u32>,
    pub reply: UnboundedSender<u32>,
}

#[derive(Clone)]
pub struct Engine(mpsc::Sender<Job>);

struct Sequence {
    reply: UnboundedSender<u32>,
    state: u32,
    remaining: usize,
}

impl Engine {
    pub fn spawn() -> Self {
        let (jobs, queue) = mpsc::channel();
        thread::spawn(move || {
            gpu_range::name_thread("engine");
            let mut open = Vec::new();
            while let Ok(first) = queue.recv() {
                step(&mut open, Some(first));
                while !open.is_empty() {
                    step(&mut open, queue.try_recv().ok());
                }
            }
        });
        Self(jobs)
    }

    pub fn submit(&self, job: Job) {
        self.0.send(job).expect("the engine runs for as long as it has a handle");
    }
}

#[gpu_range(batch, color = "orange", fields(sequences = open.len()))]
fn step(open: &mut Vec<Sequence>, new: Option<Job>) {
    open.extend(new.map(prefill));
    counter!("open sequences", open.len());
    for layer in 0..LAYERS {
        scoped_range!("layer", payload = layer);
        open.iter_mut().for_each(|sequence| sequence.state = compute(sequence.state));
    }
    open.retain_mut(|sequence| {
        sequence.remaining -= 1;
        sequence.reply.send(sequence.state).is_ok() && sequence.remaining > 0
    });
}

/// An id does not cross a channel by itself, so this range takes it from the job.
#[gpu_range(correlation = job.id, fields(shape = [1, job.prompt.len()]))]
fn prefill(job: Job) -> Sequence {
    let state = job.prompt.iter().fold(0, |state, token| compute(state ^ token));
    Sequence { reply: job.reply, state, remaining: REPLY_TOKENS }
}

/// Stands for a kernel.
fn compute(state: u32) -> u32 {
    (0..20_000).fold(state, |state, round| black_box(state.rotate_left(1) ^ round))
}
