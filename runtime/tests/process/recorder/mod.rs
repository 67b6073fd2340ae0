mod figures;
#[cfg(target_os = "linux")]
mod gzip;
#[cfg(target_os = "linux")]
mod harm;
mod live;
mod parents;
mod picking;
#[cfg(target_os = "linux")]
mod processes;
mod rows;
mod window;

use crate::{events, traced};
use gpu_range::{
    Attributes, counter, gpu_range, mark, recorder::Recorder, scoped_range, start_range,
};
use gpu_range_conformance::scenario;
use proptest::{
    prelude::*,
    test_runner::{RngSeed, TestRunner},
};
use serde_json::json;
use std::{fs, thread, time::Duration};

#[test]
fn every_form_is_in_the_trace() {
    #[gpu_range]
    unsafe extern "C" {
        safe fn abs(number: i32) -> i32;
    }
    let mut scenario = scenario(|| {
        gpu_range::name_thread("renamed");
        scoped_range!(
            "outer {}",
            1,
            domain = "d",
            category = "c",
            payload = 2_u8,
            fields(text = "x", big = u128::MAX)
        );
        let moved = start_range!("moved");
        thread::spawn(|| moved.end()).join().unwrap();
        mark!("mark", fields(flag = true, nan = f32::NAN, small = 0.1_f32));
        counter!("counter", -1);
        counter!("counter", f64::INFINITY);
        abs(-3);
    });
    traced(&mut scenario).run();
    let mut trace = events(&scenario.read("trace.json"));
    for event in &mut trace {
        event
            .as_object_mut()
            .unwrap()
            .retain(|key, _| ["name", "ph", "cat", "args"].contains(&key.as_str()));
    }
    // On a slow machine, the outer range is written as a begin and an end.
    let outer = trace.iter().rfind(|event| event["name"] == "outer 1").unwrap();
    assert_eq!(
        (&outer["cat"], &outer["args"]),
        (&json!("d,c"), &json!({ "payload": 2, "text": "x", "big": u128::MAX.to_string() }))
    );
    for expected in [
        json!({ "ph": "M", "name": "thread_name", "args": { "name": "renamed" } }),
        json!({ "ph": "b", "name": "moved", "cat": "range" }),
        json!({ "ph": "e", "name": "moved", "cat": "range" }),
        json!({ "ph": "i", "name": "mark", "args": { "flag": true, "nan": "NaN", "small": 0.1 } }),
        json!({ "ph": "C", "name": "counter", "args": { "value": -1 } }),
        json!({ "ph": "i", "name": "counter", "args": { "value": "inf" } }),
        json!({ "ph": "X", "name": "abs", "args": { "number": -3, "return": 3 } }),
    ] {
        assert!(trace.contains(&expected), "{expected} is not in {trace:#?}");
    }
}

#[test]
fn any_text_and_numbers_survive_as_json_and_in_the_table() {
    scenario(|| {
        let config = ProptestConfig {
            rng_seed: RngSeed::Fixed(9),
            cases: 64,
            failure_persistence: None,
            ..Default::default()
        };
        let inputs = (
            "(?s)[\"\\\\\\x00-\\x1f\\x7f-\\x9fé😀a]{0,40}",
            any::<i64>(),
            any::<u64>(),
            any::<f32>(),
        );
        let survives = |(text, signed, unsigned, float): (String, i64, u64, f32)| {
            let recorder = Recorder::start("trace.json")?;
            let guard = Attributes::new(&text).category(&text).scoped();
            mark!("values", fields(text, signed, unsigned, float));
            drop(guard);
            let table = recorder.finish()?.to_string();
            prop_assert!(
                table.lines().count() == 3 && !table.replace('\n', "").contains(char::is_control)
            );

            let (trace, text) =
                (events(&fs::read_to_string("trace.json")?), text.replace('\0', "\u{fffd}"));
            let args = &trace.iter().find(|event| event["name"] == "values").unwrap()["args"];
            prop_assert_eq!(&trace[trace.len() - 1]["name"], &text);
            let unsigned =
                i64::try_from(unsigned).map_or(json!(unsigned.to_string()), |n| json!(n));
            prop_assert_eq!(
                [&args["text"], &args["signed"], &args["unsigned"]],
                [&json!(text), &json!(signed), &unsigned]
            );
            prop_assert_eq!(args["float"].as_f64().map(|n| n as f32), Some(float));
            Ok(())
        };
        TestRunner::new(config).run(&inputs, survives).unwrap();
    })
    .run();
}

#[test]
fn the_summary_adds_up() {
    scenario(|| {
        scoped_range!("began earlier");
        let recorder = Recorder::start("trace-%p.json").unwrap();
        assert_eq!(
            Recorder::start("other.json").unwrap_err().kind(),
            std::io::ErrorKind::AlreadyExists
        );
        scoped_range!("outer", {
            (0..100).for_each(|index| scoped_range!("inner {index}", {}));
            scoped_range!("inner {index}", index = 0, { thread::sleep(Duration::from_millis(2)) });
        });
        let summary = recorder.finish().unwrap();
        assert_eq!(summary.path.to_str().unwrap(), format!("trace-{}.json", std::process::id()));
        let [outer, inner] = &summary.rows[..] else { panic!("{summary}") };
        assert_eq!((outer.calls, inner.calls, inner.label.as_str()), (1, 101, "inner {index}"));
        assert_eq!((outer.self_time + inner.total, inner.mean), (outer.total, inner.total / 101));
        assert!(inner.p50 <= inner.p99 && inner.p99 <= inner.max && inner.max <= inner.total);
        assert!(!gpu_range::is_recording());
    })
    .run();
}

#[test]
fn the_largest_events_fit() {
    let mut scenario = scenario(|| {
        let x = "\0".repeat(5000);
        macro_rules! largest {
            ($($name:ident)*) => { mark!("{x}", fields($($name = x),*)) };
        }
        (0..9).for_each(
            |_| largest!(a b c d e f g h i j k l m n o p q r s t u v w x y z aa ab ac ad ae af),
        );
    });
    traced(&mut scenario).run();
    let cut = "\u{fffd}".repeat(1364) + "…";
    assert_eq!(
        events(&scenario.read("trace.json"))
            .iter()
            .filter(|event| event["name"] == cut && event["args"]["af"] == cut)
            .count(),
        9
    );
}

#[test]
fn an_unwritable_path_or_a_full_disk_gives_one_message() {
    let mut scenario = scenario(|| (0..100_000).for_each(|_| scoped_range!("range", {})));
    let cases = [("missing/trace.json", "os error"), ("/dev/full", "No space left")];
    for (path, reason) in &cases[..if cfg!(target_os = "linux") { 2 } else { 1 }] {
        let stderr = scenario.env("GPU_RANGE_TRACE", path).run().stderr;
        assert!(
            stderr
                .replace('\\', "/")
                .starts_with(&format!("gpu-range: cannot write the trace to {path}: ")),
            "{stderr}"
        );
        assert!(stderr.contains(reason) && stderr.lines().count() == 1, "{stderr}");
    }
}

#[test]
#[cfg(unix)]
fn a_slow_disk_slows_the_threads_and_drops_nothing() {
    use std::io::{BufRead, BufReader};
    let mut scenario = scenario(|| {
        thread::scope(|scope| {
            (0..4).for_each(|_| {
                _ = scope.spawn(|| (0..60_000).for_each(|_| scoped_range!("range", {})))
            })
        });
        fs::write("finished", "").unwrap();
    });
    gpu_range_conformance::run(
        std::process::Command::new("mkfifo").arg(scenario.path("trace.json")),
    );
    traced(&mut scenario);
    thread::scope(|scope| {
        scope.spawn(|| scenario.run());
        let pipe = BufReader::new(fs::File::open(scenario.path("trace.json")).unwrap());
        thread::sleep(Duration::from_millis(300));
        assert!(!scenario.path("finished").exists());
        let is_range =
            |line: &String| line.contains(r#""name":"range""#) && !line.contains("\"ph\":\"B\"");
        assert_eq!(pipe.lines().map(Result::unwrap).filter(is_range).count(), 240_000);
    });
}

#[test]
fn zero_off_and_false_mean_no_trace() {
    let mut scenario = scenario(|| assert!(!gpu_range::is_recording()));
    for no in ["0", "off", " False "] {
        assert_eq!(scenario.env("GPU_RANGE_TRACE", no).run().stderr, "");
        assert_eq!(fs::read_dir(scenario.path("")).unwrap().count(), 0);
    }
}

#[test]
fn a_trace_says_when_where_and_whose_it_is() {
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos();
    let mut scenario = scenario(|| mark!("mark"));
    let mut run = |variable, value| {
        let before = now();
        traced(&mut scenario).env(variable, value).run();
        let trace = events(&scenario.read("trace.json"));
        let origin = trace[0]["args"]["origin_ns"].as_str().unwrap().parse().unwrap();
        assert!((before..now()).contains(&origin) && trace[0]["args"]["host"] != "");
        trace[1]["args"]["name"].as_str().unwrap().to_owned()
    };
    let program = run("RANK", "none");
    assert!(program.starts_with("process-") && !program.contains(' '));
    assert_eq!(run("SLURM_PROCID", "3"), program + " rank 3");
    assert_eq!(run("GPU_RANGE_PROCESS", " prefill \"0\" "), "prefill \"0\"");
}

#[test]
#[cfg(unix)]
fn a_trace_that_passes_a_gigabyte_says_so_once() {
    let mut scenario = scenario(|| {
        let name = "x".repeat(4096).leak();
        let large = Attributes::new(&*name).domain(&*name).category(&*name).register();
        (0..90_000).for_each(|_| large.mark());
    });
    let stderr = scenario.env("GPU_RANGE_TRACE", "/dev/null").run().stderr;
    assert_eq!(stderr.matches("has passed 1 GB; GPU_RANGE_WINDOW").count(), 1, "{stderr}");
}

#[test]
fn events_carry_their_correlation_id() {
    let mut scenario = scenario(|| {
        gpu_range::with_correlation(7, || {
            scoped_range!("outer {}", 1, fields(size = 2));
            scoped_range!("own", fields(correlation = "kept"), {});
            start_range!("started").end();
            mark!("mark");
            counter!("counter", 1);
        });
        scoped_range!("outside", {});
    });
    traced(&mut scenario).run();
    let trace = events(&scenario.read("trace.json"));
    let args = |name| trace.iter().find(|event| event["name"] == name).unwrap()["args"].clone();
    assert_eq!(
        ["outer 1", "own", "started", "mark", "counter", "outside"].map(args),
        [
            json!({ "size": 2, "correlation": 7 }),
            json!({ "correlation": "kept" }),
            json!({ "correlation": 7 }),
            json!({ "correlation": 7 }),
            json!({ "value": 1 }),
            json!(null)
        ]
    );
}

#[test]
fn added_fields_are_arguments_of_their_range_each_name_once() {
    #[gpu_range(start_end, fields(tokens = 0))]
    async fn request() {
        tokio::task::yield_now().await;
        gpu_range::add_fields!(tokens = 17);
    }
    let mut scenario = scenario(|| {
        scoped_range!("step {}", 1, correlation = 7, fields(kept = "a", count = 0));
        for count in 1..=100_000 {
            gpu_range::add_fields!(count, text = %count);
        }
        scoped_range!("inner", {});
        let runtime = tokio::runtime::Builder::new_multi_thread().build().unwrap();
        runtime.block_on(runtime.spawn(request())).unwrap();
    });
    traced(&mut scenario).run();
    let text = scenario.read("trace.json");
    let last = |name: &str| {
        text.lines().rfind(|line| line.contains(&format!(r#""name":"{name}""#))).unwrap()
    };
    assert!(
        last("step 1").contains(r#"{"kept":"a","correlation":7,"count":100000,"text":"100000"}"#),
        "{text}"
    );
    assert!(last("inner").contains(r#""args":{"correlation":7}"#), "{text}");
    assert!(last("request").contains(r#""args":{"tokens":17}"#), "{text}");
}
