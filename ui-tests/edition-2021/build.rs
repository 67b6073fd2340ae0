#[path = "../fragment_cases.rs"]
mod fragment_cases;

fn main() {
    println!("cargo::rustc-env=GPU_RANGE_DOMAIN=older");
    fragment_cases::write();
}
