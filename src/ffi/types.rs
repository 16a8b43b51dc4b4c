//! The plain types and constants that cross to C.

use std::ffi::{c_char, c_int, c_void};

/// The version of the ABI that this header describes. Functions may be added without changing it.
pub const BN_ABI_VERSION: u32 = 1;

/// What a call returns: `BN_OK`, or the kind of fault.
pub type bn_status = i32;
pub const BN_OK: bn_status = 0;
/// The data cannot be used as it is (`bnkit:data`).
pub const BN_BAD_DATA: bn_status = 1;
/// An argument or option is wrong (`bnkit:usage`).
pub const BN_BAD_USAGE: bn_status = 2;
/// A file could not be read or written (`bnkit:file`).
pub const BN_FILE_ERROR: bn_status = 3;
/// The progress callback asked to stop (`bnkit:cancelled`).
pub const BN_CANCELLED: bn_status = 4;
/// The job needs more memory than is free (`bnkit:memory`).
pub const BN_NO_MEMORY: bn_status = 5;
/// No GPU was found, or it failed (`bnkit:device`).
pub const BN_DEVICE_ERROR: bn_status = 6;
/// A bug in bnkit was caught (`bnkit:internal`); the process and its handles are unharmed.
pub const BN_INTERNAL_ERROR: bn_status = 7;

/// The type of an array's elements.
pub type bn_dtype = u32;
pub const BN_F32: bn_dtype = 1;
pub const BN_F64: bn_dtype = 2;
pub const BN_MAX_RANK: usize = 4;

/// A view of an array in any layout. Element (i, j) is `data[i * strides[0] + j * strides[1]]`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct bn_array {
    pub data: *const c_void,
    pub dtype: bn_dtype,
    /// How many entries of `shape` and `strides` count.
    pub rank: u32,
    pub shape: [usize; BN_MAX_RANK],
    /// In elements, not bytes; they may be negative.
    pub strides: [isize; BN_MAX_RANK],
}

/// A progress callback with its context. It is called on the calling thread only, at the start and
/// then about ten times a second, with the stage's name and the fraction of it that is done.
/// Returning anything but 0 cancels the call. It must not unwind or `longjmp`. Predicting one
/// person does not call it.
#[repr(C)]
pub struct bn_progress {
    pub callback: Option<
        unsafe extern "C" fn(context: *mut c_void, stage: *const c_char, fraction: f64) -> c_int,
    >,
    pub context: *mut c_void,
}
