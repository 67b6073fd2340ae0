//! The lines that `GPU_RANGE_LOG` prints for each site, with commands to paste into a shell.

use gpu_range_core::{
    Flag, Hit, Output, Plug, Site,
    sys::{env, terminal::notice},
};
use std::{
    fmt::{self, Display, Write},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

/// Prints how `nsys` and `ncu` select each site. It needs no tool.
pub static HINTS: Plug = Plug::new::<Hints>();

pub(crate) struct Hints;

pub(crate) struct Unsaid(&'static Site, AtomicBool);

impl Unsaid {
    /// `ncu_suffix` is `None` for an instant.
    fn say(&self, ncu_suffix: Option<&'static str>) -> Option<u64> {
        let site = self.1.swap(false, Relaxed).then_some(self.0)?;
        if ncu_suffix.is_none() {
            say(site, "an instant, which selects no kernels", None);
        } else if site.has(Flag::Formatted) || site.has(Flag::NamedPerHit) {
            say(site, "the label varies, so no fixed filter selects it", None);
        } else {
            // A batched range cannot start a capture, and any range may be in a batch.
            say(site, "nsys profile -e GPU_RANGE_BATCH=0 -c nvtx -p ", Some(Tool::Nsys));
            say(site, "ncu --nvtx --nvtx-include ", ncu_suffix.map(|suffix| Tool::Ncu { suffix }));
        }
        None
    }
}

fn say(site: &Site, words: &str, tool: Option<Tool>) {
    let selector = Selector { site, tool };
    notice(format_args!("{}:{}: {}: {words}{selector}", site.file(), site.line(), site.label()));
}

impl Output for Hints {
    type Site = Unsaid;
    const CHOOSES: bool = true;

    fn detect() -> Result<(), &'static str> {
        if env::switch("GPU_RANGE_LOG") == Some(true) { Ok(()) } else { Err("") }
    }

    fn register(site: &'static Site) -> Unsaid {
        Unsaid(site, AtomicBool::new(true))
    }

    fn exclude(site: &Site) {
        say(site, "filtered out", None);
    }

    fn wants(site: &Unsaid) -> bool {
        site.1.load(Relaxed)
    }

    fn push(site: &Unsaid, _: &Hit) -> Option<u64> {
        site.say(Some("/"))
    }

    fn start(site: &Unsaid, _: &Hit) -> Option<u64> {
        site.say(Some(""))
    }

    fn mark(site: &Unsaid, _: &Hit) {
        site.say(None);
    }
}

#[derive(Clone, Copy)]
enum Tool {
    Nsys,
    Ncu { suffix: &'static str },
}

/// The shell word that selects a site in the tool, if there is one.
struct Selector<'a> {
    site: &'a Site,
    tool: Option<Tool>,
}

impl Display for Selector<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (label, domain) = (self.site.label(), self.site.domain().unwrap_or(""));
        let at = if domain.is_empty() { "" } else { "@" };
        // ncu has no escape for a semicolon, which `[u8; 4]` puts in a label. A pattern can skip it.
        let has_semicolon = [label, domain].iter().any(|name| name.as_bytes().contains(&b';'));
        let (prefix, operators, first, second, suffix) = match self.tool {
            None => return Ok(()),
            Some(Tool::Nsys) => ("", "@", label, domain, ""),
            Some(Tool::Ncu { suffix }) if has_semicolon => ("regex:", "", domain, label, suffix),
            Some(Tool::Ncu { suffix }) => ("", "@,[]/*+", domain, label, suffix),
        };
        write!(f, "'{prefix}{}{at}{}{suffix}'", Name(first, operators), Name(second, operators))
    }
}

/// A name inside the shell's quotes, with these operators escaped or, with none, as a pattern.
struct Name<'a>(&'a str, &'static str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_pattern = self.1.is_empty() && !self.0.is_empty();
        f.write_str(if is_pattern { "^" } else { "" })?;
        for c in self.0.chars() {
            if u8::try_from(c).is_ok_and(|byte| self.1.as_bytes().contains(&byte)) {
                f.write_str("\\")?;
            }
            match c {
                ..='\x7f' if is_pattern && !c.is_ascii_alphanumeric() => f.write_str("."),
                '\'' => f.write_str(r"'\''"),
                _ if c.is_control() => write!(f, r"'$'\u{:x}''", c as usize),
                _ => f.write_char(c),
            }?;
        }
        f.write_str(if is_pattern { "$" } else { "" })
    }
}
