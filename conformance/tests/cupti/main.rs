//! The feature `cupti`, against a strict stand-in that is built from NVIDIA's headers.

mod abi;
mod attribution;
mod bad_input;
mod gpu;
mod idle;
mod losses;
mod memory;
mod other_clients;
mod stalls;
mod timeline;
mod windows;
