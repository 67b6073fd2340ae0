use gpu_range::{
    Event, Observer, Site, counter, is_recording, mark, observe, scoped_range, start_range,
    testing, with_correlation,
};
use gpu_range_conformance::scenario;
use std::{
    sync::{Arc, Barrier, Mutex},
    thread,
};

/// Notes the events of the sites whose label starts with its prefix.
#[derive(Default)]
struct Notes(&'static str, Mutex<Vec<String>>);

impl Notes {
    fn note(&self, call: &str, event: &Event) {
        let ids =
            format!("#{} in {:?} for {:?}", event.id(), event.parent_id(), event.external_id());
        let fields: Vec<_> = event.fields().collect();
        self.1.lock().unwrap().push(format!(
            "{call} {} {ids} on {} {fields:?}",
            event.label(),
            event.thread()
        ));
    }

    fn calls(&self) -> Vec<String> {
        self.1
            .lock()
            .unwrap()
            .iter()
            .map(|note| note.split(" #").next().unwrap().to_owned())
            .collect()
    }
}

impl Observer for Notes {
    fn wants(&self, site: &Site) -> bool {
        site.label().starts_with(self.0)
    }
    fn enter(&self, event: &Event) {
        self.note("enter", event);
    }
    fn exit(&self, event: &Event) {
        self.note("exit", event);
    }
    fn mark(&self, event: &Event) {
        self.note("mark", event);
    }
    fn counter(&self, event: &Event) {
        self.note("counter", event);
    }
}

#[test]
fn events_carry_their_ids() {
    scenario(|| {
        let notes = Arc::new(Notes::default());
        let _observation = observe(notes.clone());
        let moved = scoped_range!("outer {}", 1, payload = 0, fields(size = 2), {
            with_correlation(9, || {
                with_correlation(8, || mark!("mark"));
                start_range!("moved")
            })
        });
        thread::spawn(|| moved.end()).join().unwrap();
        counter!("counter", 0.5);
        let expected = [
            r#"enter outer 1 #1 in None for None on 1 [("size", I32(2))]"#,
            "mark mark #2 in Some(1) for Some(8) on 1 []",
            "enter moved #3 in Some(1) for Some(9) on 1 []",
            "exit outer {} #1 in None for None on 1 []",
            "exit moved #3 in Some(1) for Some(9) on 2 []",
            r#"counter counter #4 in None for None on 1 [("value", F64(0.5))]"#,
        ];
        assert_eq!(*notes.1.lock().unwrap(), expected);
    })
    .run();
}

#[test]
fn observers_come_and_go_after_the_gate_has_closed() {
    scenario(|| {
        let site = |inside: &mut dyn FnMut()| scoped_range!("site", { inside() });
        site(&mut || assert!(!is_recording()));
        let (first, second) = (Arc::new(Notes::default()), Arc::new(Notes::default()));
        let mut observations = vec![observe(first.clone())];
        site(&mut || observations.push(observe(second.clone())));
        site(&mut || drop(observations.remove(0)));
        assert_eq!(
            (Arc::strong_count(&first), first.calls()),
            (1, ["enter site", "exit site", "enter site"].map(String::from).into())
        );
        assert_eq!(second.calls(), ["enter site", "exit site"]);
        drop(observations);
        assert!(!is_recording());
    })
    .run();
}

#[test]
fn each_observer_chooses_its_sites() {
    scenario(|| {
        let notes = ["a", "b"].map(|prefix| Arc::new(Notes(prefix, Mutex::default())));
        let _observations = notes.clone().map(observe);
        scoped_range!("a", { mark!("b") });
        mark!("c", payload = "nobody wants this site".parse::<u8>().unwrap());
        assert_eq!(notes.map(|notes| notes.calls()), [&["enter a", "exit a"][..], &["mark b"]]);
    })
    .run();
}

#[test]
fn an_observer_may_panic_hit_sites_and_remove_itself() {
    static ITSELF: Mutex<Option<gpu_range::Observation>> = Mutex::new(None);
    struct Unruly;
    impl Observer for Unruly {
        fn enter(&self, _: &Event) {
            scoped_range!("inside a callback");
            gpu_range::push_range!("inside a callback");
            gpu_range::pop_range().unwrap();
            panic!("from an observer");
        }
        fn exit(&self, _: &Event) {
            drop(ITSELF.lock().unwrap().take());
        }
    }
    let ran = scenario(|| {
        *ITSELF.lock().unwrap() = Some(observe(Unruly));
        let events =
            testing::record(|| (0..2).for_each(|_| scoped_range!("range", { mark!("mark") })));
        assert_eq!(events.to_string(), "range\n  mark mark\n".repeat(2));
    })
    .run();
    assert_eq!(ran.stderr.matches("from an observer").count(), 1);
}

#[test]
fn recordings_in_parallel_stay_apart() {
    let all_recording = &Barrier::new(8);
    thread::scope(|scope| {
        for test in 0..8 {
            scope.spawn(move || {
                let events = testing::record(|| {
                    scoped_range!("test {test}");
                    all_recording.wait();
                    thread::spawn(testing::carry(move || mark!("worker {test}"))).join().unwrap();
                    all_recording.wait();
                });
                assert_eq!(events.to_string(), format!("test {test}\nmark worker {test}\n"));
            });
        }
    });
}
