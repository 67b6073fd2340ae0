//! Builds the stand-in, drives its GPU, and reads what was recorded.

use gpu_range_conformance::{Scenario, gpu_range_command, shared_library, stdout};
use serde_json::Value;
use std::{
    env,
    ffi::{CStr, c_char},
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

pub const VERSIONS: [u32; 2] = [12, 13];
pub const MICROSECOND: i64 = 1000;
pub const MILLISECOND: i64 = 1_000_000;

/// The installation that `CUPTI_12` or `CUPTI_13` names.
pub fn installation(version: u32) -> PathBuf {
    env::var_os(format!("CUPTI_{version}")).expect("run `source .ci/tools`").into()
}

pub fn include_flag(version: u32) -> String {
    format!("-I{}", installation(version).join("include").display())
}

/// Gives the scenario a driver, a CUPTI of this version, and a trace to write.
pub fn install(scenario: &mut Scenario, version: u32) -> &mut Scenario {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("stand-ins/cupti.c");
    let flags = [&include_flag(version), "-D_GNU_SOURCE", "-Wl,-soname,libcuda.so.1"];
    let driver = shared_library(&source, scenario.path("libcuda.so.1"), flags);
    // The loader looks a library's symbols up in those that it needs too.
    let flags = [driver.to_str().unwrap(), "-xc", "/dev/null"];
    let cupti = scenario.path(&format!("libcupti.so.{version}"));
    shared_library(Path::new("-Wl,--no-as-needed"), cupti, flags);
    let folder = scenario.path("");
    scenario.env("LD_LIBRARY_PATH", folder).env("GPU_RANGE_TRACE", "trace.json")
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Stream(pub usize);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Graph(usize);

macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        pub fn $name($($argument: $type),*) $(-> $result)? {
            // SAFETY: the stand-in has this function, with this type.
            static FUNCTION: LazyLock<extern "C" fn($($type),*) $(-> $result)?> = LazyLock::new(|| unsafe {
                let driver = libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_NOW);
                let address = libc::dlsym(driver, concat!("gpu_", stringify!($name), "\0").as_ptr().cast());
                assert!(!address.is_null());
                std::mem::transmute::<*mut libc::c_void, extern "C" fn($($type),*) $(-> $result)?>(address)
            });
            FUNCTION($($argument),*)
        }
    )*};
}

functions! {
    stream(device: u32) -> Stream;
    destroy_stream(stream: Stream);
    destroy_context(stream: Stream);
    wait(stream: Stream);
    overlap(stream: Stream, nanoseconds: i64);
    limit_queue(nanoseconds: i64);
    drop_records(count: u32);
    leave_untimed(count: u32);
    stop_kernel_records();
    shut_down(is_error: i32);
    start_other_client(has_clock: i32);
    pause_other_client();
    stop_other_client() -> i32;
    is_tracing() -> i32;
    is_clock_early() -> i32;
    kernel(stream: Stream, name: *const c_char, nanoseconds: i64);
    copy(stream: Stream, bytes: i64, nanoseconds: i64);
    peer_copy(stream: Stream, bytes: i64, nanoseconds: i64);
    set(stream: Stream, bytes: i64, nanoseconds: i64);
    download(stream: Stream, bytes: i64, nanoseconds: i64);
    synchronize(stream: Stream);
    load_module(nanoseconds: i64);
    load_at_next_launch(nanoseconds: i64);
    allocate(bytes: u64, nanoseconds: i64) -> u64;
    allocate_rows(width: u64, height: u64) -> u64;
    allocate_from_pool(stream: Stream, bytes: u64) -> u64;
    free(address: u64);
    create(bytes: u64, is_on_device: i32) -> u64;
    map(address: u64, bytes: u64, handle: u64);
    unmap(address: u64, bytes: u64);
    release(handle: u64);
    begin_capture(stream: Stream);
    begin_recapture(stream: Stream, graph: Graph);
    end_capture(stream: Stream) -> Graph;
    instantiate(graph: Graph) -> Graph;
    update(executable: Graph, graph: Graph);
    replay(stream: Stream, executable: Graph);
    destroy_graph(graph: Graph);
}

impl Stream {
    pub fn launch(self, name: &'static CStr, microseconds: i64) {
        kernel(self, name.as_ptr(), microseconds * MICROSECOND);
    }

    /// Launches short kernels in a range, and waits for them.
    pub fn run(self, label: &str, launches: u32) {
        gpu_range::scoped_range!("{label}");
        (0..launches).for_each(|_| self.launch(c"k", 1));
        wait(self);
    }

    /// An executable graph, whose source is destroyed.
    pub fn capture(self, launches: impl FnOnce()) -> Graph {
        begin_capture(self);
        launches();
        let source = end_capture(self);
        (instantiate(source), destroy_graph(source)).0
    }
}

/// The harness names a thread after its test, which would name its work outside any range.
pub fn pose_as_main_thread() {
    gpu_range::name_thread("main");
}

/// Waits until the trace has this text so many times.
pub fn await_in_trace(text: &str, count: usize) {
    let start = Instant::now();
    while fs::read_to_string("trace.json").unwrap().matches(text).count() < count {
        assert!(start.elapsed() < Duration::from_secs(60), "the trace never had {count} of {text}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// The `gpu-range` command, in the scenario's folder.
pub fn command(scenario: &Scenario, arguments: &str) -> Command {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| gpu_range_command("dev"));
    let mut command = Command::new(&*PROGRAM);
    command.args(arguments.split(' ')).current_dir(scenario.path(""));
    command
}

pub struct Report(pub Value);

impl Report {
    pub fn of(scenario: &Scenario, traces: &str) -> Self {
        let mut command = command(scenario, &format!("report --json --kernels --tree {traces}"));
        Self(serde_json::from_str(&stdout(&mut command)).unwrap())
    }

    /// Runs the scenario, which must give no notice, and print the table that `report` does.
    pub fn of_run(scenario: &Scenario) -> Self {
        let at_exit = scenario.run().stderr;
        let table = stdout(&mut command(scenario, "report trace.json"));
        assert!(at_exit.starts_with(&table), "{at_exit}\n{table}");
        Self::of(scenario, "trace.json")
    }

    /// The same for a scenario that loses work. Gives the one line about that too.
    pub fn of_loss(scenario: &Scenario) -> (Self, String) {
        let at_exit = scenario.run().stderr;
        let table = stdout(&mut command(scenario, "report trace.json"));
        assert!(at_exit.contains(&table), "{at_exit}\n{table}");
        assert!(at_exit.matches("gpu-range:").count() <= 1, "{at_exit}");
        let lines: Vec<_> = table.lines().filter(|line| line.contains("left out")).collect();
        let [line] = lines[..] else { panic!("{table}") };
        (Self::of(scenario, "trace.json"), line.to_owned())
    }

    pub fn row(&self, label: &str) -> &Value {
        self.0["rows"].as_array().unwrap().iter().find(|row| row["label"] == label).expect(label)
    }

    pub fn number(&self, label: &str, name: &str) -> i64 {
        self.row(label)[name].as_i64().expect(name)
    }

    /// A row's launches, and its GPU total and self time in microseconds.
    pub fn work(&self, label: &str) -> [u64; 3] {
        let number = |name| self.row(label)[name].as_u64().unwrap_or(0);
        [number("launches"), number("gpu_total_ns") / 1000, number("gpu_self_ns") / 1000]
    }

    /// As `outer > inner: kernel x3`, sorted.
    pub fn kernels(&self) -> Vec<String> {
        let line = |line: &Value| {
            let path: Vec<_> =
                line["path"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
            format!(
                "{}: {} x{}",
                path.join(" > "),
                line["name"].as_str().unwrap(),
                line["launches"]
            )
        };
        let mut lines: Vec<_> = self.0["kernels"].as_array().unwrap().iter().map(line).collect();
        lines.sort();
        lines
    }
}
