//! Runs one of the workloads of `check-kernels`.

mod workloads;

fn main() {
    workloads::run(&std::env::args().skip(1).collect::<Vec<_>>().join(" "));
}
