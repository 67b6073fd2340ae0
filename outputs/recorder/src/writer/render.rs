//! Events become JSON. docs/format.md describes it.

use super::{
    event::{Event, Part, Pushed, Shape, Started},
    flows::{Flows, Visit},
    json::Json,
    members::Members,
    out::{Out, prefix},
};
use crate::details;
use gpu_range_trace::{Table, format};

#[derive(Default)]
pub(super) struct Renderer {
    pub(super) members: Members,
    pub(super) flows: Flows,
    /// The latest event's thread, and its prefix.
    thread: Option<u32>,
    prefix: Vec<u8>,
}

impl Renderer {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn write(&mut self, event: &Event, details: &[u64], out: &mut Out, table: &Table) {
        let Event { thread, begin, end, shape } = *event;
        if self.thread != Some(thread) {
            (self.thread, self.prefix) = (Some(thread), prefix(thread.into()));
        }
        match shape {
            Shape::Pushed(range, part) => {
                out.define_node(range.node.max(range.host.unwrap_or(0) as usize), table);
                self.write_pushed([begin, end], range, part, details, &mut out.text);
            }
            Shape::Started(range, part) => {
                out.define_node(range.node, table);
                if part != Part::End {
                    let text = out.text.raw(&self.prefix).time(begin).raw(r#","ph":"b","#);
                    self.write_started(Started { is_open: false, ..range }, details, text);
                }
                if matches!(part, Part::Whole | Part::End) {
                    let text = out.text.raw(&self.prefix).time(end).raw(r#","ph":"e","#);
                    self.write_started(range, details, text);
                }
            }
            Shape::Mark(site) => {
                let text = out.text.raw(&self.prefix).time(begin).raw(r#","ph":"i","s":"t","#);
                self.members.write(text, site, details, false);
            }
            Shape::Counter(site) => {
                let text = out.text.raw(&self.prefix).time(begin).raw(r#","ph":"C","#);
                // Viewers give a track to each name and id, whatever the category.
                site.domain()
                    .iter()
                    .for_each(|name| _ = text.raw(r#""id":"#).string(name).raw(","));
                self.members.write(text, site, details, false);
            }
            Shape::OnGpu(site, row) => {
                out.define_row(row, table);
                let text = out.text.raw(&self.prefix).span(begin, end);
                self.members.write(
                    text.raw(r#","row":"#).integer(row).raw(","),
                    site,
                    details,
                    false,
                );
            }
            Shape::Wait(node) => {
                out.define_node(node, table);
                let text = out.text.raw(&self.prefix).span(begin, end);
                text.raw(r#","wait_in":"#)
                    .integer(node)
                    .raw(r#","name":"#)
                    .string(format::WAIT)
                    .raw("}");
            }
            Shape::Visit(id) => self.flows.add(Visit { id, thread, time: begin }),
            Shape::Text { bytes, .. } => _ = out.text.raw(&details::bytes(details)[..bytes]),
        }
        out.flush_if_full();
    }

    /// With the members from which a reader makes the same table.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_pushed(
        &mut self,
        [begin, end]: [u64; 2],
        range: Pushed,
        part: Part,
        details: &[u64],
        text: &mut Vec<u8>,
    ) {
        let Pushed { site, node, host, times, is_open } = range;
        text.raw(&self.prefix);
        match part {
            Part::Whole => text.span(begin, end),
            Part::Begin => text.time(begin).raw(r#","ph":"B","known":"#).time(end - begin),
            Part::BlindBegin => text.time(begin).raw(r#","ph":"B""#),
            Part::End => text.time(end).raw(r#","ph":"E""#),
        };
        text.raw(r#","node":"#).integer(node);
        host.into_iter().for_each(|host| _ = text.raw(r#","in":"#).integer(host));
        if times.nested != 0 {
            text.raw(r#","nested":"#).time(times.nested);
        }
        let rest = match part {
            Part::Whole | Part::End => (r#","unseen":"#, times.unseen()),
            Part::Begin | Part::BlindBegin => (r#","self":"#, times.own),
        };
        if times.recursive | times.waited | rest.1 != 0 {
            let rare =
                [(r#","recursive":"#, times.recursive), (r#","waited":"#, times.waited), rest];
            for (member, time) in rare.into_iter().filter(|(_, time)| *time != 0) {
                text.raw(member).time(time);
            }
        }
        self.members.write(text.raw(","), site, details, is_open);
    }

    fn write_started(&mut self, range: Started, details: &[u64], text: &mut Vec<u8>) {
        let Started { site, node, id, is_open } = range;
        text.raw(r#""id2":{"local":""#).integer(id).raw(r#""},"node":"#).integer(node).raw(",");
        // Viewers match the two ends by category and id.
        if site.domain().or(site.category()).is_none() {
            text.raw(r#""cat":"#).string(format::NO_CATEGORY).raw(",");
        }
        self.members.write(text, site, details, is_open);
    }
}
