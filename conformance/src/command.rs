//! Commands that must succeed.

use std::{
    env,
    io::{self, Write},
    process::{self, Command, Output},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

/// Long enough for a release build on a busy machine.
const TIME_LIMIT: Duration = Duration::from_secs(600);

/// Runs a command to its end, however that is. One that hangs is named, and ends all the tests.
fn in_time(command: &mut Command) -> Output {
    let ((_running, has_ended), name) = (mpsc::channel::<()>(), format!("{command:?}"));
    thread::spawn(move || {
        if has_ended.recv_timeout(TIME_LIMIT) == Err(RecvTimeoutError::Timeout) {
            // The harness would keep what `eprintln!` prints.
            _ = writeln!(io::stderr(), "{name} did not end within {TIME_LIMIT:?}");
            process::exit(1);
        }
    });
    command.output().unwrap_or_else(|error| panic!("{command:?} does not run: {error}"))
}

/// Runs a command that must succeed.
pub fn run(command: &mut Command) -> Output {
    let output = in_time(command);
    let (stdout, stderr) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?}: {}\n{stdout}\n{stderr}", output.status);
    output
}

/// What a command that must succeed prints on stdout.
pub fn stdout(command: &mut Command) -> String {
    String::from_utf8_lossy(&run(command).stdout).into_owned()
}

pub fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
}
