//! A library with annotations. It knows nothing of profilers or of requests.
#![no_std]

use gpu_range::{gpu_range, item_range};

/// Calls `emit` with a token for each word.
#[gpu_range(domain = "tokenizer", fields(bytes = text.len()))]
pub fn encode(text: &str, emit: impl FnMut(u32)) {
    item_range!("word", domain = "tokenizer", verbose, text.split_whitespace().map(token))
        .for_each(emit);
}

fn token(word: &str) -> u32 {
    word.bytes().fold(0, |token: u32, byte| token.rotate_left(5) ^ u32::from(byte))
}
