use crate::{names, traced};
use gpu_range::{
    Attributes, counter, future_range, gpu_range, is_recording, mark, scoped_range, set_enabled,
    set_filter, status, testing,
};
use gpu_range_conformance::scenario;

#[test]
fn idle_sites_evaluate_nothing() {
    fn never<T>() -> T {
        panic!("evaluated")
    }
    #[gpu_range("{}", never::<u8>(), payload = never::<u8>(), sync, stream = never::<gpu_range::device::Stream>())]
    fn annotated() {
        mark!("mark", fields(a = never::<u8>(), b = %never::<u8>(), c = ?never::<u8>()));
        counter!("counter", never::<u8>());
        scoped_range!("adopted", parent = never::<gpu_range::Parent>(), {});
        drop(future_range!("future", payload = never::<u8>(), async {}));
    }
    let ran = scenario(|| {
        (0..2).for_each(|_| annotated());
        assert!(!is_recording() && status().enabled);
    })
    .run();
    assert_eq!(ran.stderr, "");
}

#[test]
fn the_filter_picks_sites() {
    let mut scenario = scenario(|| {
        scoped_range!("load", {});
        scoped_range!("step {}", 1, domain = "engine", {});
        scoped_range!("gemm", group = "blas", verbose, {});
        ["node_a", "node_b"]
            .into_iter()
            .for_each(|name| Attributes::new(name).domain("graph").mark());
    });
    for (filter, expected) in [
        ("", "load node_a node_b step 1"),
        ("*", "gemm::blas load node_a node_b step 1"),
        (" STEP* ,, *::blas ,", "gemm::blas step 1"),
        ("graph@*,-node_b", "node_a"),
        ("-engine@*, -@load", "node_a node_b"),
        ("Off", ""),
    ] {
        let stderr = traced(&mut scenario).env("GPU_RANGE_FILTER", filter).run().stderr;
        assert_eq!(names(&scenario.read("trace.json")), expected, "{filter}");
        assert!(!stderr.contains("gpu-range:"), "{stderr}");
    }
    let stderr = scenario.env("GPU_RANGE_FILTER", "a@b@\x1b[2J, load").run().stderr;
    assert!(
        stderr.starts_with(
            "gpu-range: GPU_RANGE_FILTER: ignoring `a@b@\\u{1b}[2J`: it has more than one `@`"
        ),
        "{stderr}"
    );
    assert_eq!(names(&scenario.read("trace.json")), "load");
}

#[test]
fn switching_inside_a_range_keeps_the_balance() {
    scenario(|| {
        let events = testing::record(|| {
            scoped_range!("outer");
            scoped_range!("opened while on", { set_enabled(false) });
            assert!(!is_recording() && !status().enabled);
            scoped_range!("opened while off", { set_enabled(true) });
            mark!("inside outer");
        });
        assert_eq!(events.to_string(), "outer\n  opened while on\n  mark inside outer\n");
    })
    .run();
}

#[test]
fn the_log_explains_each_output_and_each_site() {
    let mut scenario = scenario(|| {
        for _ in 0..2 {
            scoped_range!("it's [a/b]", domain = "d");
            gpu_range::start_range!("tab\there").end();
            scoped_range!("step {}", 1);
            scoped_range!("hidden", verbose);
        }
    });
    let stderr = scenario.env("GPU_RANGE_LOG", "True").run().stderr;
    for line in [
        "NVTX: not attached: no NVIDIA profiler started this program",
        r"nsys profile -e GPU_RANGE_BATCH=0 -c nvtx -p 'it'\''s [a/b]@d'",
        r"ncu --nvtx --nvtx-include 'd@it'\''s \[a\/b\]/'",
        r"tab\there: ncu --nvtx --nvtx-include 'tab'$'\u9''here'",
        "step {}: the label varies, so no fixed filter selects it",
        "hidden: filtered out",
    ] {
        assert_eq!(stderr.matches(&format!("{line}\n")).count(), 1, "{line}\n{stderr}");
    }
    assert!(traced(&mut scenario).run().stderr.contains("recorder: attached: trace.json\n"));
}

#[test]
fn a_future_that_was_made_while_idle_is_filtered_by_its_template() {
    scenario(|| {
        let name = "late";
        let polled = gpu_range::future_range!("{name}", async { gpu_range::mark!("kept") });
        let whole = gpu_range::future_range!("{name}", start_end, async {});
        let items = gpu_range::item_range!("{name}", 0..1);
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let events = gpu_range::testing::record(|| {
            (runtime.block_on(polled), runtime.block_on(whole), items.count())
        });
        assert_eq!(events.labels(), ["kept"]);
    })
    .env("GPU_RANGE_FILTER", "kept")
    .run();
}

#[test]
fn a_new_filter_reaches_sites_old_and_new() {
    fn recorded() -> String {
        let events = testing::record(|| {
            scoped_range!("step", domain = "engine", {});
            scoped_range!("gemm", verbose, payload = 1, {});
            mark!("{}", "by text");
            Attributes::new("named").mark();
        });
        events.labels().join(", ")
    }
    let mut scenario = scenario(|| {
        assert_eq!(recorded(), "");
        for (filter, expected) in [
            (" Engine@* , ", "step"),
            ("*,-step", "gemm, by text, named"),
            ("OFF", ""),
            ("", "step, by text, named"),
            ("by*", "by text"),
        ] {
            set_filter(filter).unwrap();
            assert_eq!(recorded(), expected, "{filter}");
        }
        assert!(set_filter("step,a@b@c").unwrap_err().to_string().contains("`a@b@c`"));
        assert_eq!(recorded(), "by text");
        assert_eq!(testing::record(|| mark!("never seen before")).len(), 0);
    });
    assert_eq!(scenario.env("GPU_RANGE_FILTER", "off").run().stderr, "");
}

#[test]
fn ranges_and_futures_that_are_open_follow_a_new_filter() {
    scenario(|| {
        let events = testing::record(|| {
            let pending = future_range!("future", payload = 1, std::future::pending::<()>());
            let mut pending = std::pin::pin!(pending);
            let mut poll = || {
                _ = pending
                    .as_mut()
                    .poll(&mut std::task::Context::from_waker(std::task::Waker::noop()));
            };
            scoped_range!("outer");
            poll();
            set_filter("-*").unwrap();
            poll();
        });
        assert_eq!(events.to_string(), "outer\n  future [payload=1]\n");
    })
    .run();
}
