mod facade {
    pub use ::gpu_range as profiling;

    #[macro_export]
    macro_rules! stage {
        ($label:literal, $color:expr, $body:block) => {
            $crate::facade::profiling::scoped_range!($label, color = $color, $body)
        };
    }
}

#[facade::profiling::gpu_range(crate = facade::profiling)]
fn work(step: u32) -> u32 {
    stage!("stage {step}", "red", { step + 1 })
}

fn main() {
    assert_eq!(work(1), 2);
}
