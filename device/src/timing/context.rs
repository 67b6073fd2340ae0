//! What GPU timing keeps for each CUDA context: a pool of events.

use crate::{
    cuda::{self, Driver, Handle, Result},
    gpu::Gpu,
    inventory,
};
use gpu_range_core::{Table, hash::mix};
use std::sync::{Mutex, MutexGuard};

pub(super) struct Context {
    pub(super) driver: &'static Driver,
    pub(super) handle: Handle,
    /// Unlike the handle, it is never used again for another context.
    pub(super) id: u64,
    pub(super) gpu: Gpu,
    /// A primary context is held from here on. Any other is the program's to destroy.
    pub(super) is_primary: bool,
    /// No call is made while it is held, and a forked child never reaches it.
    idle_events: Mutex<Vec<Handle>>,
}

impl Context {
    pub(super) fn get(driver: &'static Driver, handle: Handle) -> Result<&'static Self> {
        static CONTEXTS: Table<Result<Context>> = Table::new();
        let id = cuda::get(|id| driver.context_id(handle, id))?;
        // Mixing loses nothing, so the hash stands for the id.
        let context = CONTEXTS.find_or_add(mix(0, id), |_| true, || Self::new(driver, handle, id));
        context.as_ref().map_err(Clone::clone)
    }

    fn new(driver: &'static Driver, handle: Handle, id: u64) -> Result<Self> {
        let device = driver.within(handle, || cuda::get(|device| driver.context_device(device)))?;
        // The program may release a primary context while its last events are still unread.
        let mut is_primary = driver.has_primary(device);
        if is_primary && cuda::get(|primary| driver.primary_retain(primary, device))? != handle {
            is_primary = false;
            driver.primary_release(device)?;
        }
        Ok(Self {
            driver,
            handle,
            id,
            gpu: inventory::describe(driver, device),
            is_primary,
            idle_events: Mutex::default(),
        })
    }

    /// False once the program has destroyed or reset it, and its events with it.
    pub(super) fn is_alive(&self) -> bool {
        cuda::get(|id| self.driver.context_id(self.handle, id)) == Ok(self.id)
    }

    fn idle_events(&self) -> MutexGuard<'_, Vec<Handle>> {
        gpu_range_core::sys::lock(&self.idle_events)
    }

    pub(super) fn take_event(&self) -> Result<Handle> {
        let idle = self.idle_events().pop();
        let create = || cuda::get(|event| self.driver.event_create(event, 0));
        idle.map_or_else(|| self.driver.within(self.handle, create), Ok)
    }

    pub(super) fn return_event(&self, event: Handle) {
        self.idle_events().push(event);
    }
}
