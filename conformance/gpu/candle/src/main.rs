//! candle's Llama, unchanged, with random weights in the shape of Llama 3.2 1B. Its own `tracing`
//! spans become the ranges.

use candle_core::{DType, Device, Result, Shape, Tensor};
use candle_nn::{Init, VarBuilder, var_builder::SimpleBackend};
use candle_transformers::models::llama::{Cache, Config, Llama};
use gpu_range::{Capture, TracingLayer, scoped_range};
use std::time::Instant;
use tracing_subscriber::prelude::*;

const PROMPT: usize = 1024;
const TOKENS: usize = 32;
const REQUESTS: usize = 5;

struct RandomWeights;

impl SimpleBackend for RandomWeights {
    fn get(&self, shape: Shape, _: &str, _: Init, kind: DType, device: &Device) -> Result<Tensor> {
        Tensor::randn(0.0_f32, 0.02, shape, device)?.to_dtype(kind)
    }

    fn get_unchecked(&self, name: &str, _: DType, _: &Device) -> Result<Tensor> {
        candle_core::bail!("{name} has no known shape")
    }

    fn contains_tensor(&self, _: &str) -> bool {
        true
    }
}

fn request(model: &Llama, mut cache: Cache, prompt: &Tensor) -> Result<()> {
    let mut logits = scoped_range!("prefill", { model.forward(prompt, 0, &mut cache)? });
    for position in PROMPT..PROMPT + TOKENS {
        scoped_range!("decode", payload = position);
        logits = model.forward(&logits.argmax_keepdim(1)?, position, &mut cache)?;
    }
    scoped_range!("finish", { prompt.device().synchronize() })
}

fn main() -> Result<()> {
    tracing_subscriber::registry().with(TracingLayer::new()).init();
    let device = Device::new_cuda(0)?;
    let config = Config {
        hidden_size: 2048,
        intermediate_size: 8192,
        vocab_size: 128_256,
        num_hidden_layers: 16,
        num_attention_heads: 32,
        num_key_value_heads: 8,
        ..Config::config_7b_v2(false)
    };
    let weights = VarBuilder::from_backend(Box::new(RandomWeights), DType::BF16, device.clone());
    let model = Llama::load(weights, &config)?;
    let cache = Cache::new(true, DType::BF16, &config, &device)?;
    let prompt = Tensor::arange(0, PROMPT as u32, &device)?.unsqueeze(0)?;
    request(&model, cache.clone(), &prompt)?;
    // Kernels are loaded by now.
    let (_window, start) = (Capture::start(), Instant::now());
    (0..REQUESTS).try_for_each(|_| request(&model, cache.clone(), &prompt))?;
    println!("{:.1?} a request", start.elapsed() / REQUESTS as u32);
    Ok(())
}
