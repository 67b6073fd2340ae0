use serde_json::Value;
use std::{collections::BTreeSet, fs, process::Command};

#[test]
fn a_requests_ranges_are_found_by_its_id_alone() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("trace.json");
    let mut server = Command::new(env!("CARGO_BIN_EXE_server"));
    assert!(server.arg("20").env("GPU_RANGE_TRACE", &trace).output().unwrap().status.success());
    let events: Vec<Value> = serde_json::from_slice(&fs::read(trace).unwrap()).unwrap();
    let own: Vec<_> = events
        .iter()
        .filter(|event| event["args"]["correlation"] == 17 && event["ph"] != "E")
        .collect();

    let names: BTreeSet<_> = own.iter().map(|event| event["name"].as_str().unwrap()).collect();
    assert_eq!(Vec::from_iter(names), ["encode", "next token", "prefill", "request", "send"]);
    let named = |name| own.iter().filter(move |event| event["name"] == name);
    assert_eq!(Vec::from_iter(named("encode").map(|event| &event["args"]["bytes"])), [2001]);
    assert_eq!(Vec::from_iter(named("prefill").map(|event| &event["args"]["shape"])), ["[1, 400]"]);
    assert!(named("send").count() >= 8);
}
