//! Times ranges on the GPU. The caller only records two events; another thread reads them.

mod context;
mod reader;

use super::{
    Api, Stream,
    cuda::{self, Handle, Result},
};
use crate::{
    control::gate,
    event::hit::{Hit, OwnedHit},
    sys::{terminal::notice_once, thread_id},
};
use context::Context;
use reader::{Edge, Point, TrackKey};

/// A range whose first event is on its stream.
pub(crate) struct Timing {
    track: TrackKey,
    hit: Box<OwnedHit>,
}

impl Timing {
    pub(crate) fn begin(hit: &Hit, stream: &Stream) -> Option<Self> {
        let is_wanted = gate::outputs() & gate::RECORDER != 0 && stream.api == Api::Cuda;
        let driver = is_wanted.then(cuda::driver)?.ok()?;
        // An event recorded now would become a node of the graph.
        if driver.is_capturing(stream.handle) {
            return None;
        }
        let context = cuda::get(|context| driver.stream_context(stream.handle, context)).ok()?;
        let context = Context::get(driver, context).inspect_err(report).ok()?;
        let track = TrackKey { context, stream: stream.handle, thread: thread_id::number() };
        let hit = Box::new(OwnedHit::new(hit));
        reader::start(driver);
        let event = record(track).inspect_err(report).ok()?;
        reader::send(track, Point { event: Some(event), edge: Edge::Begin });
        Some(Self { track, hit })
    }

    pub(crate) fn end(self) {
        let Self { track, hit } = self;
        let is_capturing = track.context.driver.is_capturing(track.stream);
        let event = (!is_capturing).then(|| record(track).ok()).flatten();
        reader::send(track, Point { event, edge: Edge::End(hit) });
    }
}

fn record(TrackKey { context, stream, .. }: TrackKey) -> Result<Handle> {
    let event = context.take_event()?;
    context.driver.event_record(event, stream).inspect_err(|_| context.return_event(event))?;
    Ok(event)
}

fn report(error: &super::Error) {
    notice_once!("a `stream` range has no GPU time: {error}");
}
