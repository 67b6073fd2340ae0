//! gpu-range in a library that is loaded and unloaded, and in a program that can load none.

use crate::{
    outside::NewCrate,
    report::Report,
    stand_in::{self, heard},
};
use gpu_range::mark;
use gpu_range_conformance::{nsys, nsys_profile, run, scenario, stdout};
use std::{
    env,
    ffi::{CString, c_void},
    fs,
    path::PathBuf,
    sync::LazyLock,
    thread,
    time::Duration,
};

/// Its constructor lets `other_thread` start first, where `RACE` is set.
static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let source = r#"
        #[unsafe(no_mangle)] #[gpu_range::gpu_range(batch)]
        extern "C" fn work() { gpu_range::scoped_range!("inner", payload = 1); }
        extern "C" fn constructor() {
            if let Ok(address) = std::env::var("RACE") {
                let race: extern "C" fn(extern "C" fn()) = unsafe { std::mem::transmute(address.parse::<usize>().unwrap()) };
                race(other_thread);
                gpu_range::mark!("constructor");
            }
        }
        extern "C" fn other_thread() { gpu_range::mark!("other thread") }
        #[used] #[unsafe(link_section = ".init_array")] static INIT: extern "C" fn() = constructor;"#;
    let dependency = "gpu-range = { path = RUNTIME }\n[lib]\ncrate-type = [\"cdylib\"]";
    let new = NewCrate::new("library", dependency, "lib.rs", source);
    run(&mut new.cargo(&["build"]));
    new.0.join("target/debug/libnew.so")
});

fn load(variable: &str, flags: i32) -> *mut c_void {
    let path = CString::new(env::var(variable).unwrap()).unwrap();
    // SAFETY: the library is the one built above.
    unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | flags) }
}

/// Says whether the library is gone afterwards.
fn work_and_unload(variable: &'static str) -> bool {
    // A thread that has ended no longer holds the library through its destructors.
    let work = move || {
        let library = load(variable, 0);
        // SAFETY: `work` has this signature.
        unsafe {
            std::mem::transmute::<*mut c_void, extern "C" fn()>(libc::dlsym(
                library,
                c"work".as_ptr(),
            ))()
        };
        library.expose_provenance()
    };
    // SAFETY: the handle is the loader's, and is closed once.
    unsafe { libc::dlclose(thread::spawn(work).join().unwrap() as *mut c_void) };
    load(variable, libc::RTLD_NOLOAD).is_null()
}

#[test]
fn a_library_stays_loaded_only_once_a_tool_points_into_it() {
    let mut scenario = scenario(|| {
        mark!("host");
        println!("unloaded: {:?}", ["FIRST", "SECOND"].map(work_and_unload));
    });
    let second = scenario.path("second.so");
    fs::copy(&*LIBRARY, &second).unwrap();
    assert!(
        scenario
            .env("FIRST", &*LIBRARY)
            .env("SECOND", second)
            .run()
            .stdout
            .contains("[true, true]")
    );
    let report = Report::of(&scenario, &[]);
    assert!(report.ran.stdout.contains("[false, false]"));
    assert_eq!(report.label_trees(), ["host\n", "work\n  inner\n", "work\n  inner\n"]);
}

#[test]
fn a_constructor_and_a_thread_that_wants_the_loader_both_keep_their_events() {
    static THREAD: std::sync::Mutex<Option<thread::JoinHandle<()>>> = std::sync::Mutex::new(None);
    extern "C" fn race(other_thread: extern "C" fn()) {
        *THREAD.lock().unwrap() = Some(thread::spawn(move || other_thread()));
        thread::sleep(Duration::from_millis(200));
    }
    let mut scenario = scenario(|| {
        // SAFETY: no other thread of this process is running.
        unsafe { env::set_var("RACE", (race as *const ()).expose_provenance().to_string()) };
        load("LIBRARY", 0);
        THREAD.lock().unwrap().take().unwrap().join().unwrap();
    });
    let tool = stand_in::build(&mut scenario, "nvtx_tool.c", "tool.so", &["ONLY=1"]);
    scenario.env("NVTX_INJECTION64_PATH", tool).env("LIBRARY", &*LIBRARY).run();
    assert_eq!(heard(&scenario), "mark - constructor; mark - other thread");
}

#[test]
fn a_statically_linked_program_runs_unprofiled_and_says_why() {
    let source = r#"#[gpu_range::gpu_range(capture)] fn main() { println!("{:?}", gpu_range::status().nvtx); }"#;
    let new = NewCrate::new("static", "gpu-range = { path = RUNTIME }", "main.rs", source);
    let target = format!("{}-unknown-linux-gnu", env::consts::ARCH);
    run(new
        .cargo(&["build", "--target", &target])
        .env("RUSTFLAGS", "-Ctarget-feature=+crt-static"));
    let program = new.0.join(format!("target/{target}/debug/new"));
    let printed = stdout(nsys_profile(&nsys(), &new.0.join("report")).arg(program));
    assert!(
        printed.contains("Err(") && printed.contains("a statically linked program"),
        "{printed}"
    );
}
