//! Times ranges on the GPU. The caller only records two events; another thread reads them.

mod context;
mod reader;

use crate::{
    cuda::{self, Handle, Result},
    stream::Stream,
};
use context::Context;
use gpu_range_core::{Api, Hit, OwnedHit, Site, sys::thread_id};
use reader::{Edge, Point, TrackKey, report};

pub use reader::Sink;

/// A range whose first event is on its stream.
pub struct Timing {
    track: TrackKey,
    site: &'static Site,
    hit: Box<OwnedHit>,
}

impl Timing {
    /// `None` if the range can get no GPU time.
    pub fn begin(hit: &Hit, stream: &Stream, sink: Sink) -> Option<Self> {
        let driver = (stream.api == Api::Cuda).then(cuda::driver)?.ok()?;
        // An event recorded now would become a node of the graph.
        if driver.is_capturing(stream.handle) {
            return None;
        }
        let context = cuda::get(|context| driver.stream_context(stream.handle, context)).ok()?;
        let context = Context::get(driver, context).inspect_err(report).ok()?;
        let track = TrackKey { context, stream: stream.handle, thread: thread_id::number() };
        let (site, hit) = (hit.site(), Box::new(OwnedHit::new(hit)));
        reader::start(driver, sink);
        let event = record(track).inspect_err(report).ok()?;
        reader::send(track, Point { event: Some(event), edge: Edge::Begin });
        Some(Self { track, site, hit })
    }

    /// Records the second event.
    pub fn end(self) {
        let Self { track, site, hit } = self;
        let is_capturing = track.context.driver.is_capturing(track.stream);
        let event = (!is_capturing).then(|| record(track).ok()).flatten();
        reader::send(track, Point { event, edge: Edge::End(site, hit) });
    }
}

fn record(TrackKey { context, stream, .. }: TrackKey) -> Result<Handle> {
    let event = context.take_event()?;
    context.driver.event_record(event, stream).inspect_err(|_| context.return_event(event))?;
    Ok(event)
}
