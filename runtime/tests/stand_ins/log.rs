//! Each stand-in appends what it hears to the file that `STAND_IN_LOG` names.

use std::{
    env,
    ffi::{CStr, c_char},
    fs::OpenOptions,
    io::Write,
};

pub fn say(line: String) {
    let log = OpenOptions::new().create(true).append(true).open(env::var("STAND_IN_LOG").unwrap());
    log.unwrap().write_all((line + "\n").as_bytes()).unwrap();
}

pub fn text(pointer: *const c_char) -> String {
    // SAFETY: a tool is given C strings.
    unsafe { CStr::from_ptr(pointer) }.to_str().unwrap().to_owned()
}
