use crate::{IS_OFF, expect};
use gpu_range::{
    Attributes, Value, counter, mark, pop_range, push_range, scoped_range, start_range, testing,
};
use std::{fmt, panic, thread};

#[test]
fn a_panic_closes_the_range() {
    expect("outer\n  inner\nmark after\n", || {
        let unwind = || {
            scoped_range!("outer", {
                scoped_range!("inner", { panic::resume_unwind(Box::new(())) })
            })
        };
        assert!(panic::catch_unwind(unwind).is_err());
        mark!("after");
    });
}

struct Shows(fn(&mut fmt::Formatter) -> fmt::Result);

impl fmt::Display for Shows {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0(f)
    }
}

#[test]
fn a_display_may_panic_fail_never_end_or_hit_a_site() {
    expect("mark in display\nshown [value=shown]\n", || {
        let hits = Shows(|f| {
            mark!("in display");
            f.write_str("shown")
        });
        scoped_range!("{hits}", fields(value = %"shown"));
    });
    expect("mark after\n", || {
        let panics = Shows(|_| panic::resume_unwind(Box::new(())));
        assert_eq!(panic::catch_unwind(|| scoped_range!("{panics}", {})).is_ok(), IS_OFF);
        mark!("after");
    });
    expect("mark part\n", || mark!("{}", Shows(|f| f.write_str("part").and(Err(fmt::Error)))));
    let events = testing::record(|| {
        mark!(
            "{}",
            Shows(|f| loop {
                f.write_str("x")?
            })
        )
    });
    assert!(
        events.iter().all(|event| event.label == "x".repeat(4093) + "…")
            && events.is_empty() == IS_OFF
    );
}

#[test]
fn a_nul_at_run_time_is_replaced() {
    expect("mark a\u{fffd}b\nmark \u{fffd}\nmark \u{fffd}\n", || {
        mark!("a{}b", '\0');
        Attributes::new("\0").domain("\0").category("\0").mark();
        Attributes::new("\0").domain("\0").register().mark();
    });
}

#[test]
fn the_manual_pair_answers_the_same_whatever_records() {
    push_range!("before");
    expect("first\n  second [payload=2]\n", || {
        push_range!("first");
        push_range!("second", payload = 2);
        assert!(thread::spawn(pop_range).join().unwrap().is_err());
        assert_eq!([pop_range(), pop_range(), pop_range()], [Ok(()); 3]);
    });
    expect("scoped\n  mark inside\n", || {
        scoped_range!("scoped");
        assert!(pop_range().is_err());
        mark!("inside");
    });
}

#[test]
fn a_range_ends_on_any_thread() {
    let events = expect("start moved\nstart kept\n", || {
        let moved = start_range!("moved");
        thread::spawn(|| moved.end()).join().unwrap();
        std::mem::forget(start_range!("kept"));
    });
    assert!(events.iter().all(|event| event.is_open == (event.label == "kept")));
}

#[test]
fn values_keep_their_types() {
    let events =
        expect("mark m [payload=1 a=-2 b=0.5 c=true d=x e=0x8]\ncounter c [value=3]\n", || {
            mark!(
                "m",
                payload = &1_u16,
                fields(a = -2_isize, b = 0.5_f32, c = true, d = 'x', e = 8 as *const u8)
            );
            counter!("c", 3_u128);
        });
    if !IS_OFF {
        let expected = [
            Value::U32(1),
            Value::I64(-2),
            Value::F32(0.5),
            Value::Bool(true),
            Value::Char('x'),
            Value::Pointer(8),
        ];
        assert_eq!(
            ["payload", "a", "b", "c", "d", "e"].map(|name| events[0].field(name).unwrap()),
            expected
        );
        assert_eq!(events[1].field("value"), Some(Value::U128(3)));
    }
}

#[test]
fn attributes_make_the_same_events() {
    let register =
        || Attributes::new(String::from("node")).domain("d").category("c").color("Red").register();
    let events = expect("node\n  start node [payload=1]\n  mark other [payload=0.5]\n", || {
        let _guard = register().scoped();
        register().payload(1).start().end();
        Attributes::new("other").domain("d").category("c").color(0xff0000).payload(0.5).mark();
    });
    for event in events.iter() {
        assert_eq!(
            (event.site.domain(), event.site.category(), event.color.to_argb()),
            (Some("d"), Some("c"), 0xffff0000)
        );
    }
    assert!(IS_OFF || events[0].site.id() == events[1].site.id());
}

#[test]
fn ranges_that_always_overlap_do_not_pile_up() {
    let events = testing::record(|| {
        let node = Attributes::new("node").register();
        (0..1000).fold(node.scoped(), |_previous, _| node.scoped())
    });
    let depth = |event| std::iter::successors(Some(event), |at: &usize| events[*at].parent).count();
    assert_eq!((0..events.len()).map(depth).max(), (!IS_OFF).then_some(66));
    assert!(events.iter().all(|event| !event.is_open));
}
