//! The process stays as it would be without annotations.

use gpu_range::{
    __private::{Callsite, Form, Mark, Spec},
    Attributes, Event, Guard, Observer, Range, Value, mark, observe, pop_range, push_range,
    scoped_range, start_range, testing,
};
use gpu_range_conformance::scenario;
use std::{cell::RefCell, collections::BTreeSet};

#[test]
fn a_notice_does_not_wait_for_the_lock_on_stderr() {
    let scenario = scenario(|| {
        crate::hold_stderr_for_good();
        testing::record(|| drop([Attributes::new("a").scoped(), Attributes::new("b").scoped()]));
    });
    assert!(scenario.run().stderr.contains("was open inside it"));
}

#[test]
fn what_ends_inside_a_callback_still_ends() {
    thread_local!(static KEPT: RefCell<Option<(Range, Guard)>> = const { RefCell::new(None) });
    struct Dropper;
    impl Observer for Dropper {
        fn mark(&self, _: &Event) {
            if KEPT.take().is_some() {
                assert!(pop_range().is_ok() && pop_range().is_err());
            }
        }
    }
    let scenario = scenario(|| {
        let _observation = observe(Dropper);
        let events = testing::record(|| {
            push_range!("manual");
            KEPT.set(Some((start_range!("started"), Attributes::new("guarded").scoped())));
            mark!("drops them");
            mark!("after");
        });
        let tree = "manual\n  start started\n  guarded\n    mark drops them\nmark after\n";
        assert_eq!(events.to_string(), tree);
        assert!(events.iter().all(|event| !event.is_open));
    });
    assert_eq!(scenario.run().stderr, "");
}

#[test]
fn categories_past_the_limit_share_one_and_say_so() {
    let scenario = scenario(|| {
        let events = testing::record(|| {
            (0..20_000).for_each(|n| Attributes::new("node").category(n.to_string()).mark())
        });
        let sites: BTreeSet<_> = events.iter().map(|event| event.site.id()).collect();
        assert_eq!((events.len(), sites.len()), (20_000, 4097));
        assert_eq!(events[4095].site.category(), Some("4095"));
        assert_eq!(events[4096].site.category(), Some("(too many names)"));
    });
    let stderr = scenario.run().stderr;
    assert!(
        stderr.starts_with("gpu-range: over 4096 domains") && stderr.lines().count() == 1,
        "{stderr}"
    );
}

#[test]
fn wrong_calls_of_the_hidden_api_are_cut_to_size() {
    static MANY: Callsite = Callsite::new(Spec::named("many").values(&["v"; 128]));
    static NONE: Callsite = Callsite::new(Spec::named("none"));
    let mut scenario = scenario(|| {
        for site in [&MANY, &NONE].map(|site| site.wanted().unwrap()) {
            for value in [Value::U64(1), Value::Str("text")] {
                Mark::open(site, None, &[Some(value); 64]);
                gpu_range::__private::returned(
                    Guard::open(site, None, &[Some(value); 64]),
                    Some(value),
                );
            }
        }
    });
    let heard = crate::stand_in::heard(crate::stand_in::under_nvtx(crate::traced(&mut scenario)));
    assert!(heard.starts_with(&format!("mark - many{};", " v=1".repeat(32))), "{heard}");
    assert_eq!(
        crate::names(&scenario.read("trace.json")),
        "many many many many none none none none"
    );
}

#[test]
fn an_entry_of_the_filter_that_matches_nothing_is_named() {
    let mut scenario = scenario(|| {
        assert_eq!(
            testing::record(|| (mark!("Größe Σ"), scoped_range!("other", {}))).labels(),
            ["Größe Σ"]
        );
    });
    assert_eq!(
        scenario.env("GPU_RANGE_FILTER", "GRÖßE σ, atention*, -other").run().stderr,
        "gpu-range: GPU_RANGE_FILTER: `atention*` matched no annotation that ran\n"
    );
}

#[test]
fn another_thread_may_set_variables_meanwhile() {
    scenario(|| {
        std::thread::spawn(|| {
            loop {
                std::hint::black_box(gpu_range::status());
            }
        });
        // The junk takes the place of each list that the C library frees.
        let mut junk = Vec::new();
        for count in 0..3000 {
            // SAFETY: the other thread is to read variables only as std allows.
            unsafe { std::env::set_var(format!("V{count}"), "x") };
            junk.push(vec![0xff_u8; 8 * count + 64]);
        }
    })
    .run();
}
