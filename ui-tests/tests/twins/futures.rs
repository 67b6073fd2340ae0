use crate::{IS_OFF, Noisy, Yield, agree, expect, finish, poll, poll_once, twins};
use async_trait::async_trait;
use futures_core::FusedFuture;
use gpu_range::{Attributes, future_range, gpu_range, mark, scoped_range, testing};
use std::{
    fmt::Debug,
    future::Future,
    panic::{self, RefUnwindSafe, UnwindSafe},
    pin::{Pin, pin},
    rc::Rc,
    thread,
};

pub struct Pair {
    pub first: Noisy,
    pub _second: Noisy,
}

twins! {
    pub async fn named(_a: Noisy, b: Noisy, (_c, _d): (Noisy, Noisy), mut e: Noisy, is_early: bool) {
        let _local = Noisy('l');
        e.0.make_ascii_uppercase();
        Yield::default().await;
        if !is_early {
            drop(b);
        }
    }

    pub async fn patterns(
        _: Noisy,
        _b: Noisy,
        Pair { first, _second }: Pair,
        #[cfg(any())] gone: u8,
        mut e: Noisy,
        (_f, _g): (Noisy, Noisy),
        [_h, _i]: [Noisy; 2],
    ) -> char {
        e.0.make_ascii_uppercase();
        Yield::default().await;
        Noisy(first.0.to_ascii_uppercase()).0
    }

    pub struct Owner(pub Noisy, pub Noisy);

    impl Owner {
        pub async fn consume(self, _c: Noisy) -> char {
            Yield::default().await;
            self.1.0
        }

        pub async fn lend(&mut self, _: &u8) -> &mut char {
            &mut self.0.0
        }
    }

    pub async unsafe fn is_unsafe(pointer: *const u8) -> u8 {
        //! Documented inside.
        unsafe { *pointer }
    }

    pub async fn never() -> ! {
        loop {
            Yield::default().await;
        }
    }

    pub async fn opaque(text: &str) -> Result<impl Debug, Box<dyn std::error::Error>> {
        Ok([text.parse::<u8>()?])
    }

    pub async fn boxed(is_text: bool) -> Box<dyn Debug> {
        if is_text {
            return Box::new("text");
        }
        Box::new(1)
    }

    pub async fn large(argument: [u8; 700]) -> u8 {
        let local = [1_u8; 800];
        Yield::default().await;
        argument[0] + local[usize::from(argument[1])]
    }

    pub fn tail(x: u8) -> impl Future<Output = u8> {
        let _before = Noisy('b');
        async move {
            Yield::default().await;
            x
        }
    }

    pub fn factory() -> impl Fn(u8) -> Pin<Box<dyn Future<Output = u8>>> {
        |x| Box::pin(async move { x })
    }

    pub fn pinned(x: u8) -> Pin<Box<dyn Future<Output = u8>>> {
        let y = x + 1;
        Box::pin(async move {
            Yield::default().await;
            y
        })
    }
}

#[test]
fn parameters_drop_in_the_same_order_however_the_future_ends() {
    let n = Noisy;
    // After one poll the future is cancelled, which takes a range too.
    for (polls, ranges) in [(0, 0), (1, 2), (2, 2)] {
        for is_early in [true, false] {
            agree!(&"named\n".repeat(ranges), |twin| poll(
                polls,
                twin::named(n('a'), n('b'), (n('c'), n('d')), n('e'), is_early)
            ));
        }
        let pair = || Pair { first: n('c'), _second: n('d') };
        agree!(&"patterns\n".repeat(ranges), |twin| poll(
            polls,
            twin::patterns(n('a'), n('b'), pair(), n('e'), (n('f'), n('g')), [n('h'), n('i')])
        ));
        agree!(&"Owner::consume\n".repeat(ranges), |twin| poll(
            polls,
            twin::Owner(n('a'), n('b')).consume(n('c'))
        ));
    }
}

#[test]
fn signatures_stay() {
    agree!("Owner::lend\n", |twin| *finish(twin::Owner(Noisy('a'), Noisy('b')).lend(&0)));
    agree!("is_unsafe\n", |twin| finish(unsafe { twin::is_unsafe(&5) }));
    agree!("never\nnever\nnever\n", |twin| poll(2, twin::never()).is_none());
    agree!("opaque\nopaque\n", |twin| format!("{:?}", ["1", "x"].map(twin::opaque).map(finish)));
    agree!("boxed\nboxed\n", |twin| format!("{:?}", [true, false].map(twin::boxed).map(finish)));
}

#[test]
fn a_future_grows_by_a_few_words() {
    let (plain, noted) =
        (size_of_val(&plain::large([0; 700])), size_of_val(&noted::large([0; 700])));
    assert!(plain > 1500 && noted <= plain + 4 * size_of::<usize>(), "{plain} grew to {noted}");
}

#[test]
fn the_future_is_timed_not_its_construction() {
    agree!("", |twin| poll(0, twin::tail(1)));
    agree!("tail\ntail\n", |twin| finish(twin::tail(1)));
    agree!("pinned\npinned\n", |twin| finish(twin::pinned(1)));
    agree!("factory\n", |twin| [1, 2].map(twin::factory()).map(finish));
}

#[test]
fn async_trait_works_in_either_order() {
    #[async_trait]
    trait Store {
        async fn load(&self, key: u8) -> u8;
    }
    struct Disk;
    struct Cache(u8);

    #[async_trait]
    impl Store for Disk {
        #[gpu_range(fields(key))]
        async fn load(&self, key: u8) -> u8 {
            Yield::default().await;
            key
        }
    }

    #[gpu_range]
    #[async_trait]
    impl Store for Cache {
        async fn load(&self, key: u8) -> u8 {
            self.0 + key
        }
    }
    expect("Disk::load [key=1]\nDisk::load [key=1]\nCache::load\n", || {
        assert_eq!(finish(Disk.load(1)) + finish(Cache(2).load(3)), 6)
    });
}

#[test]
fn auto_traits_survive_labels_and_fields() {
    #[gpu_range("{text} {}", Rc::new(1), fields(first, shown = ?Rc::new(2)))]
    async fn work(_: u8, text: String, (first, _): (u8, u8)) {
        Yield::default().await;
    }
    fn check<F: Send + Sync + UnwindSafe + RefUnwindSafe + 'static>(future: F) -> F {
        future
    }
    expect(&"a 1 [first=3 shown=2]\n".repeat(2), || finish(check(work(0, "a".into(), (3, 4)))));
    let mut wrapped = check(future_range!("unpin", start_end, capture, Yield::default()));
    assert!(poll_once(Pin::new(&mut wrapped)).is_pending());
}

#[test]
fn a_wrapped_future_keeps_clone_and_fusedness() {
    #[derive(Clone)]
    struct Once(bool);
    impl Future for Once {
        type Output = ();
        fn poll(mut self: Pin<&mut Self>, _: &mut std::task::Context) -> std::task::Poll<()> {
            self.0 = true;
            ().into()
        }
    }
    impl FusedFuture for Once {
        fn is_terminated(&self) -> bool {
            self.0
        }
    }
    expect(&"once [n=1]\n".repeat(2), || {
        let mut first = future_range!("once", fields(n = 1), Once(false));
        let second = first.clone();
        finish(&mut first);
        assert!(first.is_terminated() && !second.is_terminated());
        finish(second)
    });
}

#[test]
fn start_end_lasts_from_the_first_poll_to_completion_or_drop() {
    #[gpu_range(start_end)]
    async fn request() {
        Yield::default().await;
    }
    expect("", || drop(request()));
    assert!(expect("start request\n", || poll(1, request())).iter().all(|event| !event.is_open));
    for (polls, is_open) in [(1, true), (2, false)] {
        let mut future = pin!(future_range!("kept", start_end, Yield::default()));
        let events =
            expect("start kept\n", || (0..polls).for_each(|_| _ = poll_once(future.as_mut())));
        assert!(events.iter().all(|event| event.is_open == is_open));
    }
}

#[test]
fn a_task_that_moves_or_panics_leaves_each_thread_balanced() {
    #[gpu_range]
    async fn task() {
        Yield::default().await;
        panic::resume_unwind(Box::new(()));
    }
    expect("task\nmark here\ntask\nmark there\n", || {
        let mut future = Box::pin(task());
        assert!(poll_once(future.as_mut()).is_pending());
        mark!("here");
        let elsewhere = testing::carry(move || {
            assert!(panic::catch_unwind(move || finish(future)).is_err());
            mark!("there");
        });
        thread::spawn(elsewhere).join().unwrap();
    });
}

#[test]
fn a_guard_held_across_await_is_reported() {
    async fn task(name: &str) {
        let _guard = Attributes::new(name).scoped();
        Yield::default().await;
    }
    let events = testing::record(|| {
        let (mut first, mut second) = (pin!(task("first")), pin!(task("second")));
        (0..2).for_each(|_| _ = (poll_once(first.as_mut()), poll_once(second.as_mut())));
        mark!("after");
    });
    assert_eq!(events.problems().len(), usize::from(!IS_OFF));
    assert!(
        IS_OFF || events.to_string().starts_with("first\n  second\nmark after\nbad nesting: "),
        "{events}"
    );
}

#[test]
fn ranges_that_end_before_an_await_are_allowed() {
    #[gpu_range]
    async fn task() {
        scoped_range!("whole", start_end);
        let later = {
            scoped_range!("sync part");
            async { Yield::default().await }
        };
        later.await;
    }
    expect("task\n  start whole\n  sync part\ntask\n", || finish(task()));
}
