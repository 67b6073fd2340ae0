//! A tiled matrix product on several threads, which shows each attribute of a range.
//!
//! `nsys profile -t nvtx target/release/tiled_product`

use gpu_range::{Color, gpu_range, mark, scoped_range};
use std::thread;

const SIZE: usize = 128;
const TILE: usize = 32;
const BRAND: Color = Color::rgb(0x76, 0xb9, 0x00);

#[gpu_range(color = "orange", payload = SIZE)]
fn product(a: &[f64], b: &[f64]) -> Vec<f64> {
    let mut c = vec![0.0; SIZE * SIZE];
    thread::scope(|scope| {
        for (index, band) in c.chunks_mut(TILE * SIZE).enumerate() {
            scope.spawn(move || {
                gpu_range::name_thread(format!("band {index}"));
                multiply_band(&a[index * TILE * SIZE..], b, band);
            });
        }
    });
    c
}

#[gpu_range("Band Σ", domain = "algebra", category = "compute", color = BRAND)]
fn multiply_band(a: &[f64], b: &[f64], band: &mut [f64]) {
    for first in (0..SIZE).step_by(TILE) {
        scoped_range!(
            "tile",
            group = "gemm",
            domain = "algebra",
            color = 0x80336699,
            payload = first as u32
        );
        for row in 0..TILE {
            for column in first..first + TILE {
                band[row * SIZE + column] =
                    (0..SIZE).map(|k| a[row * SIZE + k] * b[k * SIZE + column]).sum();
            }
        }
    }
}

#[gpu_range(category = "check", color = "#f80")]
fn report(c: &[f64]) {
    let trace: f64 = c.iter().step_by(SIZE + 1).sum();
    mark!("対角和 = {trace}", payload = trace);
    // A payload keeps its type.
    macro_rules! limits {
        ($($type:ty)*) => { $(mark!(name = stringify!($type), category = "limits", payload = <$type>::MAX);)* };
    }
    limits!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);
    println!("trace {trace}");
}

pub fn main() {
    let matrix = |period| (0..SIZE * SIZE).map(|index| (index % period) as f64).collect::<Vec<_>>();
    let (a, b) = scoped_range!("fill", { (matrix(7), matrix(5)) });
    report(&product(&a, &b));
}
