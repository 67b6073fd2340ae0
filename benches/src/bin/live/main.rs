//! Measures the recorder when it is left on. `benches/live` builds and starts it.

mod child;
mod costs;
mod soak;
#[allow(dead_code, reason = "its rows have other columns")]
#[path = "../../table.rs"]
mod table;

fn main() {
    let words: Vec<_> = std::env::args().skip(1).map(|word| word.to_lowercase()).collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => costs::beside_peers(),
        ["soak"] => soak::every_mode(),
        ["--run", "soak"] => soak::run(),
        ["--run", contender] => costs::run(contender),
        _ => {
            eprintln!("usage: benches/live [soak]");
            std::process::exit(2);
        }
    }
}
