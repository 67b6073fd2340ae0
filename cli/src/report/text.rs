//! The report for a terminal.

use super::{answers::Answers, options::Options};
use crate::{kernels, slowest, split::By};
use gpu_range_trace::{
    Row,
    layout::{shortened, titles},
};
use std::fmt::{self, Write};

/// Each part that was asked for, or else the table.
pub fn write(text: &mut String, answers: &Answers, options: &Options) -> fmt::Result {
    let Answers { table, summary, .. } = answers;
    let gap = |text: &mut String| text.extend((!text.is_empty()).then_some('\n'));
    let show =
        |item: &dyn fmt::Display| if options.wide { format!("{item:#}") } else { item.to_string() };
    if options.tree {
        text.push_str(&show(&table.tree()));
    }
    if let Some((by, parts)) = &answers.parts {
        let (rows, values): (Vec<_>, Vec<_>) = parts.iter().cloned().unzip();
        let title = |(title, value): (String, Option<String>)| match value {
            Some(value) => format!("{title} [{}={}]", shortened(by.name()), shortened(&value)),
            None => title,
        };
        let titles = titles(&rows.iter().map(Row::key).collect::<Vec<_>>());
        Row::write_table(text, &rows, titles.into_iter().zip(values).map(title), options.wide)?;
        if *by != By::Rank && summary.rows.iter().any(|row| row.work.is_some()) {
            writeln!(text, "Only `--by rank` splits kernels, idle time, waits and device memory.")?;
        }
        answers.straggler.iter().try_for_each(|straggler| write!(text, "{straggler}"))?;
    }
    let has_notes = !text.is_empty();
    if has_notes {
        summary.write_notes(text)?;
    }
    if let Some(kernels) = &answers.kernels {
        gap(text);
        kernels::write(text, &kernels.lines(table))?;
    }
    if let Some(explanation) = &answers.explanation {
        gap(text);
        explanation.write(text, table)?;
    }
    if let Some(ranges) = &answers.slowest {
        gap(text);
        slowest::write(text, ranges)?;
        summary.write_wait(text)?;
    }
    if text.is_empty() {
        write!(text, "{}{}", show(summary), answers.slice)?;
        answers.instants.write(text)
    } else if has_notes {
        write!(text, "{}", answers.slice)
    } else {
        text.write_str(&answers.scope())
    }
}
