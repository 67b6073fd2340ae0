//! The line that `GPU_RANGE_LOG` prints for each site, with arguments to paste into a shell.

use crate::{
    site::{Site, Trait},
    sys::terminal::{notice, printable},
};

pub(crate) fn print(site: &Site) {
    let hint = if !site.is_admitted() {
        "filtered out".to_owned()
    } else if site.is(Trait::Instant) {
        "an instant, which selects no kernels".to_owned()
    } else if site.is(Trait::Formatted) || site.is(Trait::NamedPerHit) {
        "the label varies, so no fixed filter selects it".to_owned()
    } else {
        format!("nsys -c nvtx -p {} | ncu --nvtx --nvtx-include {}", nsys(site), ncu(site))
    };
    notice(format_args!("{}:{}: {}: {hint}", site.file(), site.line(), site.label()));
}

fn nsys(site: &Site) -> String {
    let escape = |name| escape(name, "@");
    let domain = site.domain().map(|name| format!("@{}", escape(name))).unwrap_or_default();
    shell_word(&(escape(site.label()) + &domain))
}

fn ncu(site: &Site) -> String {
    // ncu has no escape for a semicolon, which `[u8; 4]` puts in a label. A pattern can skip it.
    let is_pattern =
        site.label().contains(';') || site.domain().is_some_and(|name| name.contains(';'));
    let write = |name: &str| match is_pattern {
        true => format!("^{}$", name.replace(|c: char| !c.is_alphanumeric(), ".")),
        false => escape(name, "@,[]/*+"),
    };
    let prefix = if is_pattern { "regex:" } else { "" };
    let domain = site.domain().map(|name| write(name) + "@").unwrap_or_default();
    let push_pop = if site.is(Trait::StartEnd) { "" } else { "/" };
    shell_word(&format!("{prefix}{domain}{}{push_pop}", write(site.label())))
}

fn escape(name: &str, operators: &str) -> String {
    let escaped = |c| operators.contains(c).then_some('\\').into_iter().chain([c]);
    name.chars().flat_map(escaped).collect()
}

fn shell_word(text: &str) -> String {
    if printable(text) == text {
        return format!("'{}'", text.replace('\'', r"'\''"));
    }
    format!("$'{}'", text.as_bytes().escape_ascii())
}
