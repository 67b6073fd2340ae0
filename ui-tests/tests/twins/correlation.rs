use crate::{IS_OFF, Yield, finish, poll_once};
use gpu_range::{
    Parent, future_range, gpu_range, item_range, mark, pop_range, push_range, scoped_range,
    start_range, testing, with_correlation,
};
use std::{future::Future, panic, pin::pin, thread};

/// `expected` has each event's label and id.
#[track_caller]
fn expect_ids<R>(expected: &str, work: impl FnOnce() -> R) {
    let events = testing::record(work);
    let shown = events.iter().map(|event| match event.external_id {
        Some(id) => format!("{}={id}", event.label),
        None => event.label.clone(),
    });
    assert_eq!(shown.collect::<Vec<_>>().join(" "), if IS_OFF { "" } else { expected });
}

#[gpu_range]
fn library() {}

#[gpu_range]
async fn wait() {
    Yield::default().await;
}

#[test]
fn nested_events_carry_the_innermost_id() {
    #[gpu_range(correlation = id)]
    fn handle(id: u32) {
        library();
        scoped_range!("other", correlation = 9_usize, { mark!("deep") });
        start_range!("copy").end();
    }
    expect_ids("handle=7 library=7 other=9 deep=9 copy=7 library", || (handle(7), library()));
}

#[test]
fn an_id_is_a_field_only_where_it_is_set() {
    crate::expect("outer [n=1 correlation=7]\n  library\n", || {
        scoped_range!("outer", correlation = 7, fields(n = 1), { library() });
    });
}

#[test]
fn none_keeps_the_outer_id() {
    expect_ids("inner=1 library=1 inner=2 library=2", || {
        for id in [None, Some(2_u8)] {
            with_correlation(1, || scoped_range!("inner", correlation = id, { library() }));
        }
    });
}

#[test]
fn the_id_ends_with_its_range_however_that_ends() {
    expect_ids("pushed=1 library=1 library panics=2 library started=3 library", || {
        push_range!("pushed", correlation = 1);
        library();
        pop_range().unwrap();
        library();
        let panics =
            || scoped_range!("panics", correlation = 2, { panic::resume_unwind(Box::new(())) });
        assert!(panic::catch_unwind(panics).is_err());
        library();
        // Nothing nests in a start/end range.
        let range = start_range!("started", correlation = 3);
        library();
        range.end();
    });
}

#[test]
fn interleaved_tasks_keep_their_own_ids() {
    #[gpu_range(correlation = id)]
    async fn handle(id: u64) {
        wait().await;
    }
    expect_ids("handle=1 wait=1 handle=2 wait=2 library handle=1 wait=1 handle=2 wait=2", || {
        let (mut first, mut second) = (pin!(handle(1)), pin!(handle(2)));
        assert!(poll_once(first.as_mut()).is_pending() && poll_once(second.as_mut()).is_pending());
        library();
        (finish(first), finish(second))
    });
}

#[test]
fn a_whole_life_range_gives_its_id_to_every_poll() {
    expect_ids("request=4 wait=4 library wait=4", || {
        let mut request =
            pin!(future_range!("request", start_end, correlation = 4, async { wait().await }));
        assert!(poll_once(request.as_mut()).is_pending());
        library();
        finish(request)
    });
}

#[test]
fn futures_and_iterators_keep_the_id_they_were_made_under() {
    #[gpu_range]
    fn returned() -> impl Future<Output = ()> + Send {
        async {}
    }
    expect_ids("wait=5 wait=5 returned=5 item=5 item=5", || {
        // An `async fn` runs no code until it is polled.
        let future = with_correlation(5, || future_range!("task", verbose, wait()));
        thread::spawn(testing::carry(|| finish(future))).join().unwrap();
        finish(with_correlation(5, returned));
        with_correlation(5, || item_range!("item", 0..1)).count()
    });
}

#[test]
fn a_range_that_is_filtered_out_still_passes_its_id_on() {
    expect_ids("library=6 library=7 library=8 library=9 library=10 library", || {
        scoped_range!("hidden", verbose, correlation = 6, { library() });
        scoped_range!("hidden", verbose, sync, correlation = 7, { library() });
        finish(future_range!("hidden", verbose, correlation = 8, async { library() }));
        finish(future_range!("hidden", verbose, start_end, correlation = 9, async { library() }));
        push_range!("hidden", verbose, correlation = 10);
        library();
        pop_range().unwrap();
        library();
    });
}

#[test]
fn a_parents_id_replaces_the_threads_in_every_form() {
    #[gpu_range(parent = parent)]
    fn function(parent: &Parent) {
        library();
    }
    #[gpu_range(parent = parent)]
    async fn task(parent: Parent) {
        wait().await;
    }
    let expected = "function=1 library=1 none own=3 task=1 wait=1 task=1 wait=1 life=1 library=1 item=1 item=1 library=2";
    expect_ids(expected, || {
        let (parent, none) = (with_correlation(1, Parent::current), Parent::current());
        with_correlation(2, || {
            function(&parent);
            scoped_range!("none", parent = none, {});
            scoped_range!("own", parent = parent, correlation = 3, {});
            finish(task(parent));
            finish(future_range!("life", start_end, parent = parent, async { library() }));
            item_range!("item", parent = parent, 0..1).for_each(drop);
            library();
        });
    });
}
