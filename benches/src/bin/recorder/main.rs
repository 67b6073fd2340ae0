//! Measures the recorder and the `gpu-range` command. `benches/recorder` builds and starts it.

mod command;
mod costs;
#[path = "../../table.rs"]
mod table;
mod workloads;

const MEASUREMENTS: [(&str, fn()); 4] = [
    ("tracy", costs::beside_tracy),
    ("threads", costs::first_hits),
    ("fork", costs::forked_child),
    ("report", command::report),
];

fn main() {
    let words: Vec<_> = std::env::args().skip(1).collect();
    if let [flag, name, size] = &words[..]
        && flag == "--run"
    {
        return workloads::run(name, size.parse().unwrap());
    }
    let names = MEASUREMENTS.map(|(name, _)| name);
    if let Some(word) = words.iter().find(|word| !names.contains(&&*word.to_lowercase())) {
        eprintln!("no measurement is called {word}: choose from {}", names.join(", "));
        std::process::exit(2);
    }
    for (name, measure) in MEASUREMENTS {
        if words.is_empty() || words.iter().any(|word| word.eq_ignore_ascii_case(name)) {
            measure();
        }
    }
}
