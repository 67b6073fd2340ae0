//! A toy inference server on the CPU, traced by the built-in recorder.

use gpu_range::{Range, counter, gpu_range, mark, recorder::Recorder, scoped_range, start_range};
use std::{sync::mpsc, thread};

const WIDTH: usize = 192;

struct Model {
    layers: Vec<Vec<f32>>,
}

#[gpu_range(domain = "model")]
impl Model {
    fn load(depth: usize) -> Self {
        let weight = |index| ((index * 37 % 101) as f32 - 50.0) / 500.0;
        Self {
            layers: (0..depth)
                .map(|layer| (layer..).take(WIDTH * WIDTH).map(weight).collect())
                .collect(),
        }
    }

    #[gpu_range(color = "orange", fields(tokens = state.len() / WIDTH))]
    fn forward(&self, mut state: Vec<f32>) -> Vec<f32> {
        for (index, weights) in self.layers.iter().enumerate() {
            scoped_range!("layer", payload = index);
            state = matmul(&state, weights);
            scoped_range!("activate", { state.iter_mut().for_each(|x| *x = x.tanh()) });
        }
        state
    }
}

#[gpu_range(color = "#76b900")]
fn matmul(rows: &[f32], weights: &[f32]) -> Vec<f32> {
    let dot = |row: &[f32], column: &[f32]| row.iter().zip(column).map(|(a, b)| a * b).sum();
    rows.chunks(WIDTH)
        .flat_map(|row| weights.chunks(WIDTH).map(move |column| dot(row, column)))
        .collect()
}

fn serve(model: &Model, requests: mpsc::Receiver<(usize, Range)>) {
    for (tokens, in_flight) in requests {
        let output = model.forward(vec![0.5; tokens * WIDTH]);
        counter!("output energy", output.iter().map(|x| x * x).sum::<f32>());
        mark!("{tokens} tokens done");
        in_flight.end();
    }
}

fn main() -> std::io::Result<()> {
    // Under GPU_RANGE_TRACE a recording is running already.
    let is_recording = gpu_range::status().recorder.is_ok();
    let recorder = (!is_recording).then(|| Recorder::start("quickstart.json")).transpose()?;
    let model = &Model::load(3);
    thread::scope(|scope| {
        let queues = [0, 1].map(|worker| {
            let (queue, requests) = mpsc::channel();
            scope.spawn(move || {
                gpu_range::name_thread(format!("worker {worker}"));
                serve(model, requests);
            });
            queue
        });
        for (tokens, queue) in [48, 24, 16, 56].into_iter().zip(queues.iter().cycle()) {
            _ = queue.send((tokens, start_range!("request", payload = tokens)));
        }
    });
    if let Some(recorder) = recorder {
        println!("{}", recorder.finish()?);
    }
    Ok(())
}
