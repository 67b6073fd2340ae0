//! Kernels that keep the GPU busy for as long as asked. They are PTX, so only a driver is needed.

use cudarc::{
    driver::{CudaFunction, CudaSlice, CudaStream, DriverError, LaunchConfig, PushKernelArg},
    nvrtc::Ptx,
};
use std::sync::Arc;

const THREADS: u32 = 1024;

/// Each thread iterates `x = x / 2 + 1` on its element, `rounds` times.
const PTX: &str = "
.version 7.0
.target sm_52
.address_size 64
.visible .entry NAME(.param .u64 data, .param .u32 rounds) {
    .reg .u64 address, offset;
    .reg .u32 left, index;
    .reg .f32 x;
    .reg .pred more;
    ld.param.u64 address, [data];
    ld.param.u32 left, [rounds];
    mov.u32 index, %tid.x;
    mul.wide.u32 offset, index, 4;
    add.u64 address, address, offset;
    ld.f32 x, [address];
again:
    fma.rn.f32 x, x, 0f3F000000, 0f3F800000;
    sub.u32 left, left, 1;
    setp.ne.u32 more, left, 0;
    @more bra again;
    st.f32 [address], x;
    ret;
}";

/// A kernel, with its stream and its data.
pub struct Kernel {
    pub stream: Arc<CudaStream>,
    function: CudaFunction,
    data: CudaSlice<f32>,
}

impl Kernel {
    /// Profilers show the kernel as `name`.
    pub fn new(name: &str, stream: &Arc<CudaStream>) -> Result<Self, DriverError> {
        let module = stream.context().load_module(Ptx::from_src(PTX.replace("NAME", name)))?;
        Ok(Self {
            stream: stream.clone(),
            function: module.load_function(name)?,
            data: stream.alloc_zeros(THREADS as usize)?,
        })
    }

    pub fn launch(&mut self, rounds: u32) -> Result<(), DriverError> {
        let (config, rounds) = (LaunchConfig::for_num_elems(THREADS), rounds.max(1));
        let mut launch = self.stream.launch_builder(&self.function);
        // SAFETY: the arguments match the kernel's, and it touches one element for each thread.
        unsafe { launch.arg(&mut self.data).arg(&rounds).launch(config) }.map(drop)
    }
}
