//! A trace gives the same table, however it was saved.

mod running;

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use proptest::{prelude::*, test_runner::RngSeed};
use running::{command, report, stored, written};
use serde_json::{Value, json};
use std::{
    fs::{self, File},
    io::{Write, read_to_string},
    process::{Command, Stdio},
};
use tempfile::TempDir;

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn forms(text: &str) -> Vec<Vec<u8>> {
    let events: Value = serde_json::from_str(text).unwrap();
    let object = json!({ "before": { "traceEvents": 1 }, "traceEvents": events, "unit": 12 });
    let lines: String = events.as_array().unwrap().iter().map(|e| format!("{e}\n")).collect();
    vec![
        gzip(text),
        text.as_bytes().chunks(1000).flat_map(gzip).collect(),
        format!("{events}").into(),
        format!("{events:#}").into(),
        format!("{object}").into(),
        gzip(format!("\u{feff}{object:#}").replace('\n', "\r\n")),
        format!("\u{feff}{text}").into(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.replace("\n]", ",\n]").into(),
        lines.into(),
    ]
}

/// It is read in several pieces, which end inside numbers and characters.
fn long_trace(calls: usize) -> String {
    let event = |call| {
        let args = json!({ "ratio": -1.5e-7, "text": "é".repeat(call % 13) });
        json!({ "pid": 1, "ph": "X", "ts": call * 2, "dur": 1.25, "name": "Σ😀", "args": args })
    };
    let events: Vec<_> = (0..calls).map(|call| event(call).to_string()).collect();
    format!("[\n{}\n]\n", events.join(",\n"))
}

#[test]
fn every_form_gives_the_same_table() {
    let folder = TempDir::new().unwrap();
    let long = written(&folder, "long.json", long_trace(6000));
    assert_eq!(report("", &long)["rows"][0]["total_ns"], 6000 * 1250);
    for path in [stored("version-1.json"), stored("version-2.json"), long] {
        let table = command("report --tree", &[&path]).stdout;
        for (index, form) in forms(&fs::read_to_string(&path).unwrap()).iter().enumerate() {
            let mut ran = command("report --tree", &[&written(&folder, "saved", form)]);
            ran.stderr = ran.stderr.lines().filter(|line| !line.contains("reading")).collect();
            assert_eq!((&*ran.stdout, &*ran.stderr), (&*table, ""), "form {index}");
        }
    }
}

#[test]
fn a_folder_is_read_and_an_empty_file_is_passed_over() {
    let (folder, trace) = (TempDir::new().unwrap(), stored("version-2.json"));
    assert!(command("report", &[&folder.path()]).stderr.contains("holds no trace"));
    let empty = written(&folder, "empty.json", "");
    assert_eq!(command("report", &[&empty]).code, 2);
    fs::create_dir(folder.path().join("host")).unwrap();
    written(&folder, "host/trace.JSON.gz", gzip(fs::read(&trace).unwrap()));
    written(&folder, "notes.txt", "no trace");
    let ran = command("report", &[&folder.path()]);
    assert_eq!((ran.code, ran.stdout), (0, command("report", &[&trace]).stdout));
    assert!(ran.stderr.contains("empty.json is empty") && ran.stderr.contains("notes.txt"));
}

#[test]
fn standard_input_may_hold_several_traces() {
    let traces = [stored("version-2.json"), stored("version-2-killed.json")];
    let piped = |words: &[&str], input: &[u8]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gpu-range"));
        let mut child =
            command.args(words).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap().stdout
    };
    let both: Vec<_> = traces.iter().flat_map(|path| gzip(fs::read(path).unwrap())).collect();
    let table = command("report", &[&traces[0], &traces[1]]).stdout;
    assert_eq!(piped(&["report", "-"], &both), table.as_bytes());
    let merged = piped(&["merge", "-", "-o", "-"], &both);
    assert_eq!(piped(&["report", "-"], &merged), table.as_bytes());
}

#[test]
fn merge_compresses_and_leaves_its_output_when_it_fails() {
    let (folder, trace) = (TempDir::new().unwrap(), stored("version-2.json"));
    let events: Vec<Value> = serde_json::from_slice(&fs::read(&trace).unwrap()).unwrap();
    let pretty = written(&folder, "pretty.json", format!("{:#}", json!(events)));
    let bad = written(&folder, "bad.json", "[1, 2]");
    let output = written(&folder, "all.json.gz", "earlier");
    assert_eq!(command("merge", &[&pretty, &bad, &"-o", &output]).code, 2);
    assert_eq!(fs::read(&output).unwrap(), b"earlier");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);

    assert_eq!(command("merge", &[&pretty, &"-o", &output]).code, 0);
    let text = read_to_string(GzDecoder::new(File::open(&output).unwrap())).unwrap();
    assert_eq!(text.lines().count(), events.len() + 2);
    assert_eq!(report("", &output), report("", &trace));
}

#[test]
fn damaged_gzip_is_refused() {
    let (folder, mut bytes) = (TempDir::new().unwrap(), gzip(long_trace(10)));
    let checksum = bytes.len() - 8;
    bytes[checksum] ^= 1;
    let ran = command("report", &[&written(&folder, "damaged.gz", bytes)]);
    assert!(ran.code == 2 && ran.stderr.contains("corrupt gzip"), "{}", ran.stderr);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(20), cases: 32, failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_cut_member_is_read_as_far_as_it_goes(cut in any::<prop::sample::Index>()) {
        let (folder, text) = (TempDir::new()?, long_trace(600));
        let [first, last] = <[_; 2]>::from(text.as_bytes().split_at(500)).map(gzip);
        let last = &last[..=cut.index(last.len() - 1)];
        let mut readable = text.as_bytes()[..500].to_vec();
        _ = std::io::copy(&mut GzDecoder::new(last), &mut readable);
        let path = written(&folder, "cut.gz", [&first, last].concat());
        prop_assert!(command("report", &[&path]).stderr.contains("the trace is cut"));
        let whole = String::from_utf8_lossy(&readable).matches("\"ts\":").count();
        let calls = report("", &path)["rows"][0]["calls"].as_u64().unwrap() as usize;
        prop_assert!(calls == whole || calls + 1 == whole, "{} of {}", calls, whole);
    }

    #[test]
    fn one_line_that_is_cut_gives_its_whole_events(cut in any::<prop::sample::Index>()) {
        let (folder, text) = (TempDir::new()?, long_trace(5).replace('\n', ""));
        let kept = &text.as_bytes()[..=cut.index(text.len())];
        let (report, kept) = (report("", &written(&folder, "cut.json", kept)), String::from_utf8_lossy(kept));
        let whole = (0..5).filter(|call| kept.contains(&format!("\"ts\":{}}}", call * 2))).count();
        prop_assert_eq!(report["rows"][0]["calls"].as_u64().unwrap_or(0), whole as u64);
    }
}
