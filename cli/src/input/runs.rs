//! Which processes belong to one run.

use crate::event::Header;

/// Groups processes by their places in `headers`, the earliest first. One with no header is a run
/// of its own.
pub fn runs(headers: &[Option<&Header>]) -> Vec<Vec<usize>> {
    let mut order: Vec<_> = (0..headers.len()).collect();
    order.sort_by_key(|index| headers[*index].map(|header| header.origin_ns));
    let mut runs = Vec::<Vec<usize>>::new();
    for index in order {
        let members = |run: &'_ [usize]| run.iter().filter_map(|other| headers[*other]).collect();
        let find = |belongs: fn(&Header, Vec<&Header>) -> bool| {
            let header = headers[index]?;
            runs.iter().rposition(|run| belongs(header, members(run)))
        };
        match find(shares_id).or_else(|| find(is_further_rank)) {
            Some(run) => runs[run].push(index),
            None => runs.push(vec![index]),
        }
    }
    runs
}

fn shares_id(header: &Header, run: Vec<&Header>) -> bool {
    header.run.is_some() && run.iter().any(|other| other.run == header.run)
}

/// Ranks may have an id each, and each host a launcher. A rank that comes again starts a new run.
fn is_further_rank(header: &Header, run: Vec<&Header>) -> bool {
    let ranks = || run.iter().filter(|other| other.rank.is_some());
    let is_new_host = ranks().next().is_some() && ranks().all(|other| other.host != header.host);
    header.rank.is_some()
        && ranks().all(|other| other.rank != header.rank)
        && (is_new_host || ranks().any(|other| other.launcher == header.launcher))
}
