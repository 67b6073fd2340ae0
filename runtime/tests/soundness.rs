//! Safe code that tries to break the runtime. CI runs these under AddressSanitizer too.
#![forbid(unsafe_code)]

use gpu_range::{
    Attributes, Event, Observer, Site, Value, mark, observe, scoped_range, start_range, testing,
};
use gpu_range_core::{Hit, Output, Plug};
use std::{
    panic::{AssertUnwindSafe, catch_unwind, panic_any},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
};

/// A panic's payload that panics when it is dropped, this many times over.
struct Bomb(u8);

impl Drop for Bomb {
    fn drop(&mut self) {
        if let Some(left) = self.0.checked_sub(1) {
            panic_any(Self(left));
        }
    }
}

#[test]
fn an_observer_whose_panic_panics_hears_each_event_once() {
    #[derive(Default)]
    struct Explosive(Mutex<Vec<String>>);
    impl Explosive {
        fn hear(&self, call: &str, event: &Event) {
            self.0.lock().unwrap().push(format!("{call} {}", event.label()));
            panic_any(Bomb(1));
        }
    }
    impl Observer for Explosive {
        fn wants(&self, site: &Site) -> bool {
            site.domain() == Some("bomb")
        }
        fn enter(&self, event: &Event) {
            self.hear("enter", event);
        }
        fn exit(&self, event: &Event) {
            self.hear("exit", event);
        }
    }
    let observer = Arc::new(Explosive::default());
    let _observation = observe(observer.clone());
    let work = || {
        scoped_range!("a", domain = "bomb");
        start_range!("b", domain = "bomb").end();
        gpu_range::push_range!("left open", domain = "bomb");
    };
    thread::spawn(work).join().unwrap();
    assert_eq!(
        observer.0.lock().unwrap().join(", "),
        "enter a, enter b, exit b, enter left open, exit left open, exit a"
    );
}

#[test]
fn an_output_that_panics_gets_no_note_twice() {
    static POPPED: Mutex<Vec<u64>> = Mutex::new(Vec::new());
    static IS_ARMED: AtomicBool = AtomicBool::new(true);
    struct Panicky;
    impl Output for Panicky {
        type Site = bool;
        fn register(site: &'static Site) -> bool {
            site.domain() == Some("panicky")
        }
        fn push(is_own: &bool, hit: &Hit) -> Option<u64> {
            let Some(Value::U64(note)) = hit.payload().filter(|_| *is_own) else { return None };
            Some(note)
        }
        fn pop(_: &bool, note: u64, _: Option<&Value>) {
            POPPED.lock().unwrap().push(note);
            assert!(!note.is_multiple_of(3) || !IS_ARMED.load(Relaxed));
        }
    }
    static PLUG: Plug = Plug::new::<Panicky>();
    PLUG.set_attached(true);
    let open = |note: u64| Attributes::new("range").domain("panicky").payload(note).scoped();
    // In order, out of order, and so far out of order that the open ones are cut short.
    for (first, count, is_reversed) in [(0, 4, true), (10, 4, false), (100, 70, false)] {
        let mut guards: Vec<_> = (first..first + count).map(open).collect();
        if is_reversed {
            guards.reverse();
        }
        testing::record(|| {
            guards.into_iter().for_each(|guard| _ = catch_unwind(AssertUnwindSafe(|| drop(guard))))
        });
    }
    let mut popped = POPPED.lock().unwrap().clone();
    assert_eq!(popped[..4], [3, 2, 1, 0]);
    let count = popped.len();
    popped.sort();
    popped.dedup();
    assert_eq!(popped.len(), count);
    // What a panic left waiting ends with the thread, where another would abort.
    IS_ARMED.store(false, Relaxed);
}

#[test]
fn a_label_that_panics_or_records_leaves_the_stack_whole() {
    struct Unruly;
    impl std::fmt::Display for Unruly {
        fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            scoped_range!("inside", { panic!() })
        }
    }
    let events = testing::record(|| {
        scoped_range!("outer");
        assert!(catch_unwind(|| scoped_range!("{}", Unruly, {})).is_err());
        mark!("{}", "é\0".repeat(2000), fields(long = "x".repeat(300)));
    });
    assert_eq!(events.labels()[..2], ["outer", "inside"]);
    assert!(events[2].label.ends_with('…') && events[2].parent == Some(0));
    assert_eq!(events.problems(), [""; 0]);
}

#[test]
fn observers_come_and_go_while_threads_record() {
    struct Quiet;
    impl Observer for Quiet {}
    let work = || {
        let events = testing::record(|| {
            for _ in 0..5 {
                let range = scoped_range!("outer", { (observe(Quiet), start_range!("moved")) });
                thread::spawn(|| drop(range)).join().unwrap();
            }
        });
        assert_eq!(events.iter().filter(|event| !event.is_open).count(), 10);
    };
    thread::scope(|scope| _ = [scope.spawn(work), scope.spawn(work)]);
}
