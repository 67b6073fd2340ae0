//! Prints one table of gpu-range beside its peers.
//! `benches/run` builds and starts it.

mod contenders;
mod footprint;
mod rows;
mod sites;
mod table;

use gpu_range_conformance::{cargo, itt_collector, nsys, nsys_profile, shared_library, stdout};
use rows::{SETTINGS, Setting};
use std::{
    collections::{BTreeMap, HashMap},
    env,
    hash::{BuildHasher, RandomState},
    path::Path,
    process::Command,
};
use table::{figure, print_row};

fn main() {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--measure", setting, scale] => measure(setting, scale.parse().unwrap()),
        ["--run", name, count] => contenders::events(name)(count.parse().unwrap()),
        ["--start-up"] => footprint::print_start_up(),
        ref words => {
            let names = || SETTINGS.iter().map(|setting| setting.name).chain(["footprint"]);
            let chosen: Vec<_> = words.iter().filter(|word| **word != "--large").collect();
            if let Some(word) =
                chosen.iter().find(|word| !names().any(|name| name.eq_ignore_ascii_case(word)))
            {
                eprintln!(
                    "no setting is called {word}: choose from {}",
                    names().collect::<Vec<_>>().join(", ")
                );
                std::process::exit(2);
            }
            let is_chosen = |name: &str| {
                chosen.is_empty() || chosen.iter().any(|word| word.eq_ignore_ascii_case(name))
            };
            println!(
                "| Setting | What | gpu-range | Peer | Its cost | Ratio | Of means |\n|---|---|--:|---|--:|--:|--:|"
            );
            for setting in SETTINGS.iter().filter(|setting| is_chosen(setting.name)) {
                print_rows(setting, if words.contains(&"--large") { 10 } else { 1 });
            }
            // Tracy starts threads in any program that links it, so its row has a program of its own.
            if is_chosen("recorder") {
                let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
                let run = ["run", "-q", "--profile", profile, "--bin", "recorder", "tracy"];
                print!("{}", stdout(cargo().args(run).current_dir(env!("CARGO_MANIFEST_DIR"))));
            }
            if is_chosen("footprint") {
                footprint::print_rows();
            }
        }
    }
}

/// Runs in a process of its own, under the setting's tool. Contenders take turns, so that drift
/// in the machine's speed falls on all alike.
fn measure(name: &str, scale: u64) {
    let setting = SETTINGS.iter().find(|setting| setting.name == name).unwrap();
    let status = gpu_range::status();
    let attached = [("nsys", status.nvtx), ("ROCTx", status.roctx), ("ITT", status.itt)];
    for (tool, state) in attached {
        assert_eq!(state.is_ok(), name.starts_with(tool), "{tool}: {state:?}");
    }
    // Unoptimised code is slow enough to time in a tenth of the rounds.
    let (count, thinning) =
        (setting.count * scale, if cfg!(debug_assertions) { 10 } else { scale });
    let contenders =
        setting.rows.iter().flat_map(|[_, ours, _, theirs]| [*ours, *theirs]).chain(["empty"]);
    let mut samples: BTreeMap<_, _> = contenders.map(|contender| (contender, Vec::new())).collect();
    for round in 0..=(setting.rounds / thinning as usize).max(3) {
        // A tool goes on working after a contender's turn, so each round has another order.
        let mut turns: Vec<_> = samples.iter_mut().collect();
        let order = RandomState::new();
        turns.sort_by_key(|(contender, _)| order.hash_one(contender));
        for (contender, samples) in turns {
            let nanoseconds = contenders::run(contender, count).as_secs_f64() * 1e9 / count as f64;
            // The first round registers names and warms caches.
            samples.extend((round > 0).then_some(nanoseconds));
        }
    }
    for (contender, mut samples) in samples {
        samples.sort_by(f64::total_cmp);
        let mean = samples.iter().sum::<f64>() / samples.len() as f64;
        println!("cost {contender} {} {mean}", samples[samples.len() / 2]);
    }
}

fn print_rows(setting: &Setting, scale: u64) {
    let folder = tempfile::tempdir().unwrap();
    let (program, peers) =
        (env::current_exe().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("peers"));
    let (mut command, library) = (Command::new(&program), folder.path().join("idle.so"));
    match setting.name {
        "nsys" | "nsys-batch" | "nsys-all" => {
            command = nsys_profile(&nsys(), &folder.path().join("report"));
            let batch = if setting.name == "nsys-all" { "all" } else { "" };
            command.arg(program).env("GPU_RANGE_FILTER", "-excluded").env("GPU_RANGE_BATCH", batch)
        }
        "ROCTx" => command
            .env("GPU_RANGE_ROCTX", shared_library(&peers.join("idle_roctx.c"), library, ["-O2"])),
        "ITT" => command
            .env("INTEL_LIBITTNOTIFY64", itt_collector(Some(&peers.join("idle_itt.c")), library)),
        _ => &mut command,
    };
    let output =
        stdout(command.args(["--measure", setting.name, &scale.to_string()]).current_dir(&folder));
    let costs: HashMap<_, [f64; 2]> = output
        .lines()
        .filter_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
            ["cost", contender, median, mean] => {
                Some((contender, [median, mean].map(|n| n.parse().unwrap())))
            }
            _ => None,
        })
        .collect();
    let over_empty =
        |contender| [0, 1].map(|which| costs[contender][which] - costs["empty"][which]);
    for [what, ours, peer, theirs] in setting.rows {
        let ([ours, our_mean], [theirs, their_mean]) = (over_empty(ours), over_empty(theirs));
        let means = format!("{}x", figure(their_mean / our_mean));
        print_row(setting.name, what, ours, "ns", peer, theirs, &means);
    }
}
