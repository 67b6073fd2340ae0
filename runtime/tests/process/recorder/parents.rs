//! `Parent`, in the recorder's tree.

use crate::{events, traced};
use gpu_range::{Parent, gpu_range, recorder::Recorder, scoped_range};
use gpu_range_conformance::scenario;
use rayon::prelude::*;
use std::{collections::BTreeMap, thread};

/// How many ranges each path has.
fn paths(trace: &str) -> Vec<String> {
    let (mut labels, mut paths, mut counts) = (Vec::new(), vec![String::new()], BTreeMap::new());
    for event in events(trace) {
        let number = |name| event["args"][name].as_u64().unwrap() as usize;
        match (event["name"].as_str().unwrap(), event["node"].as_u64()) {
            ("gpu_range_row", _) => {
                labels.push(event["args"]["label"].as_str().unwrap().to_owned())
            }
            ("gpu_range_node", _) => {
                paths.push(format!("{}/{}", paths[number("parent")], labels[number("row")]))
            }
            (_, Some(node)) if event["ph"] != "B" => {
                *counts.entry(paths[node as usize].clone()).or_insert(0) += 1
            }
            _ => {}
        }
    }
    counts.iter().map(|(path, count)| format!("{path} x{count}")).collect()
}

fn requests() {
    let (pool, top) =
        (rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap(), Parent::current());
    let request = |id: u64| {
        scoped_range!("{}", "request", parent = top, correlation = id);
        let parent = Parent::current();
        (0..16).into_par_iter().for_each(|_| {
            scoped_range!("chunk", parent = parent, fields(owner = id));
            scoped_range!("library", fields(owner = id), { thread::yield_now() });
        });
    };
    pool.install(|| (0..200).into_par_iter().for_each(request));
}

#[test]
fn stolen_work_keeps_its_own_path_and_id() {
    let mut scenario = scenario(|| scoped_range!("main", { requests() }));
    for (filter, window, expected) in [
        (
            "",
            "",
            &[
                "/main x1",
                "/main/request x200",
                "/main/request/chunk x3200",
                "/main/request/chunk/library x3200",
            ][..],
        ),
        ("-chunk", "", &["/main x1", "/main/request x200", "/main/request/library x3200"]),
        (
            "",
            "every:10:request",
            &["/request x20", "/request/chunk x320", "/request/chunk/library x320"],
        ),
    ] {
        traced(&mut scenario).env("GPU_RANGE_FILTER", filter).env("GPU_RANGE_WINDOW", window).run();
        let trace = scenario.read("trace.json");
        assert_eq!(paths(&trace), expected);
        let ids = events(&trace).into_iter().map(|event| event["args"].clone());
        assert!(
            ids.filter(|ids| ids["owner"].is_u64()).all(|ids| ids["owner"] == ids["correlation"])
        );
    }
}

#[test]
fn a_call_that_is_sampled_after_it_was_stolen_leaves_its_host_s_path() {
    let mut scenario = scenario(|| {
        for _ in 0..100 {
            let other = gpu_range::start_range!("call elsewhere");
            scoped_range!("call of the host");
            drop(other);
            scoped_range!("call stolen", parent = Parent::default());
        }
    });
    traced(&mut scenario).env("GPU_RANGE_WINDOW", "every:2:call*").run();
    let mut paths = paths(&scenario.read("trace.json"));
    paths.retain(|path| path.contains("stolen"));
    assert!(paths.len() == 1 && paths[0].starts_with("/call stolen x"), "{paths:?}");
}

#[test]
fn a_path_crosses_any_number_of_threads_in_any_order() {
    #[gpu_range(parent = parent)]
    fn hop(parent: Parent, next: &[std::sync::mpsc::Sender<Parent>]) {
        next.first().into_iter().for_each(|next| next.send(Parent::current()).unwrap());
    }
    let scenario = scenario(|| {
        let stale = scoped_range!("earlier", {
            (Recorder::in_memory().unwrap(), scoped_range!("x", { Parent::current() })).1
        });
        let recorder = Recorder::start("trace.json").unwrap();
        // Each thread's ring is read before that of the one whose path it takes.
        let (mut next, mut threads) = (Vec::new(), Vec::new());
        for _ in 0..3 {
            let ((sender, parents), (ready, is_ready)) =
                (std::sync::mpsc::channel(), std::sync::mpsc::channel());
            let own = std::mem::replace(&mut next, vec![sender]);
            threads.push(thread::spawn(move || {
                gpu_range::mark!("ready");
                ready.send(()).unwrap();
                hop(parents.recv().unwrap(), &own);
            }));
            is_ready.recv().unwrap();
        }
        scoped_range!("first", { next[0].send(Parent::current()).unwrap() });
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        scoped_range!("host", { (hop(stale, &[]), scoped_range!("own", {})) });
        recorder.finish().unwrap();
    });
    scenario.run();
    let expected = [
        "/first",
        "/first/hop",
        "/first/hop/hop",
        "/first/hop/hop/hop",
        "/hop",
        "/host",
        "/host/own",
    ];
    assert_eq!(paths(&scenario.read("trace.json")), expected.map(|path| format!("{path} x1")));
}
