use gpu_range::{gpu_range, gpu_range as profile};

struct Engine;

#[gpu_range]
impl Engine {
    #[profile(skip)]
    fn aliased(&self) {}
}

#[gpu_range]
#[gpu_range(color = "red")]
fn repeated() {}

fn main() {
    (Engine.aliased(), repeated());
}
