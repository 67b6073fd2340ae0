use gpu_range::{Color, TracingLayer, Value, recorder::Recorder, testing};
use gpu_range_conformance::scenario;
use std::{
    collections::HashSet,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};
use tracing::{
    Instrument, Subscriber, field, info, info_span, span, subscriber::set_global_default,
};
use tracing_subscriber::{
    Layer,
    layer::{Context, SubscriberExt},
    registry,
};

fn install() {
    set_global_default(registry().with(TracingLayer::new())).unwrap();
}

#[test]
fn events_are_disabled_until_something_records() {
    scenario(|| {
        install();
        let is_enabled = || tracing::event_enabled!(tracing::Level::INFO);
        assert!(!is_enabled());
        testing::record(|| assert!(is_enabled()));
        assert!(!is_enabled());
    })
    .run();
}

#[test]
fn a_filter_that_is_off_leaves_spans_disabled() {
    let mut scenario = scenario(|| {
        install();
        assert!(info_span!("span").is_disabled());
    });
    scenario.env("GPU_RANGE_FILTER", "off").run();
}

#[test]
fn a_span_stored_before_the_recording_is_recorded_with_its_fields() {
    scenario(|| {
        install();
        let stored = tracing::trace_span!("attn", layer = 3);
        let entered_earlier = info_span!("load").entered();
        let recorder = Recorder::start("trace.json").unwrap();
        (0..100).for_each(|_| stored.in_scope(|| ()));
        drop(entered_earlier);
        let [row] = &recorder.finish().unwrap().rows[..] else { panic!() };
        assert_eq!((&*row.label, row.calls), ("attn", 100));
        assert_eq!(testing::record(|| stored.in_scope(|| ())).to_string(), "attn [layer=3]\n");
    })
    .run();
}

#[test]
fn other_layers_still_get_their_spans() {
    static SEEN: AtomicU32 = AtomicU32::new(0);
    struct Count;
    impl<S: Subscriber> Layer<S> for Count {
        fn on_enter(&self, _: &span::Id, _: Context<S>) {
            SEEN.fetch_add(1, Relaxed);
        }
    }
    scenario(|| {
        set_global_default(registry().with(Count).with(TracingLayer::new()).with(Count)).unwrap();
        info_span!("span").in_scope(|| ());
        assert_eq!(SEEN.load(Relaxed), 2);
    })
    .run();
}

#[test]
fn fields_stay_typed_and_some_act_as_options() {
    scenario(|| {
        install();
        let events = testing::record(|| {
            let span = info_span!("span", size = 2_u8, color = "Teal", later = field::Empty, domain = "d", payload = 0.5, shape = ?[1]);
            span.in_scope(|| info!(color = 0xff0000, ok = true, "step {}", 1));
            span.record("later", "now").in_scope(|| ());
        });
        assert_eq!(
            events.to_string(),
            "span [payload=0.5 size=2 shape=[1]]\n  mark step 1 [ok=true]\nspan [payload=0.5 size=2 later=now shape=[1]]\n"
        );
        assert_eq!((events[0].field("size"), events[0].site.domain()), (Some(Value::U64(2)), Some("d")));
        assert_eq!([events[0].color, events[1].color], [Color::hex(0x008080), Color::hex(0xff0000)]);
        assert_eq!(events[0].site.id(), events[2].site.id());
    })
    .run();
}

#[test]
fn ordinary_fields_are_not_taken_over() {
    scenario(|| {
        install();
        let events = testing::record(|| {
            info!(color = "auto", payload = "{}", "config");
            info!(color = 3, "palette");
            info_span!("dns", domain = "a.example.com").in_scope(|| ());
        });
        let tree = "mark config [color=auto payload={}]\nmark palette [color=3]\ndns [domain=a.example.com]\n";
        assert_eq!((&*events.to_string(), events[2].site.domain()), (tree, None));
    })
    .run();
}

#[test]
fn a_domain_field_makes_few_sites_and_loses_no_value() {
    scenario(|| {
        install();
        let events = testing::record(|| {
            (0..1000)
                .for_each(|host| info_span!("dns", domain = format!("h{host}")).in_scope(|| ()));
        });
        let sites: HashSet<_> = events.iter().map(|event| event.site.id()).collect();
        assert_eq!(sites.len(), 17);
        for (host, event) in events.iter().enumerate() {
            let kept = event.site.domain().map(Value::Str).or(event.field("domain"));
            assert_eq!(kept, Some(Value::Str(&format!("h{host}"))));
        }
    })
    .run();
}

#[test]
fn the_target_and_values_recorded_while_entered_are_kept() {
    scenario(|| {
        install();
        let events = testing::record(|| {
            let span = info_span!(target: "engine", "request", id = 7, tokens = field::Empty);
            span.in_scope(|| span.record("tokens", 12));
        });
        assert_eq!(events.to_string(), "request [id=7]\n  mark request [tokens=12]\n");
        assert_eq!(events[0].site.category(), Some("engine"));
    })
    .run();
}

#[test]
fn an_async_span_gives_a_range_for_each_poll() {
    scenario(|| {
        install();
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let events = testing::record(|| {
            runtime.block_on(tokio::task::yield_now().instrument(info_span!("task")))
        });
        // `tracing` enters the span once more to drop the future.
        assert_eq!(events.to_string(), "task\n".repeat(3));
    })
    .run();
}

#[test]
fn spans_that_exit_out_of_order_leave_the_stack_whole() {
    let ran = scenario(|| {
        install();
        let events = testing::record(|| {
            gpu_range::scoped_range!("outer");
            for _ in 0..2 {
                let (first, second) =
                    (info_span!("first").entered(), info_span!("second").entered());
                drop(first);
                drop(second);
            }
            info!("inside outer");
        });
        assert!(events.to_string().starts_with(
            "outer\n  first\n    second\n  first\n    second\n  mark inside outer\nbad nesting"
        ));
        assert!(events.iter().all(|event| !event.is_open));
    })
    .run();
    assert!(
        ran.stderr.starts_with("gpu-range: range \"first\" at ") && ran.stderr.lines().count() == 1,
        "{}",
        ran.stderr
    );
}

#[test]
fn a_span_stored_during_warm_up_records_later() {
    scenario(|| {
        install();
        let events = testing::record(|| {
            gpu_range::set_enabled(false);
            let stored = info_span!("layer");
            stored.in_scope(|| info!("warm-up"));
            gpu_range::set_enabled(true);
            stored.in_scope(|| ());
        });
        assert_eq!(events.labels(), ["layer"]);
    })
    .run();
}

#[test]
fn a_value_recorded_after_the_last_exit_is_a_mark() {
    scenario(|| {
        install();
        let events = testing::record(|| {
            let span = info_span!("embed", id = 1, tokens = field::Empty);
            span.in_scope(|| ());
            span.record("tokens", 7);
        });
        assert_eq!(events.to_string(), "embed [id=1]\nmark embed [tokens=7]\n");
    })
    .run();
}

#[test]
fn a_lifetime_spans_every_poll_and_has_every_value() {
    let scenario = scenario(|| {
        set_global_default(registry().with(TracingLayer::new().with_lifetimes())).unwrap();
        let (recorder, pause) =
            (Recorder::start("trace.json").unwrap(), std::time::Duration::from_millis(20));
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_time().build().unwrap();
        for _ in 0..3 {
            let span = info_span!("prove", shard = 2, tokens = field::Empty);
            let task = async move { tokio::time::sleep(pause).await }.instrument(span.clone());
            runtime.block_on(runtime.spawn(task)).unwrap();
            span.record("tokens", 777);
        }
        drop(runtime);
        let summary = recorder.finish().unwrap();
        let [life, polls] = &summary.rows[..] else { panic!("{summary}") };
        assert_eq!((life.kind, life.calls), (gpu_range::recorder::Kind::StartEnd, 3));
        assert!(life.total >= 3 * pause && polls.calls >= 6, "{summary}");
    });
    scenario.run();
    assert_eq!(
        scenario.read("trace.json").matches(r#""args":{"shard":2,"tokens":777}"#).count(),
        3
    );
}
