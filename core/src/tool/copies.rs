//! Lets the copies of the runtime in one process find each other, with no exported symbol.
//!
//! Each copy has an ELF note that points to a slot. Whoever asks fills every slot with what the
//! first one holds, so the value survives the unloading of copies that never asked.

use super::pausing::Pausing;

type Shared = [Pausing; 2];

/// The value of the first copy that asked. Core keeps such a copy loaded.
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(super) fn share(own: &'static Shared) -> &'static Shared {
    use std::{
        ffi::{c_int, c_void},
        ptr, slice,
        sync::atomic::{AtomicPtr, Ordering::Relaxed},
    };

    /// The note's type, which stands for the layout of `Shared`.
    const LAYOUT: u32 = 1;
    /// The note's words, up to the slot's offset.
    const HEADER: [u32; 5] =
        [8, 4, LAYOUT, u32::from_ne_bytes(*b"gpur"), u32::from_ne_bytes(*b"nge\0")];

    /// The loader lets one thread at a time in here.
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        data: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid entry, whose notes are mapped and aligned, and `data`
        // is the pointer below. A note with this header was written by this function.
        unsafe {
            let (info, shared) = (&*info, &mut *data.cast::<*mut Shared>());
            for index in 0..usize::from(info.dlpi_phnum) {
                let segment = &*info.dlpi_phdr.add(index);
                if segment.p_type != libc::PT_NOTE {
                    continue;
                }
                let start = info.dlpi_addr.wrapping_add(segment.p_vaddr) as *const u32;
                let mut words = slice::from_raw_parts(start, segment.p_memsz as usize / 4);
                while let [_, rest @ ..] = words {
                    if let Some((&HEADER, [offset, ..])) = words.split_first_chunk() {
                        let slot = (ptr::from_ref(offset) as isize + *offset as i32 as isize)
                            as *const AtomicPtr<Shared>;
                        match (*slot).load(Relaxed) {
                            earlier if !earlier.is_null() => *shared = earlier,
                            _ => (*slot).store(*shared, Relaxed),
                        }
                    }
                    words = rest;
                }
            }
        }
        0
    }

    let mut shared = ptr::from_ref(own);
    // SAFETY: the directives add data and no instruction. `visit` has the expected signature, and
    // leaves a pointer to a static of a copy that stays loaded.
    unsafe {
        std::arch::asm!(
            ".pushsection .bss.gpu_range_slot, \"aw\", %nobits",
            ".balign 8",
            "2: .zero 8",
            ".popsection",
            ".pushsection .note.gpu-range, \"a\", %note",
            ".balign 4",
            ".long 8, 4, {layout}",
            ".asciz \"gpurnge\"",
            ".long 2b - .",
            ".popsection",
            layout = const LAYOUT,
            options(nomem, nostack, preserves_flags),
        );
        libc::dl_iterate_phdr(Some(visit), (&raw mut shared).cast());
        &*shared
    }
}

/// Elsewhere each copy is on its own.
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub(super) fn share(own: &'static Shared) -> &'static Shared {
    own
}
