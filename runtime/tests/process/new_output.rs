//! Core's side of the contract, as an output from outside the workspace sees it.

use gpu_range::{
    Attributes, counter, gpu_range, mark, pop_range, push_range, scoped_range, start_range,
};
use gpu_range_conformance::scenario;
use new_output::{FORKS, PLUG, QUESTIONS, take};
use proptest::{
    prelude::*,
    test_runner::{RngSeed, TestRunner},
};
use std::{sync::atomic::Ordering::Relaxed, thread};

#[test]
fn it_gets_every_kind_of_event() {
    #[gpu_range]
    unsafe extern "C" {
        safe fn abs(number: i32) -> i32;
    }
    let work = || {
        gpu_range::name_thread("worker");
        scoped_range!("step {}", 1, capture, fields(size = 2), { abs(-3) });
        start_range!("start").end();
        mark!("mark", payload = 0.5);
        mark!("hidden", verbose);
        mark!("unwanted", payload = "never evaluated".parse::<u8>().unwrap());
        counter!("depth", 4);
        push_range!("manual");
        scoped_range!("scoped", { pop_range().unwrap() });
        push_range!("left open");
    };
    let scenario = scenario(|| {
        PLUG.set_attached(true);
        thread::spawn(work).join().unwrap();
        let expected = "name Thread \"worker\"; flush; window true; push step 1 [size=2]; \
            push abs [number=-3]; pop abs of #5 -> 3; pop step {} of #4; flush; window false; \
            start start; end of #10; mark mark [payload=0.5]; exclude hidden; counter depth 4; \
            push manual; push scoped; misnested manual round scoped; pop scoped of #16; \
            pop manual of #15; push left open; pop left open of #20; release";
        assert_eq!(take().join("; "), expected);
        PLUG.set_paused(true);
        assert!(!gpu_range::is_recording());
        scoped_range!("paused", capture, {});
        assert_eq!(take(), ["flush", "window true", "flush", "window false"]);
        #[cfg(unix)]
        // SAFETY: the child only exits, and `status` is valid for the write.
        unsafe {
            let (child, mut status) = (libc::fork(), 0);
            if child == 0 {
                libc::_exit(FORKS.load(Relaxed) as i32);
            }
            libc::waitpid(child, &mut status, 0);
            assert_eq!((libc::WEXITSTATUS(status), FORKS.load(Relaxed)), (1, 0));
        }
    });
    scenario.run();
}

#[test]
fn leaked_pushes_and_a_misnesting_add_no_work_to_later_ranges() {
    let scenario = scenario(|| {
        PLUG.set_attached(true);
        let outer = Attributes::new("outer").scoped();
        (0..100_000).for_each(|_| push_range!("leaked"));
        drop(outer);
        let before = QUESTIONS.load(Relaxed);
        (0..100).for_each(|_| scoped_range!("later", {}));
        assert_eq!(QUESTIONS.load(Relaxed), before);
        drop([Attributes::new("first").scoped(), Attributes::new("second").scoped()]);
        assert!(QUESTIONS.load(Relaxed) - before < 10);
    });
    scenario.run();
}

#[test]
fn in_any_order_of_ends_each_stack_pops_its_innermost_range_once() {
    let check = |steps: Vec<(bool, usize)>| {
        let domains = ["", "a", "bb"]
            .map(|name| Attributes::new(format!("{}", name.len())).domain(name).register());
        let mut open = Vec::new();
        for (is_push, pick) in steps {
            match is_push || open.is_empty() {
                true => open.push(domains[pick % 3].scoped()),
                // Mostly the oldest, so that overdue ranges pile up.
                false => drop(open.remove(if pick > 20 { 0 } else { pick % open.len() })),
            }
        }
        drop(open);
        let mut stacks = [const { Vec::new() }; 3];
        for (index, call) in take().iter().enumerate() {
            let words: Vec<_> = call.split(' ').collect();
            let stack = &mut stacks[words[1].parse::<usize>()?];
            match words[0] {
                "push" => stack.push(format!("#{}", index + 1)),
                "pop" => prop_assert_eq!(stack.pop(), Some(words[3].to_owned())),
                _ => {}
            }
        }
        prop_assert!(stacks.iter().all(Vec::is_empty));
        Ok(())
    };
    let scenario = scenario(|| {
        PLUG.set_attached(true);
        let config =
            ProptestConfig { rng_seed: RngSeed::Fixed(11), cases: 64, ..Default::default() };
        let steps = prop::collection::vec((prop::bool::weighted(0.55), 0..100usize), 0..600);
        TestRunner::new(config).run(&steps, check).unwrap();
    });
    scenario.run();
}
