use crate::{IS_OFF, expect};
use gpu_range::{Attributes, Value, gpu_range, mark, testing};
use std::time::Duration;

#[test]
fn options_durations_and_shapes_are_fields() {
    #[gpu_range(fields(limit, name, waited, shape, dims, signed))]
    fn run(
        limit: Option<u8>,
        name: Option<&str>,
        waited: Duration,
        shape: &[usize],
        dims: Vec<u32>,
        signed: [i8; 2],
    ) {
    }
    let tree = "run [limit=3 waited=1500 shape=[8, 512] dims=[] signed=[-1, 2]]\n";
    expect(tree, || run(Some(3), None, Duration::from_nanos(1500), &[8, 512], vec![], [-1, 2]));
    expect(&format!("mark long [time={}]\n", u64::MAX), || {
        mark!("long", fields(time = Duration::MAX))
    });
}

#[test]
fn a_huge_slice_is_cut() {
    let all = vec![7_u64; 1 << 20];
    let shown = testing::record(|| mark!("all", fields(all))).to_string();
    assert!(IS_OFF || shown.starts_with("mark all [all=[7, 7, ") && shown.len() < 5000, "{shown}");
}

#[test]
fn attributes_take_fields() {
    let tree = "conv [payload=1 shape=[2, 3] fused=true]\nmark node [a=1 b=two]\nmark node [c=3]\n\
        start copy [gpu=0 bytes=64]\n";
    expect(tree, || {
        drop(
            Attributes::new("conv").field("shape", [2, 3]).payload(1).field("fused", true).scoped(),
        );
        let mixed = [("a".to_owned(), Value::U64(1)), ("b".to_owned(), Value::Str("two"))];
        for list in [&mixed[..], &[("c".to_owned(), Value::I64(3))]] {
            Attributes::new("node").fields(list).mark();
        }
        Attributes::new("copy").field("gpu", 0).register().field("bytes", 64).start().end();
    });
}

#[test]
fn attributes_make_a_counter_for_each_name() {
    let tree = "counter GPU 0 [value=5]\ncounter GPU 1 [value=6]\ncounter GPU 0 [value=0.5]\n";
    expect(tree, || {
        let track = |gpu: u8| Attributes::new(format!("GPU {gpu}"));
        track(0).counter(5);
        track(1).counter(6);
        track(0).register().counter(0.5);
    });
}

#[test]
fn added_fields_go_to_the_innermost_recorded_range() {
    use gpu_range::{Parent, add_fields, future_range, scoped_range};
    fn never() -> u8 {
        panic!("evaluated")
    }
    let expected =
        "outer [n=2 late=x]\n  inner [text=a b]\n  start life [polls=2]\n  poll [own=true]\n";
    crate::expect(expected, || {
        add_fields!(unowned = never());
        scoped_range!("outer", fields(n = 1));
        scoped_range!("inner", { add_fields!(text = %"a b", absent = None::<u8>,) });
        scoped_range!("left out", verbose, { add_fields!(late = 'x') });
        scoped_range!("stolen", verbose, parent = Parent::current(), { add_fields!(n = never()) });
        crate::finish(future_range!("life", start_end, async {
            add_fields!(polls = 1);
            crate::Yield::default().await;
            add_fields!(polls = 2);
        }));
        crate::finish(future_range!("poll", async { add_fields!(own = true) }));
        let n = 2;
        add_fields!(n);
    });
}
