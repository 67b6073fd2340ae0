//! ITT as an output.

use crate::{
    calls,
    names::Handles,
    unitrace::{self, UNITRACE},
};
use gpu_range_core::{
    AsWord, Attachment, Hit, Named, OpenRange, Output, Site, Value,
    sys::{Once, env},
    text::Text,
    tool::{CallKind, Tool},
};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static INTEL: Tool<1> = Tool::new();

/// A site, and its handles from the first call that may reach the collector.
pub(crate) struct Registered {
    site: &'static Site,
    handles: Once<Handles>,
}

impl Registered {
    /// Calls `send`, unless the collector would ignore it or must not be called.
    #[inline(always)]
    fn send<R>(&self, kind: CallKind, send: impl FnOnce(&Handles) -> Option<R>) -> Option<R> {
        let call =
            || INTEL.call(kind, || send(self.handles.get().unwrap_or_else(|| self.register())))?;
        match UNITRACE.get() {
            Some(unitrace) => INTEL.steady(|phase| unitrace.hears(phase).then(call))?,
            None => call(),
        }
    }

    #[cold]
    fn register(&self) -> &'static Handles {
        self.handles.try_set(Box::new(Handles::register(self.site))).0
    }
}

pub(crate) struct Itt;

/// Only a task gets values. unitrace gives all metadata to the current task, whatever its id, and
/// VTune shows neither markers nor overlapped tasks.
impl Output for Itt {
    type Site = Registered;

    fn detect() -> Result<(), &'static str> {
        if env::is_set(calls::VARIABLE) {
            Ok(())
        } else {
            Err("no Intel profiler started this program")
        }
    }

    fn attach() -> Option<Attachment> {
        let attachment = calls::attach()?;
        if attachment.is_ok() {
            INTEL.follow_pauses(UNITRACE.get().is_some_and(|unitrace| unitrace.starts_paused));
        }
        Some(attachment)
    }

    fn register(site: &'static Site) -> Registered {
        Registered { site, handles: Once::new() }
    }

    fn push(site: &Registered, hit: &Hit) -> Option<u64> {
        site.send(CallKind::Push, |site| {
            let (domain, (name, label)) = (site.domain.if_enabled()?, site.name(hit));
            domain.begin(name);
            if let Some(label) = label {
                domain.add_metadata(site.label_key, &Value::Str(label.as_str()));
            }
            site.add_values(hit);
            Some(INTEL.stranded().into())
        })
    }

    fn pop(site: &Registered, stranded: u64, returned: Option<&Value>) {
        let end = |site: &Handles| {
            if let Some((value, key)) = returned.zip(site.keys.last()) {
                site.domain.add_metadata(*key, value);
            }
            site.domain.end();
            Some(())
        };
        if stranded == u64::from(INTEL.stranded()) && site.send(CallKind::Pop, end).is_none() {
            INTEL.strand();
        }
    }

    fn add_fields(site: &Registered, hit: &Hit, range: OpenRange) {
        if matches!(range, OpenRange::Pushed(stranded) if stranded == u64::from(INTEL.stranded())) {
            site.send(CallKind::Push, |site| {
                site.domain.if_enabled().map(|_| site.add_values(hit))
            });
        }
    }

    fn start(site: &Registered, hit: &Hit) -> Option<u64> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        site.send(CallKind::Start, |site| {
            let id = NEXT_ID.fetch_add(1, Relaxed);
            site.domain.if_enabled()?.begin_overlapped(id, site.name(hit).0).map(|()| id)
        })
    }

    fn end(site: &Registered, id: u64) {
        site.send(CallKind::End, |site| site.domain.end_overlapped(id));
    }

    fn mark(site: &Registered, hit: &Hit) {
        site.send(CallKind::Mark, |site| site.domain.if_enabled()?.marker(site.name(hit).0));
    }

    fn counter(site: &Registered, hit: &Hit, sample: &Value) {
        let (r#type, bits) = sample.sample();
        site.send(CallKind::Counter, |site| {
            site.domain.if_enabled().map(|_| site.counter(hit.site(), r#type).set(bits))
        });
    }

    fn name(named: Named, name: &Text) {
        if let Named::Thread = named {
            INTEL.call(CallKind::Name, || calls::name_thread(name));
        }
    }

    fn window(is_open: bool) {
        INTEL.window(is_open, unitrace::is_resumed, &calls::set_collecting);
    }

    fn forked() -> bool {
        INTEL.forked();
        false
    }
}
