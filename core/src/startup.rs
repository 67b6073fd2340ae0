//! Once in a process: find the profilers, and maybe close the gate. Once for a site: make it.

use crate::{
    admission, gate,
    output::Attachment,
    plug::{self, Plug},
    site::Site,
    spec::Spec,
    sys::{Once, env, inherited_env, keeping_errno},
    thread,
};
use std::cell::Cell;

/// Attaches those of `outputs` whose tools show themselves, unless that has been done. Says
/// whether this call was the one that finished it.
///
/// With no tool it allocates nothing and takes no lock. A tool that calls back while it loads
/// leaves it unfinished, and so does a thread that gives up waiting for one.
pub fn start(outputs: &[Option<&'static Plug>]) -> bool {
    if !gate::COMPILED_IN || gate::has_started() {
        return false;
    }
    let is_done = |plug: &&'static Plug| detect(plug).is_err() || attach(plug).is_some();
    unless_reentered(|| keeping_errno(|| outputs.iter().flatten().all(is_done)))
        && gate::finish_start()
}

/// Copying a variable's value may reach a site in the allocator, which would copy it again.
fn unless_reentered(look: impl FnOnce() -> bool) -> bool {
    thread_local!(static IS_LOOKING: Cell<bool> = const { Cell::new(false) });
    // A library's first use of a thread-local allocates, too.
    if inherited_env::is_unchanged() {
        return look();
    }
    !IS_LOOKING.replace(true) && (look(), IS_LOOKING.set(false)).0
}

fn detect(plug: &Plug) -> Result<(), &'static str> {
    if env::is_privileged() { Err("a setuid program loads no tool") } else { (plug.detect)() }
}

fn attach(plug: &'static Plug) -> Option<()> {
    let _thread = thread::enter()?;
    plug.install();
    let attachment = match plug.attachment.get() {
        Some(attachment) => attachment,
        None => plug.attachment.try_set(Box::new((plug.attach)()?)).0,
    };
    if attachment.is_ok() {
        plug.set_attached(true);
    }
    Some(())
}

/// What start-up found for one of its outputs.
pub fn attachment(plug: &Plug) -> Attachment {
    plug.attachment.get().cloned().unwrap_or_else(|| {
        let why =
            if gate::has_started() { "its tool came too late" } else { "a tool is still loading" };
        Err(detect(plug).err().unwrap_or(why).into())
    })
}

/// Makes the site that `place` keeps, unless nothing records or the thread is busy.
#[cold]
pub fn make_site(place: &Once<Site>, spec: &Spec) -> Option<&'static Site> {
    if !gate::has_started() || !gate::is_recording() {
        return None;
    }
    let _thread = thread::enter()?;
    let mut is_new = false;
    let make = || {
        let site = Site::new(spec);
        site.ask_filter();
        is_new = true;
        if !site.is_admitted() {
            plug::attached().for_each(|plug| (plug.exclude)(&site));
        }
        site
    };
    place.get_or_make(make).inspect(|site| {
        if is_new {
            admission::follow(site);
        }
    })
}
