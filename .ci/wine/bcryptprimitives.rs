//! The library that std takes random numbers from, which Wine 8.0 lacks.
#![no_std]

#[link(name = "advapi32")]
unsafe extern "system" {
    #[link_name = "SystemFunction036"]
    fn fill_randomly(bytes: *mut u8, length: u32) -> u8;
}

#[unsafe(export_name = "ProcessPrng")]
unsafe extern "system" fn process_prng(bytes: *mut u8, length: usize) -> i32 {
    // SAFETY: the caller vouches for the buffer.
    unsafe { fill_randomly(bytes, length as u32).into() }
}
