//! What annotations cost besides time per event: instructions, bytes, start-up and build time.

use crate::{
    sites,
    table::{figure, print_row},
};
use gpu_range_conformance::{cargo, run, stdout};
use std::{env, fs, hint::black_box, path::Path, process::Command, time::Instant};

pub fn print_rows() {
    let row =
        |what, ours, unit, peer, theirs| print_row("footprint", what, ours, unit, peer, theirs, "");
    let alone =
        |what, cost, unit| println!("| footprint | {what} | {} {unit} | | | | |", figure(cost));

    let theirs = instructions("cpp_range", "empty");
    row("idle range", instructions("range", "empty"), "instr.", "nvtx3.hpp", theirs);
    row(
        "idle range, large body",
        instructions("annotated_calls", "plain_calls"),
        "instr.",
        "nvtx3.hpp",
        theirs,
    );
    row("idle formatted label", instructions("formatted", "empty"), "instr.", "nvtx3.hpp", theirs);

    black_box(sites::hundred_formatted_sites as fn(u64) -> u64);
    let theirs = bytes_per_site("cpp_hundred_sites");
    row("code of a site", bytes_per_site("hundred_sites"), "B", "nvtx3.hpp", theirs);
    alone("code of a formatted site", bytes_per_site("hundred_formatted_sites"), "B");

    #[gpu_range::gpu_range]
    fn annotated(x: f32) -> f32 {
        x * 0.5 + 1.0
    }
    let plain = per_float(|x| x * 0.5 + 1.0);
    row("idle range in a tiny function, per float", per_float(annotated), "ns", "no range", plain);

    let start_up = |_| {
        stdout(Command::new(env::current_exe().unwrap()).arg("--start-up")).trim().parse().unwrap()
    };
    let mut samples: Vec<f64> = (0..51).map(start_up).collect();
    samples.sort_by(f64::total_cmp);
    alone("first hit, with no tool", samples[25], "µs");

    let runtime = Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtime");
    let ours = format!("gpu-range = {{ path = {runtime:?} }}");
    let range = "gpu_range::scoped_range!(\"main\");";
    let (by_path, ours) = (build(&ours, range, true), build(&ours, range, false));
    let theirs = build("nvtx = \"2\"", "let _range = nvtx::LocalRange::new(c\"main\");", false);
    let older = build("nvtx = \"1.3\"", "let _range = nvtx::range!(\"main\");", false);
    let (_, plain) = build("", "", false);
    row("clean debug build", ours.0, "s", "`nvtx` 2.0", theirs.0);
    row("clean debug build", ours.0, "s", "`nvtx` 1.3", older.0);
    row("clean debug build, as a path dependency", by_path.0, "s", "`nvtx` 2.0", theirs.0);
    row("added to a stripped binary", ours.1 - plain, "KiB", "`nvtx` 2.0", theirs.1 - plain);
}

pub fn print_start_up() {
    black_box(Instant::now().elapsed());
    let start = Instant::now();
    gpu_range::mark!("first");
    println!("{}", start.elapsed().as_secs_f64() * 1e6);
}

/// In a loop that the compiler would vectorise.
fn per_float(map: impl Fn(f32) -> f32) -> f64 {
    let mut floats = [1.0; 4096];
    let mut sample = || {
        let start = Instant::now();
        (0..100).for_each(|_| black_box(&mut floats[..]).iter_mut().for_each(|x| *x = map(*x)));
        start.elapsed().as_secs_f64() * 1e9 / (100 * floats.len()) as f64
    };
    (0..21).map(|_| sample()).fold(f64::MAX, f64::min)
}

/// For each event, over the baseline's, as callgrind counts them.
fn instructions(contender: &str, baseline: &str) -> f64 {
    const EVENTS: f64 = 800_000.0;
    let folder = tempfile::tempdir().unwrap();
    let total = |name: &str, count: f64| -> f64 {
        let mut command = Command::new("valgrind");
        command
            .args(["--tool=callgrind", "--callgrind-out-file=out"])
            .arg(env::current_exe().unwrap());
        run(command.args(["--run", name, &count.to_string()]).current_dir(&folder));
        let profile = fs::read_to_string(folder.path().join("out")).unwrap();
        profile.lines().find_map(|line| line.strip_prefix("totals: ")).unwrap().parse().unwrap()
    };
    let each = |name| (total(name, 2.0 * EVENTS) - total(name, EVENTS)) / EVENTS;
    each(contender) - each(baseline)
}

/// Of a function with 100 sites, its cold parts included.
fn bytes_per_site(function: &str) -> f64 {
    let symbols = stdout(
        Command::new("nm").args(["--print-size", "--radix=d"]).arg(env::current_exe().unwrap()),
    );
    let size = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [_, size, _, name] if name.split('.').next() == Some(function) => size.parse::<f64>().ok(),
        _ => None,
    };
    symbols.lines().filter_map(size).sum::<f64>() / 100.0
}

/// A new crate's seconds to build from clean, and the KiB of its stripped release binary. Cargo
/// builds a path dependency incrementally, and one from a registry or git not.
fn build(dependency: &str, body: &str, is_incremental: bool) -> (f64, f64) {
    let folder = tempfile::tempdir().unwrap();
    let manifest = format!(
        "[package]\nname = \"new\"\nedition = \"2024\"\n[profile.release]\nstrip = true\n[dependencies]\n{dependency}"
    );
    fs::create_dir(folder.path().join("src")).unwrap();
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.path().join("src/main.rs"), format!("fn main() {{ {body} }}")).unwrap();
    let cargo = |arguments: &[&str]| {
        let mut command = cargo();
        command.envs((!is_incremental).then_some(("CARGO_INCREMENTAL", "0")));
        run(command.args(arguments).env_remove("CARGO_TARGET_DIR").current_dir(&folder))
    };
    cargo(&["fetch"]);
    let start = Instant::now();
    cargo(&["build", "--offline"]);
    let seconds = start.elapsed().as_secs_f64();
    cargo(&["build", "--offline", "--release"]);
    (seconds, fs::metadata(folder.path().join("target/release/new")).unwrap().len() as f64 / 1024.0)
}
