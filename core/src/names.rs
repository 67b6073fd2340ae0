//! Names of threads, devices and streams. They are kept for outputs that attach later.

use crate::{emit, gate, named::Named, sys::ColdLock, text::Text, thread};
use std::{cell::Cell, collections::HashMap};

static OF_DEVICES: ColdLock<HashMap<Named, String>> = ColdLock::new();
thread_local!(static OF_THREAD: Cell<Option<String>> = const { Cell::new(None) });

/// Tells the attached outputs, even while recording is off.
#[inline]
pub fn give(named: Named, name: &str) {
    if !gate::COMPILED_IN {
        return;
    }
    if thread::is_busy() {
        let name = name.to_owned();
        return thread::defer(move || give(named, &name));
    }
    let name = Text::new(name);
    thread::unrecorded(|| match named {
        Named::Thread => _ = OF_THREAD.try_with(|own| own.set(Some(name.as_str().to_owned()))),
        _ => _ = OF_DEVICES.with(|names| names.insert(named, name.as_str().to_owned())),
    });
    emit::name(named, &name);
}

/// The latest name given.
#[inline]
pub fn given(named: Named) -> Option<String> {
    let of_thread =
        |own: &Cell<Option<String>>| own.take().inspect(|name| own.set(Some(name.clone())));
    match named {
        Named::Thread => OF_THREAD.try_with(of_thread).ok()?,
        _ => OF_DEVICES.with(|names| names.get(&named).cloned())?,
    }
}
