//! Times ranges on the GPU. The caller only records two events; another thread reads them.

mod context;
mod reader;

use crate::{
    cuda::{self, Handle, Result},
    error::Error,
    stream::Stream,
};
use context::Context;
use gpu_range_core::{Api, Hit, OwnedHit, Site, sys::thread_id, thread::unrecorded};
use reader::{Edge, Mailbox, Point, TrackKey, report};

pub use reader::Recipient;

/// A range whose first event is on its stream.
pub struct Timing {
    track: TrackKey,
    site: &'static Site,
    hit: Box<OwnedHit>,
    stream: Stream,
}

impl Timing {
    /// `None` if the range can get no GPU time.
    pub fn begin(hit: &Hit, stream: &Stream, recipient: Recipient) -> Option<Self> {
        unrecorded(|| Self::record_first(hit, stream, recipient))
    }

    fn record_first(hit: &Hit, stream: &Stream, recipient: Recipient) -> Option<Self> {
        let driver = (stream.api == Api::Cuda).then(cuda::driver)?.ok()?;
        // An event recorded now would become a node of the graph.
        if driver.is_capturing(stream.handle) {
            return None;
        }
        let context = cuda::get(|context| driver.stream_context(stream.handle, context)).ok()?;
        let context = Context::get(driver, context).inspect_err(report).ok()?;
        if !context.is_primary && !stream.keeps(context.handle) {
            let message =
                "its context could be destroyed at any time: pass a stream of that context";
            report(&Error { message: message.into(), code: None });
            return None;
        }
        let track = TrackKey { context, stream: stream.handle, thread: thread_id::number() };
        let (site, hit) = (hit.site(), Box::new(OwnedHit::new(hit)));
        let mailbox = Mailbox::start(driver, recipient)?;
        let event = record(track).inspect_err(report).ok()?;
        mailbox.send(track, Point { event: Some(event), edge: Edge::Begin });
        Some(Self { track, site, hit, stream: stream.clone() })
    }

    /// Records the second event.
    pub fn end(self) {
        let Self { track, site, hit, stream } = self;
        let Some(mailbox) = Mailbox::get() else { return };
        let event = unrecorded(|| {
            (!track.context.driver.is_capturing(track.stream)).then(|| record(track).ok())?
        });
        mailbox.send(track, Point { event, edge: Edge::End { site, hit, stream } });
    }
}

fn record(TrackKey { context, stream, .. }: TrackKey) -> Result<Handle> {
    let event = context.take_event()?;
    context.driver.event_record(event, stream).inspect_err(|_| context.return_event(event))?;
    Ok(event)
}
