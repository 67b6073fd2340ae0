#![deny(unused, missing_docs, non_snake_case)]
//! Each function draws the same warnings as its twin.

pub async fn plain(spare: u8, mut fixed: u8, (Upper, _): (u8, u8)) -> u8 {
    fixed + Upper
}

#[gpu_range::gpu_range]
pub async fn noted(spare: u8, mut fixed: u8, (Upper, _): (u8, u8)) -> u8 {
    fixed + Upper
}

fn main() {}
