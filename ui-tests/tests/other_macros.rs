//! The attribute above and below other crates' macros, on a function and on its block.
#![cfg(not(feature = "off"))]

use gpu_range::{gpu_range, testing};
use std::{
    fmt::Debug,
    pin::pin,
    sync::{Arc, Mutex},
    task::{Context, Waker},
};
use tracing::{Subscriber, field::Field, instrument, span};
use tracing_subscriber::{Layer, layer, layer::SubscriberExt};

fn finish(future: impl Future) {
    assert!(pin!(future).poll(&mut Context::from_waker(Waker::noop())).is_ready());
}

/// Keeps the fields of new spans.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl<S: Subscriber> Layer<S> for Log {
    fn on_new_span(&self, span: &span::Attributes, _: &span::Id, _: layer::Context<S>) {
        span.record(&mut |field: &Field, value: &dyn Debug| {
            self.0.lock().unwrap().push(format!("{field}={value:?}"));
        });
    }
}

#[test]
#[deny(unused_variables)]
fn instrument_logs_only_what_it_would() {
    #[derive(Debug)]
    struct Login {
        user: &'static str,
        _password: &'static str,
    }
    struct Json<T>(T);

    #[gpu_range]
    #[instrument]
    async fn above(_: &str, Login { user, .. }: Login) {}

    #[instrument]
    #[gpu_range]
    async fn below(_: &str, Login { user, .. }: Login) {}

    #[gpu_range]
    mod block {
        #[tracing::instrument(skip(body), fields(length = body.len()))]
        pub async fn upload<T>(_: &str, (body, _): (Vec<T>, T)) {}
    }

    #[gpu_range]
    #[instrument(skip(body))]
    async fn skips(Json(body): Json<u8>) -> u8 {
        body
    }

    let (log, login) = (Log::default(), || Login { user: "ann", _password: "secret" });
    let _default =
        tracing::subscriber::set_default(tracing_subscriber::registry().with(log.clone()));
    let events = testing::record(|| {
        finish(above("key", login()));
        finish(below("key", login()));
        finish(block::upload("key", (vec![1], 2)));
        finish(skips(Json(1)));
    });
    assert_eq!(events.labels(), ["above", "below", "upload", "skips"]);
    assert_eq!(*log.0.lock().unwrap(), ["user=\"ann\"", "user=\"ann\"", "length=1"]);
}

#[test]
fn a_call_through_a_builder_counts_once() {
    macro_rules! check {
        ($(#[$on_block:meta])* impl $(#[$on_function:meta])*) => {{
            struct Grid;
            $(#[$on_block])*
            impl Grid {
                $(#[$on_function])*
                fn new(_rows: u8) -> Self {
                    Self
                }
                $(#[$on_function])*
                async fn fill(&self, _value: u8) {}
            }
            let work = || finish(Grid::builder().rows(1).build().fill().value(1).call());
            assert_eq!(testing::record(work).labels(), ["Grid::new", "Grid::fill"]);
        }};
    }
    check!(#[gpu_range] #[bon::bon] impl #[builder]);
    check!(#[bon::bon] #[gpu_range] impl #[builder]);
    check!(#[bon::bon] impl #[gpu_range] #[builder]);
    check!(#[bon::bon] impl #[builder] #[gpu_range]);
}

#[test]
fn async_trait_may_be_above_or_below_on_a_block() {
    #[gpu_range]
    #[async_trait::async_trait]
    trait Store: Sync {
        async fn load(&self, (_key, _): (u8, u8)) {}
        async fn save(&self, _: u8);
    }

    #[async_trait::async_trait]
    #[gpu_range]
    impl Store for u8 {
        async fn save(&self, _: u8) {}
    }

    let events = testing::record(|| (finish(1.load((1, 2))), finish(1.save(1))));
    assert_eq!(events.labels(), ["Store::load", "u8::save"]);
}
