//! Real kernels on two streams.
//!
//! `GPU_RANGE_TRACE=cuda.json cargo run --release --features cuda --bin cuda` shows them on GPU
//! tracks. Under `nsys profile -c cudaProfilerApi`, the warm-up is left out.

mod kernels;

use cudarc::driver::{CudaContext, DriverError};
use gpu_range::{device, gpu_range, scoped_range};
use kernels::Kernel;

#[gpu_range(batch, payload = index)]
fn step(index: u32, attention: &mut Kernel, experts: &mut Kernel) -> Result<(), DriverError> {
    scoped_range!("attention", stream = attention.stream, { attention.launch(200_000)? });
    scoped_range!("experts", stream = experts.stream);
    (0..4).try_for_each(|_| experts.launch(80_000))
}

#[gpu_range(capture, sync)]
fn steady_state(attention: &mut Kernel, experts: &mut Kernel) -> Result<(), DriverError> {
    (1..=8).try_for_each(|index| step(index, attention, experts))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpus = device::list();
    for gpu in &gpus {
        println!(
            "{}: {}",
            gpu.name,
            gpu.ids.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        );
    }
    if gpus.iter().all(|gpu| gpu.cuda_ordinal.is_none()) {
        return Err("this example needs an NVIDIA GPU and its driver".into());
    }
    let context = CudaContext::new(0)?;
    let mut attention = Kernel::new("attention", &context.new_stream()?)?;
    let mut experts = Kernel::new("experts", &context.new_stream()?)?;
    device::name_stream(&attention.stream, "attention");
    device::name_stream(&experts.stream, "experts");

    let (warm_up, time) = device::timed(|| step(0, &mut attention, &mut experts))?;
    warm_up?;
    println!("the warm-up took {time:.2?}");
    Ok(steady_state(&mut attention, &mut experts)?)
}
