//! Reads what a thread has told of its calls of the driver.

use super::{history::Call, launches::Launch, ledger::Ledger, open_chain::open_chain};
use crate::{
    record::{LaunchCall, Tag},
    ring::Unread,
    writer::{gpu_lane::OpenCall, lane::Lane, members::Members, scope::Chain},
};
use gpu_range_device::cupti::Stall;
use gpu_range_trace::Table;

impl Ledger {
    pub(crate) fn read(
        &mut self,
        tag: Tag,
        time: u64,
        words: &mut Unread,
        lane: &mut Lane,
        members: &mut Members,
        table: &mut Table,
    ) -> Option<()> {
        match tag {
            Tag::Launch => {
                let chain = open_chain(lane, members, table);
                self.note_launch(LaunchCall::from_word(words.next()?), time, chain, lane);
            }
            Tag::Capture => {
                _ = self.captures.insert(words.next()?, open_chain(lane, members, table))
            }
            Tag::Stall => {
                let stall =
                    [Stall::Waiting, Stall::Allocating, Stall::Loading][words.next()? as usize];
                lane.gpu.call = Some(OpenCall::Stall { stall, begin: time, counted_until: time });
            }
            Tag::Returned => self.note_return(time, lane),
            _ => self.threads.memory_changed(lane, time, [words.next()?, words.next()?]),
        }
        Some(())
    }

    /// Keeps a thread's open ranges for the GPU work that it launches now.
    fn note_launch(&mut self, call: LaunchCall, time: u64, chain: Chain, lane: &mut Lane) {
        let LaunchCall { origin, window, needs_record } = call;
        let launch = Launch {
            node: lane.node,
            name: chain.is_none().then(|| lane.name.clone()).flatten(),
            chain,
            window,
            thread: lane.thread,
            time,
            needs_arrow: true,
            is_awaited: needs_record && window.is_some(),
            ..Launch::default()
        };
        self.launches.add(origin.into(), launch);
        lane.gpu.call = Some(OpenCall::Launch(origin.into()));
        if window.is_some() {
            self.threads.launched(lane, time);
        }
    }

    fn note_return(&mut self, time: u64, lane: &mut Lane) {
        match lane.gpu.call.take() {
            Some(OpenCall::Stall { stall, begin, counted_until }) => {
                let call = Call { stall, node: lane.node, span: [begin, time.max(begin)] };
                self.threads.stalled(lane.thread, &lane.name, call, counted_until);
            }
            Some(OpenCall::Launch(origin)) => {
                let Some(launch) = self.launches.get(origin) else { return };
                launch.returned_at = Some(time.max(launch.time));
                self.threads.stalled_in(launch);
            }
            None => {}
        }
    }
}
