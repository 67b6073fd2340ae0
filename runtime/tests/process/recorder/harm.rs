//! The program behaves as it does with no recorder.

use crate::{events, names, traced};
use gpu_range::{Attributes, mark, scoped_range};
use gpu_range_conformance::scenario;
use std::{
    fs::{self, File},
    io::Write,
    mem,
    os::unix::process::CommandExt,
    process::{self, Stdio},
    ptr,
    sync::Barrier,
    thread,
    time::Duration,
};

fn wait_for_text(path: impl AsRef<std::path::Path>, text: &str) {
    while !fs::read_to_string(&path).is_ok_and(|trace| trace.contains(text)) {
        thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn the_writer_takes_no_signal() {
    fn mask(how: i32) -> libc::sigset_t {
        // SAFETY: zeros are an empty set.
        unsafe {
            let mut set = mem::zeroed();
            libc::sigaddset(&mut set, libc::SIGTERM);
            libc::pthread_sigmask(how, &set, ptr::null_mut());
            set
        }
    }
    let mut scenario = scenario(|| {
        mask(libc::SIG_UNBLOCK);
        scoped_range!("read config", {});
        let set = mask(libc::SIG_BLOCK);
        // SAFETY: the set is valid.
        unsafe {
            libc::kill(libc::getpid(), libc::SIGTERM);
            thread::sleep(Duration::from_millis(50));
            libc::sigwait(&set, &mut 0);
        }
    });
    let mut command = traced(&mut scenario).command();
    // The test harness's own thread must not take the signal either.
    let block = || {
        mask(libc::SIG_BLOCK);
        Ok(())
    };
    // SAFETY: changing the mask is safe after a fork.
    gpu_range_conformance::run(unsafe { command.pre_exec(block) });
}

#[test]
fn a_size_limit_or_a_closed_pipe_stops_the_recording_and_not_the_program() {
    let mut scenario = scenario(|| {
        let limit = libc::rlimit { rlim_cur: 100_000, rlim_max: 100_000 };
        let mut pipe = [0; 2];
        // SAFETY: the arguments are valid, and descriptor 9 is free.
        unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
            libc::pipe(pipe.as_mut_ptr());
            libc::dup2(pipe[1], 9);
            mark!("first");
            libc::close(pipe[0]);
        }
        (0..200_000).for_each(|_| scoped_range!("range", {}));
        assert!(!gpu_range::is_recording());
    });
    for (path, reason) in [("trace.json", "File too large"), ("/dev/fd/9", "Broken pipe")] {
        let stderr = scenario.env("GPU_RANGE_TRACE", path).run().stderr;
        assert!(stderr.contains(reason) && stderr.lines().count() == 1, "{stderr}");
    }
    assert!(names(&scenario.read("trace.json")).starts_with("first range"));
}

#[test]
fn a_reused_descriptor_is_neither_written_nor_closed() {
    let mut scenario = scenario(|| {
        scoped_range!("read config", {});
        wait_for_text("trace.json", "read config");
        // SAFETY: nothing else in this process uses these descriptors, and the child only writes.
        unsafe {
            if std::env::var_os("DAEMON").is_some() && libc::fork() != 0 {
                return;
            }
            (3..1024).for_each(|number| _ = libc::close(number));
        }
        let mut files = vec![File::options().append(true).create(true).open("data.db").unwrap()];
        (0..950).for_each(|_| files.push(files[0].try_clone().unwrap()));
        scoped_range!("serve", {});
        thread::sleep(Duration::from_millis(150));
        assert!(files.iter().all(|mut file| file.write_all(b".").is_ok()));
        mem::forget(files);
    });
    traced(&mut scenario).run();
    assert_eq!(names(&scenario.read("trace.json")), "read config serve");
    scenario.env("DAEMON", "1").run();
    assert_eq!(scenario.read("data.db"), ".".repeat(2 * 951));
    assert_eq!(super::processes::traces(&scenario), ["read config", "serve"]);
}

#[test]
fn a_log_on_stdout_is_only_added_to() {
    let mut scenario = scenario(|| {
        println!("before");
        scoped_range!("work", {});
        println!("after");
    });
    let mut log = File::create(scenario.path("log")).unwrap();
    log.write_all(b"yesterday\n").unwrap();
    let mut command = scenario.env("GPU_RANGE_TRACE", "/dev/stdout").command();
    gpu_range_conformance::run(command.stdout(log));
    let log = scenario.read("log");
    assert!(log.starts_with("yesterday\n") && log.contains("before\n") && log.contains("after\n"));
    assert_eq!(names(&log[log.find('[').unwrap()..].replace("after\n", "")), "work");
}

#[test]
fn no_park_token_is_used_up() {
    let mut scenario = scenario(|| {
        let barrier = Barrier::new(64);
        let work = |ranges| {
            barrier.wait();
            thread::current().unpark();
            (0..ranges).for_each(|_| scoped_range!("range", {}));
            thread::park();
        };
        thread::scope(|scope| {
            for index in 0..64 {
                scope.spawn(move || work(if index < 2 { 60_000 } else { 1 }));
            }
        });
    });
    assert!(traced(&mut scenario).run().stderr.contains(" 120062 "));
}

#[test]
fn threads_start_and_end_while_the_writer_is_stuck() {
    let mut scenario = scenario(|| {
        let (reader, writer) = std::io::pipe().unwrap();
        let path = format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&writer));
        let recorder = gpu_range::recorder::Recorder::start(path).unwrap();
        // More than the pipe holds.
        (0..5000).for_each(|_| mark!("fill"));
        thread::sleep(Duration::from_millis(150));
        let barrier = Barrier::new(1000);
        let first_hit = || {
            barrier.wait();
            scoped_range!("first");
        };
        thread::scope(|scope| (0..1000).for_each(|_| _ = scope.spawn(first_hit)));
        thread::spawn(move || std::io::copy(&mut &reader, &mut std::io::sink()));
        assert_eq!(recorder.finish().unwrap().rows[0].calls, 1000);
    });
    scenario.env("RUST_MIN_STACK", "262144").run();
}

#[test]
fn nothing_waits_for_the_lock_on_stderr() {
    let mut scenario = scenario(|| {
        crate::hold_stderr_for_good();
        let (outer, _inner) = (Attributes::new("a").scoped(), Attributes::new("b").scoped());
        drop(outer);
        process::exit(0);
    });
    let stderr = traced(&mut scenario).run().stderr;
    assert!(
        stderr.contains("was open inside it") && stderr.contains("The trace is in"),
        "{stderr}"
    );
}

#[test]
fn a_signal_in_the_middle_of_writing_cuts_at_most_the_last_line() {
    let mut scenario = scenario(|| {
        let text = "x".repeat(1000);
        loop {
            scoped_range!("busy", fields(text), {});
        }
    });
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGKILL] {
        _ = fs::remove_file(scenario.path("trace.json"));
        let mut child = traced(&mut scenario).command().stdout(Stdio::null()).spawn().unwrap();
        while !fs::metadata(scenario.path("trace.json")).is_ok_and(|file| file.len() > 2 << 20) {
            thread::sleep(Duration::from_millis(1));
        }
        // A shell may have made it ignore SIGINT.
        for signal in [signal, libc::SIGKILL] {
            // SAFETY: the process is this test's child.
            unsafe { libc::kill(child.id() as i32, signal) };
        }
        child.wait().unwrap();
        let trace = scenario.read("trace.json");
        let (whole_lines, _) = trace.rsplit_once(",\n").unwrap();
        assert!(events(&format!("{whole_lines}]")).len() > 1000);
    }
}

#[test]
fn a_file_that_was_taken_while_its_descriptor_was_closed_is_left_alone() {
    let mut scenario = scenario(|| {
        mark!("first");
        wait_for_text("trace.json", "first");
        fs::write("trace.json", "x".repeat(10_000)).unwrap();
        // SAFETY: nothing else in this process uses these descriptors.
        (3..1024).for_each(|number| _ = unsafe { libc::close(number) });
        mark!("second");
    });
    let stderr = traced(&mut scenario).run().stderr;
    assert!(stderr.contains("the program closed it") && stderr.lines().count() == 1, "{stderr}");
    assert!(!scenario.read("trace.json").contains("second"));
}

#[test]
fn a_thread_with_the_smallest_stack_may_start_and_fill_the_recording() {
    let mut scenario = scenario(|| {
        let work = || (0..100_000).for_each(|index| scoped_range!("step {index}", {}));
        thread::Builder::new().stack_size(16 << 10).spawn(work).unwrap().join().unwrap();
    });
    for name in ["trace.json", "trace.json.gz"] {
        assert!(scenario.env("GPU_RANGE_TRACE", name).run().stderr.contains(" 100000 "));
    }
}
