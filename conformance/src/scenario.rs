//! Runs part of a test in a process of its own, since profilers attach once in a process.

use std::{
    any::type_name,
    env,
    ffi::{OsStr, OsString},
    fs,
    path::PathBuf,
    process::{self, Command},
};
use tempfile::TempDir;

const IN_CHILD: &str = "GPU_RANGE_TEST_CHILD";

/// The test's program, under the emulator that `GPU_RANGE_TEST_RUNNER` names, if any.
pub fn this_program() -> Command {
    let program = env::current_exe().unwrap();
    let Some(runner) = env::var_os("GPU_RANGE_TEST_RUNNER") else { return Command::new(program) };
    let mut command = Command::new(runner);
    command.arg(program);
    command
}

/// A program to run, with a scratch folder of its own.
pub struct Scenario {
    test: String,
    folder: TempDir,
    variables: Vec<(String, OsString)>,
}

pub struct Ran {
    pub stdout: String,
    pub stderr: String,
}

/// Call this first in a test. The test's program is started again for that test alone, and there
/// this call runs `program` and exits.
pub fn scenario<F: FnOnce()>(program: F) -> Scenario {
    if env::var_os(IN_CHILD).is_some() {
        program();
        // As on a return from `main`. There, `process::exit` runs no exit handler.
        #[cfg(windows)]
        {
            unsafe extern "C" {
                safe fn exit(status: i32);
            }
            exit(0);
        }
        process::exit(0);
    }
    let (_, path) = type_name::<F>().split_once("::").unwrap();
    let test =
        path.strip_suffix("::{{closure}}").expect("a closure written in the test").to_owned();
    Scenario { test, folder: tempfile::tempdir().unwrap(), variables: Vec::new() }
}

impl Scenario {
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    /// Adds the arguments and variables to a command that ends with the test's program.
    pub fn complete(&self, mut command: Command) -> Command {
        command.args(["--exact", &self.test, "--nocapture", "--quiet"]).current_dir(&self.folder);
        command.env(IN_CHILD, "1").envs(self.variables.iter().cloned());
        command
    }

    pub fn command(&self) -> Command {
        self.complete(this_program())
    }

    /// The program must succeed.
    pub fn run(&self) -> Ran {
        Self::ran(self.command())
    }

    pub fn run_under(&self, mut tool: Command) -> Ran {
        tool.arg(env::current_exe().unwrap());
        Self::ran(self.complete(tool))
    }

    fn ran(mut command: Command) -> Ran {
        let output = crate::command::run(&mut command);
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(
            stdout.contains("running 1 test"),
            "the scenario was not found:\n{stdout}\n{stderr}"
        );
        Ran { stdout, stderr }
    }
}
