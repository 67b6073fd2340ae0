//! A name in `.gz` is compressed, and keeps what a plain trace keeps.

use super::processes::in_fork;
use crate::names;
use flate2::read::MultiGzDecoder;
use gpu_range::{mark, recorder::Recorder, scoped_range};
use gpu_range_conformance::scenario;
use std::{fs, io, path::Path, process, thread, time::Duration};

fn unpacked(path: impl AsRef<Path>) -> io::Result<String> {
    io::read_to_string(MultiGzDecoder::new(fs::File::open(path)?))
}

fn is_compressed(path: impl AsRef<Path>) -> bool {
    let size = fs::metadata(&path).unwrap().len() as usize;
    unpacked(path).is_ok_and(|text| text.len() > 4 * size)
}

fn steps(count: usize) -> String {
    vec!["step"; count].join(" ")
}

#[test]
fn short_and_long_runs_are_compressed_whole() {
    let mut scenario = scenario(|| {
        let count = std::env::var("STEPS").unwrap().parse().unwrap();
        (0..count).for_each(|_: usize| scoped_range!("step", {}));
    });
    for (name, count) in [("t.json.gz", 60_000), ("t.json.gz", 200), ("T.GZ", 200)] {
        scenario.env("GPU_RANGE_TRACE", name).env("STEPS", count.to_string()).run();
        assert_eq!(names(&unpacked(scenario.path(name)).unwrap()), steps(count));
        assert!(is_compressed(scenario.path(name)));
    }
    assert_eq!(fs::read_dir(scenario.path("")).unwrap().count(), 2);
}

#[test]
fn a_trace_is_whole_while_it_runs() {
    scenario(|| {
        let _recorder = Recorder::start("t.json.gz").unwrap();
        for count in 1..=3 {
            scoped_range!("step", {});
            while !unpacked("t.json.gz")
                .is_ok_and(|text| text.ends_with("]\n") && names(&text) == steps(count))
            {
                thread::sleep(Duration::from_millis(5));
            }
        }
    })
    .run();
}

#[test]
fn a_forked_child_keeps_every_event_and_is_compressed_too() {
    let mut scenario = scenario(|| {
        mark!("parent");
        in_fork(|| {
            (0..5000).for_each(|_| scoped_range!("step", {}));
            while !is_compressed(format!("t.{}.json.gz", process::id())) {
                thread::sleep(Duration::from_millis(5));
            }
            mark!("last");
        });
    });
    scenario.env("GPU_RANGE_TRACE", "t.json.gz").run();
    let paths = fs::read_dir(scenario.path("")).unwrap().map(|file| file.unwrap().path());
    let mut traces: Vec<_> = paths.map(|path| names(&unpacked(path).unwrap())).collect();
    traces.sort();
    assert_eq!(traces, [format!("last {}", steps(5000)), "parent".into()]);
}

#[test]
fn ranks_know_each_others_compressed_traces() {
    let mut scenario = scenario(|| mark!("step"));
    for rank in ["0", "1", "0"] {
        scenario.env("GPU_RANGE_TRACE", "t.json.gz").env("RANK", rank).run();
    }
    assert_eq!(fs::read_dir(scenario.path("")).unwrap().count(), 2);
}
