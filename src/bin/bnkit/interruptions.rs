//! Ctrl-C ends the program at once, except while it writes.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// Does a command's last step, which writes its output. A signal to stop takes effect after it, so
/// that no half-written folder is left behind.
pub fn finish_with<T>(write: impl FnOnce() -> T) -> T {
    let pending = Arc::new(AtomicUsize::new(0));
    for signal in [SIGINT, SIGTERM] {
        // Without the handler, the output is still whole or absent.
        let _ = flag::register_usize(signal, Arc::clone(&pending), signal as usize);
    }
    let outcome = write();
    if let signal @ 1.. = pending.load(Ordering::SeqCst) {
        let _ = low_level::emulate_default_handler(signal as i32);
    }
    outcome
}
