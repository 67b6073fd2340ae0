//! Marks, counters and `add_fields!`.

use super::form::{Form, entry_points};
use crate::callsite::Callsite;
use gpu_range_core::{Hit, emit};

macro_rules! instants {
    ($($form:ident => $emit:ident),*) => {$(
        pub struct $form;

        impl Form for $form {
            #[inline(always)]
            fn idle(_: &'static Callsite) -> Self {
                Self
            }

            #[inline]
            fn record(hit: &Hit) -> Self {
                emit::$emit(hit);
                Self
            }

            entry_points!();
        }
    )*};
}

instants!(Mark => mark, Counter => counter, AddedFields => add_fields);
