//! Limits how many slow calls are written, so that a storm of them cannot fill the disk.

/// This many may come at once, and after that one in each interval.
const BURST: u64 = 10;
const INTERVAL: u64 = 60_000_000_000;

#[derive(Default)]
pub(super) struct Ration {
    /// When a whole burst is allowed again.
    full_at: u64,
    longest: u64,
}

impl Ration {
    /// A call that took twice as long as any before is always allowed, and can seldom come.
    pub(super) fn allows(&mut self, length: u64, now: u64) -> bool {
        let is_allowed = self.full_at <= now + (BURST - 1) * INTERVAL;
        if is_allowed {
            self.full_at = self.full_at.max(now) + INTERVAL;
        } else if length / 2 < self.longest {
            return false;
        }
        self.longest = self.longest.max(length);
        true
    }
}
