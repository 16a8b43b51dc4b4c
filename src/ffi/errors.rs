//! Errors as C gets them, and the guard that keeps a panic from the host.

use std::any::Any;
use std::ffi::{CString, c_char};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::pointers::{In, Out, Owned, c_text};
use super::types::{
    BN_BAD_DATA, BN_BAD_USAGE, BN_CANCELLED, BN_DEVICE_ERROR, BN_FILE_ERROR, BN_INTERNAL_ERROR,
    BN_NO_MEMORY, BN_OK, bn_status,
};
use crate::base::{Error, Kind, Result, Run};

/// A fault's identifier and message.
pub struct bn_error {
    identifier: CString,
    message: CString,
}

impl From<Error> for bn_error {
    fn from(error: Error) -> Self {
        Self { identifier: c_text(error.identifier()), message: c_text(&error.message) }
    }
}

/// Runs a call's body, and turns an error or a panic into a status and an error handle.
pub fn guard(error_out: Out<*mut bn_error>, body: impl FnOnce() -> Result<()>) -> bn_status {
    // A panic would print to the host's console. The hook that stops this is private to the shared
    // library, so a host that is written in Rust keeps its own.
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| panic::set_hook(Box::new(|_| ())));
    let error = match panic::catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return BN_OK,
        Ok(Err(error)) => error,
        Err(payload) => error_of_panic(&*payload),
    };
    let status = match error.kind {
        Kind::Data => BN_BAD_DATA,
        Kind::Usage => BN_BAD_USAGE,
        Kind::File => BN_FILE_ERROR,
        Kind::Cancelled => BN_CANCELLED,
        Kind::Memory => BN_NO_MEMORY,
        Kind::Device => BN_DEVICE_ERROR,
        Kind::Internal => BN_INTERNAL_ERROR,
    };
    error_out.give(error);
    status
}

fn error_of_panic(payload: &(dyn Any + Send)) -> Error {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let literal = payload.downcast_ref::<&str>().copied();
    let message = formatted.or(literal).unwrap_or("no message");
    Error::new(Kind::Internal, format!("bnkit met a bug of its own: {message}. Please report it."))
}

/// Panics on purpose, so that a binding can test that its host survives. Returns
/// `BN_INTERNAL_ERROR`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_provoke_panic(error: Out<*mut bn_error>) -> bn_status {
    guard(error, || {
        // One item for each thread, so that a panic can cross from a worker too.
        const THREADS: usize = 2;
        Run::new(THREADS).map(THREADS, |_| -> Result<()> { panic!("this one was provoked") })?;
        Ok(())
    })
}

/// An identifier that stays the same between releases, such as `bnkit:data`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_error_identifier(error: In<bn_error>) -> *const c_char {
    error.optional().map_or(c"".as_ptr(), |error| error.identifier.as_ptr())
}

/// The cause and the remedy, for people to read.
#[unsafe(no_mangle)]
pub extern "C" fn bn_error_message(error: In<bn_error>) -> *const c_char {
    error.optional().map_or(c"".as_ptr(), |error| error.message.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn bn_error_free(error: Owned<bn_error>) {
    error.free();
}
