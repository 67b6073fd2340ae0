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

struct Hints;

struct Unsaid(&'static Site, AtomicBool);

impl Unsaid {
    /// `ncu_suffix` is `None` for an instant.
    #[inline(never)]
    fn say(&self, ncu_suffix: Option<&str>) -> Option<u64> {
        let site = self.1.swap(false, Relaxed).then_some(self.0)?;
        match ncu_suffix {
            None => say(site, &"an instant, which selects no kernels"),
            _ if site.has(Flag::Formatted) || site.has(Flag::NamedPerHit) => {
                say(site, &"the label varies, so no fixed filter selects it");
            }
            Some(suffix) => {
                // A batched range cannot start a capture, and any range may be in a batch.
                say(
                    site,
                    &format_args!("nsys profile -e GPU_RANGE_BATCH=0 -c nvtx -p {}", nsys(site)),
                );
                say(site, &format_args!("ncu --nvtx --nvtx-include {}", ncu(site, suffix)));
            }
        }
        None
    }
}

fn say(site: &Site, hint: &dyn Display) {
    notice(format_args!("{}:{}: {}: {hint}", site.file(), site.line(), site.label()));
}

impl Output for Hints {
    type Site = Unsaid;

    fn detect() -> Result<(), &'static str> {
        if env::switch(c"GPU_RANGE_LOG") == Some(true) { Ok(()) } else { Err("") }
    }

    fn register(site: &'static Site) -> Unsaid {
        Unsaid(site, AtomicBool::new(true))
    }

    fn exclude(site: &'static Site) {
        say(site, &"filtered out");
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

fn nsys(site: &Site) -> ShellWord {
    let (label, domain) =
        (Name(site.label(), Some("@")), Name(site.domain().unwrap_or(""), Some("@")));
    ShellWord(format!("{label}{}{domain}", if site.domain().is_some() { "@" } else { "" }))
}

fn ncu(site: &Site, suffix: &str) -> ShellWord {
    // ncu has no escape for a semicolon, which `[u8; 4]` puts in a label. A pattern can skip it.
    let domain = site.domain().unwrap_or("");
    let is_pattern = site.label().bytes().chain(domain.bytes()).any(|byte| byte == b';');
    let (prefix, operators) = if is_pattern { ("regex:", None) } else { ("", Some("@,[]/*+")) };
    let (domain, label) = (Name(domain, operators), Name(site.label(), operators));
    ShellWord(match site.domain() {
        Some(_) => format!("{prefix}{domain}@{label}{suffix}"),
        None => format!("{prefix}{label}{suffix}"),
    })
}

/// A name with these operators escaped or, with none given, a pattern that matches it.
struct Name<'a>(&'a str, Option<&'static str>);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, last] = if self.1.is_some() { ["", ""] } else { ["^", "$"] };
        f.write_str(first)?;
        for c in self.0.chars() {
            match self.1 {
                Some(operators) if operators.bytes().any(|byte| c == byte.into()) => {
                    write!(f, "\\{c}")
                }
                None if c.is_ascii() && !c.is_ascii_alphanumeric() => f.write_str("."),
                _ => f.write_char(c),
            }?;
        }
        f.write_str(last)
    }
}

struct ShellWord(String);

impl Display for ShellWord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("'")?;
        for c in self.0.chars() {
            match c {
                '\'' => f.write_str(r"'\''"),
                ..' ' | '\x7f' => write!(f, r"'$'\x{:x}''", c as usize),
                '\u{80}'..='\u{9f}' => write!(f, r"'$'\xc2\x{:x}''", c as usize),
                _ => f.write_char(c),
            }?;
        }
        f.write_str("'")
    }
}
