//! What takes the place of an output that this build leaves out.
#![allow(dead_code, unused_imports, reason = "each build uses other parts")]

use super::Output;
use crate::control::startup::Attachment;

#[derive(Default)]
pub(crate) struct Absent;

impl Absent {
    pub(crate) const NEW: Self = Self;

    pub(crate) fn register(_: &crate::Site) -> Self {
        Self
    }
}

impl Output for Absent {
    #[inline(always)]
    fn bit(&self) -> u8 {
        0
    }
}

pub(crate) mod roctx {
    pub(crate) use super::Absent as Roctx;

    pub(crate) fn attach() -> super::Attachment {
        Err("it needs Linux and the feature `roctx`".into())
    }
}

pub(crate) mod itt {
    pub(crate) use super::{Absent as Itt, Absent as Site};

    pub(crate) fn attach() -> super::Attachment {
        Err("it needs the feature `itt`, on a platform that Intel supports".into())
    }
}

pub(crate) mod recorder {
    pub(crate) use super::Absent as Producer;

    pub(crate) fn start_until_exit(_: std::ffi::OsString) {
        crate::sys::terminal::notice(format_args!(
            "GPU_RANGE_TRACE is set, but this build has no recorder: \
             add `--features gpu-range/recorder` to the cargo command"
        ));
    }

    pub(crate) fn status() -> Result<String, String> {
        Err("it needs the feature `recorder`".into())
    }
}
