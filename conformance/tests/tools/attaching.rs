//! NVTX's handshake, against tools that are missing, broken or partial.

use crate::{
    report::Report,
    stand_in::{self, heard},
};
use gpu_range::{counter, gpu_range, mark, scoped_range, start_range, status};
use gpu_range_conformance::{Scenario, cargo, run, scenario};
use std::{env, fs, io, os::unix::fs::PermissionsExt, path::Path, process::Command, thread};

fn with_tool(scenario: &mut Scenario, macros: &[&str]) {
    let tool = stand_in::build(scenario, "nvtx_tool.c", "tool.so", macros);
    scenario.env("NVTX_INJECTION64_PATH", tool);
}

fn annotated_work() {
    scoped_range!("range", domain = "d", category = "c", { mark!("mark") });
    start_range!("start").end();
    println!("{:?}", status().nvtx);
}

#[test]
fn a_bad_tool_leaves_the_program_running_and_says_why() {
    let mut scenario = scenario(|| {
        annotated_work();
        assert!(!gpu_range::is_recording());
    });
    fs::write(scenario.path("text.so"), "no library").unwrap();
    let other = stand_in::build(&mut scenario, "hip.c", "other.so", &[]);
    let failing = stand_in::build(&mut scenario, "nvtx_tool.c", "failing.so", &["FAILS"]);
    for (path, reason) in [
        ("".into(), "no NVIDIA profiler"),
        (scenario.path("missing.so"), "No such file"),
        (scenario.path("text.so"), "does not load"),
        (other, "has no InitializeInjectionNvtx2"),
        (failing, "failed to start"),
    ] {
        let ran = scenario.env("NVTX_INJECTION64_PATH", path).run();
        assert!(ran.stdout.contains("Err(") && ran.stdout.contains(reason), "{}", ran.stdout);
        assert_eq!((heard(&scenario), ran.stderr), Default::default());
    }
}

#[test]
fn empty_slots_lose_only_their_part() {
    let mut scenario = scenario(|| {
        annotated_work();
    });
    for (macros, expected) in [
        (
            &[][..],
            "domain d; category d c; register d range; push d range; register - mark; mark - mark; pop d; register - start",
        ),
        (&["ONLY=0"], "push - range; pop -"),
        (&["ONLY=12"], "domain d; push d range; pop d"),
        (&["ONLY=1", "NO_POP"], "mark - mark"),
    ] {
        with_tool(&mut scenario, macros);
        assert_eq!(stand_in::run(&scenario), expected);
    }
}

#[test]
fn a_bare_file_name_is_searched_for() {
    let mut scenario = scenario(|| mark!("found"));
    with_tool(&mut scenario, &["ONLY=1"]);
    assert_eq!(stand_in::run(scenario.env("NVTX_INJECTION64_PATH", "tool.so")), "mark - found");
}

/// Makes the child an ordinary user, whose marker file is not a system-wide one.
fn drop_root() {
    // SAFETY: the calls have no preconditions.
    assert!(unsafe { libc::geteuid() != 0 || libc::seteuid(65534) == 0 });
}

#[test]
fn a_marker_file_leads_to_the_drivers_tool() {
    let mut scenario = scenario(|| {
        drop_root();
        mark!("through the driver");
    });
    stand_in::build(&mut scenario, "nvtx_tool.c", "libcuda.so.1", &["VIA_DRIVER", "ONLY=1"]);
    let folder = scenario.path("");
    fs::set_permissions(&folder, PermissionsExt::from_mode(0o777)).unwrap();
    assert_eq!(stand_in::run(scenario.env("XDG_RUNTIME_DIR", folder)), "");
    fs::create_dir_all(scenario.path("nvidia/nvtx")).unwrap();
    fs::write(scenario.path("nvidia/nvtx/nvtx-cuda.yaml"), "").unwrap();
    assert_eq!(stand_in::run(&scenario), "mark - through the driver");
}

#[test]
fn without_the_extensions_values_go_as_text_beside_the_label() {
    #[gpu_range]
    unsafe extern "C" {
        safe fn abs(number: i32) -> i32;
    }
    let mut scenario = scenario(|| {
        scoped_range!("root", batch);
        scoped_range!("plain", payload = 1, {});
        scoped_range!("fields", fields(a = 1, b = "x"), {});
        counter!("depth", 2.5);
        abs(-1);
    });
    with_tool(&mut scenario, &[]);
    let heard = stand_in::run(&scenario).replace("gpu-range fields", "F");
    let calls: Vec<_> = heard.split("; ").filter(|call| !call.starts_with("register")).collect();
    assert_eq!(
        calls.join("; "),
        "push - root; push - plain; pop -; push - fields; domain F; push F fields [a=1 b=x]; pop F; pop -; \
         mark - depth; mark F depth [value=2.5]; \
         push - abs; push F abs [number=-1]; pop F; mark F abs [return=1]; pop -; pop -"
    );
}

#[test]
fn racing_threads_name_everything_once_and_lose_nothing() {
    let mut scenario = scenario(|| {
        let start = std::sync::Barrier::new(64);
        let race = || {
            start.wait();
            mark!("a", domain = "d", category = "c");
            mark!("a", domain = "d", category = "c");
        };
        thread::scope(|scope| (0..64).for_each(|_| _ = scope.spawn(race)));
    });
    with_tool(&mut scenario, &[]);
    assert_eq!(
        stand_in::run(&scenario),
        format!("domain d; category d c; register d a{}", "; mark d a".repeat(128))
    );
}

#[test]
fn a_tool_may_hit_sites_while_it_loads_even_from_a_thread_it_waits_for() {
    extern "C" fn call_back() {
        mark!("too early");
        thread::spawn(|| (0..100).for_each(|_| mark!("too early"))).join().unwrap();
    }
    let mut scenario = scenario(|| {
        // SAFETY: no other thread of this process is running.
        unsafe {
            env::set_var("CALL_BACK", (call_back as *const ()).expose_provenance().to_string())
        };
        mark!("first");
    });
    with_tool(&mut scenario, &["CALLS_BACK", "ONLY=1"]);
    assert_eq!(stand_in::run(&scenario), "mark - first");
}

#[test]
fn errno_survives_the_tool() {
    #[gpu_range]
    unsafe extern "C" {
        safe fn close(descriptor: i32) -> i32;
    }
    #[gpu_range]
    fn last_error() -> Option<i32> {
        mark!("formatted {}", 1);
        io::Error::last_os_error().raw_os_error()
    }
    let mut scenario = scenario(|| assert_eq!((close(-1), last_error()), (-1, Some(libc::EBADF))));
    with_tool(&mut scenario, &[]);
    assert!(stand_in::run(&scenario).contains("push - close"));
}

#[test]
fn with_no_tool_no_library_is_loaded() {
    scenario(|| {
        let libraries = || {
            let maps = fs::read_to_string("/proc/self/maps").unwrap();
            maps.lines().filter(|line| line.contains(".so")).map(str::to_owned).collect::<Vec<_>>()
        };
        let before = libraries();
        annotated_work();
        scoped_range!("options", capture, sync, {});
        assert_eq!(libraries(), before);
    })
    .env("LD_DEBUG", "libs")
    .run()
    .stderr
    .lines()
    .for_each(|line| assert!(!line.contains("roctx") && !line.contains("libcuda"), "{line}"));
}

#[test]
fn a_setuid_program_loads_and_writes_nothing() {
    let mut scenario = scenario(|| {
        mark!("secret");
        println!("{}", status());
    });
    with_tool(&mut scenario, &[]);
    let tool = scenario.path("tool.so");
    scenario
        .env("GPU_RANGE_TRACE", "trace.json")
        .env("GPU_RANGE_ROCTX", &tool)
        .env("INTEL_LIBITTNOTIFY64", &tool);
    // A real user that is not the effective one is what the kernel calls a secure execution.
    let mut command = Command::new("setpriv");
    command.arg("--ruid=65534");
    // SAFETY: the call has no preconditions.
    if unsafe { libc::geteuid() } != 0 {
        command = Command::new("sudo");
        command.args(["--preserve-env", "setpriv", "--ruid=65534"]);
    }
    assert_eq!(
        scenario.run_under(command).stdout.matches("a setuid program loads no tool").count(),
        3
    );
    assert!(heard(&scenario).is_empty() && !scenario.path("trace.json").exists());
}

#[test]
fn a_second_copy_in_a_library_works_beside_the_first() {
    let scenario = scenario(|| {
        let path = std::ffi::CString::new(env::var("PLUGIN").unwrap()).unwrap();
        // SAFETY: the library is the one built below, and `work` has this signature.
        let work: extern "C" fn() = unsafe {
            std::mem::transmute(libc::dlsym(
                libc::dlopen(path.as_ptr(), libc::RTLD_NOW),
                c"work".as_ptr(),
            ))
        };
        scoped_range!("host", domain = "shared", category = "first", { work() });
    });
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugin");
    run(cargo().args(["build", "-p", "gpu-range-plugin", "--target-dir"]).arg(&target));
    let mut scenario = scenario;
    let report =
        Report::of(scenario.env("PLUGIN", target.join("debug/libgpu_range_plugin.so")), &[]);
    let line = |event: &crate::report::Event| {
        format!("{} {:?} {:?}", event.label, event.domain, event.category)
    };
    assert_eq!(
        report.trees(line),
        ["host Some(\"shared\") Some(\"first\")\n  work Some(\"shared\") Some(\"second\")\n"]
    );
}
