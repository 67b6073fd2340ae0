//! The device memory that the process has had from the driver, and not given back.

use super::{
    abi::{self, AllocationProperties, CallbackData},
    calls::MemoryCall,
};
use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

/// `cuMemCreate`'s bytes last until their handle is released and all their mappings are gone.
type Physical = Arc<u64>;

#[derive(Default)]
pub(super) struct Allocations {
    pub(super) live: u64,
    /// By address: the bytes, and the context that they end with, or 0.
    plain: HashMap<usize, (u64, usize)>,
    by_handle: HashMap<usize, Physical>,
    by_address: BTreeMap<usize, Physical>,
}

impl Allocations {
    /// Follows a call that has allocated, or is about to free. Gives the bytes that it asked for.
    ///
    /// # Safety
    /// `data` must be of such a call.
    pub(super) unsafe fn follow(&mut self, call: MemoryCall, data: &CallbackData) -> u64 {
        // SAFETY: each arm reads only parameters that its functions have, all as wide as a pointer.
        let parameter = |index| unsafe { *data.function_params.add(index) };
        let number = |index| parameter(index).addr();
        // SAFETY: the call has succeeded, so it has written through this parameter.
        let result = |index| unsafe { *parameter(index).cast::<usize>() };
        match call {
            MemoryCall::Allocate => return self.add(result(0), number(1), data.context.addr()),
            MemoryCall::AllocateRows => {
                return self.add(result(0), result(1) * number(3), data.context.addr());
            }
            MemoryCall::AllocateFromPool => return self.add(result(0), number(1), 0),
            MemoryCall::Create => {
                // SAFETY: the call has succeeded with these properties.
                let properties = unsafe { &*parameter(2).cast::<AllocationProperties>() };
                if properties.location_type == abi::CU_MEM_LOCATION_TYPE_DEVICE {
                    return self.create(result(0), number(1) as u64);
                }
            }
            MemoryCall::Map => self.map(number(0), number(3)),
            MemoryCall::Unmap => self.unmap(number(0), number(1)),
            MemoryCall::Release => self.release(number(0)),
            MemoryCall::Free => self.free(number(0)),
            MemoryCall::Other => {}
        }
        0
    }

    fn add(&mut self, address: usize, bytes: usize, context: usize) -> u64 {
        let replaced = self.plain.insert(address, (bytes as u64, context));
        self.live = self.live + bytes as u64 - replaced.map_or(0, |(bytes, _)| bytes);
        bytes as u64
    }

    fn free(&mut self, address: usize) {
        self.live -= self.plain.remove(&address).map_or(0, |(bytes, _)| bytes);
    }

    pub(super) fn end_context(&mut self, context: usize) {
        let ended = self.plain.extract_if(|_, (_, owner)| *owner == context);
        self.live -= ended.map(|(_, (bytes, _))| bytes).sum::<u64>();
    }

    fn create(&mut self, handle: usize, bytes: u64) -> u64 {
        self.release(handle);
        self.by_handle.insert(handle, Arc::new(bytes));
        self.live += bytes;
        bytes
    }

    fn map(&mut self, address: usize, handle: usize) {
        self.by_address.extend(self.by_handle.get(&handle).map(|bytes| (address, bytes.clone())));
    }

    fn unmap(&mut self, address: usize, length: usize) {
        while let Some((&mapped, _)) =
            self.by_address.range(address..address.saturating_add(length)).next()
        {
            self.live -= self.by_address.remove(&mapped).and_then(Arc::into_inner).unwrap_or(0);
        }
    }

    fn release(&mut self, handle: usize) {
        self.live -= self.by_handle.remove(&handle).and_then(Arc::into_inner).unwrap_or(0);
    }
}
