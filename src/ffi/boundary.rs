//! The types that cross to C, the guard, and the only code that follows a caller's pointer.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use ndarray::{ArrayViewD, Axis, IxDyn, ShapeBuilder};
use serde_json::Value;

use super::handles::bn_error;
use crate::base::{Error, Kind, Observer, Result, bad_usage, options};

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

/// A pointer from the caller. The header's conventions are what makes following it sound: it is
/// null, or valid for the call. Only this module can follow one.
#[repr(transparent)]
pub struct In<T>(*const T);

/// A place for an output, under the same conventions.
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// A handle that the caller gives back.
#[repr(transparent)]
pub struct Owned<T>(*mut T);

fn null(name: &str) -> Error {
    bad_usage!("'{name}' is NULL. Pass a valid pointer.")
}

impl<T> In<T> {
    pub fn optional(&self) -> Option<&T> {
        // SAFETY: null or valid, by the conventions; handles are immutable.
        unsafe { self.0.as_ref() }
    }

    pub fn get(&self, name: &str) -> Result<&T> {
        self.optional().ok_or_else(|| null(name))
    }

    pub fn many(&self, count: usize, name: &str) -> Result<&[T]> {
        if count == 0 || count > isize::MAX as usize / size_of::<T>() {
            return Err(bad_usage!(
                "The number of '{name}' is {count}. Pass at least one, and their true number."
            ));
        }
        // SAFETY: not null, and `count` items long by the conventions.
        self.get(name).map(|_| unsafe { std::slice::from_raw_parts(self.0, count) })
    }
}

impl In<c_char> {
    pub fn text(&self, name: &str) -> Result<&str> {
        // SAFETY: not null, and terminated by the conventions.
        let text = self.get(name).map(|_| unsafe { CStr::from_ptr(self.0) })?;
        text.to_str().map_err(|_| bad_usage!("'{name}' is not UTF-8. Convert it first."))
    }

    pub fn path(&self, name: &str) -> Result<PathBuf> {
        self.text(name).map(PathBuf::from)
    }

    /// Null means no options.
    pub fn options(&self) -> Result<Value> {
        if self.0.is_null() { Ok(Value::Null) } else { options::from_json(self.text("options")?) }
    }
}

impl In<bn_progress> {
    /// Runs `work` with the callback, if there is one, as its observer.
    pub fn observing<T>(&self, work: impl FnOnce(Option<Observer>) -> T) -> T {
        let Some(&bn_progress { callback: Some(callback), context }) = self.optional() else {
            return work(None);
        };
        // SAFETY: the caller's function, with the context that the caller paired with it.
        work(Some(&mut |stage, fraction| unsafe {
            callback(context, super::handles::c_text(stage).as_ptr(), fraction) == 0
        }))
    }
}

impl<T> Out<T> {
    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    /// Checked before the work, so that none is wasted.
    pub fn required(self, name: &str) -> Result<Self> {
        if self.is_wanted() { Ok(self) } else { Err(null(name)) }
    }

    pub fn set(&self, value: T) {
        if self.is_wanted() {
            // SAFETY: not null, and writable by the conventions.
            unsafe { self.0.write(value) }
        }
    }
}

impl<T> Out<*mut T> {
    /// Makes and hands over a handle that the caller must have a place for.
    pub fn give_made<V: Into<T>>(self, name: &str, make: impl FnOnce() -> Result<V>) -> Result<()> {
        let out = self.required(name)?;
        make().map(|value| out.give(value))
    }

    /// Hands a new handle to the caller, if they asked for it.
    pub fn give(&self, value: impl Into<T>) {
        if self.is_wanted() {
            self.set(Box::into_raw(Box::new(value.into())));
        }
    }
}

impl<T> Owned<T> {
    pub fn free(self) {
        if !self.0.is_null() {
            // SAFETY: it came from `give`, and by the conventions is freed once.
            drop(unsafe { Box::from_raw(self.0) });
        }
    }
}

pub enum View<'a> {
    Single(ArrayViewD<'a, f32>),
    Double(ArrayViewD<'a, f64>),
}

impl bn_array {
    pub(super) fn view(&self) -> Result<View<'_>> {
        match self.dtype {
            BN_F32 => self.typed().map(View::Single),
            BN_F64 => self.typed().map(View::Double),
            other => Err(bad_usage!("An array's dtype is {other}. Use BN_F32 or BN_F64.")),
        }
    }

    fn typed<T>(&self) -> Result<ArrayViewD<'_, T>> {
        let (rank, mut start) = (self.rank as usize, self.data.cast::<T>());
        let (shape, strides) = (
            self.shape.get(..rank).unwrap_or_default(),
            self.strides.get(..rank).unwrap_or_default(),
        );
        let reach: f64 = shape
            .iter()
            .zip(strides)
            .map(|(&length, &stride)| (length as f64 - 1.0) * (stride as f64).abs())
            .sum();
        let size: f64 = shape.iter().map(|&length| length as f64).product();
        if start.is_null()
            || !start.is_aligned()
            || shape.is_empty()
            || !(1.0..1e13).contains(&size)
            || reach > 1e13_f64.min(isize::MAX as f64 / 8.0)
        {
            return Err(bad_usage!(
                "An array has rank {rank}, shape {shape:?} and strides {strides:?}. It needs aligned data, a rank from 1 to {BN_MAX_RANK}, and no empty axis."
            ));
        }
        // ndarray takes only rising strides, so it gets the lowest address and flips axes afterwards.
        let falling = || (0..rank).filter(|&axis| strides[axis] < 0 && shape[axis] > 1);
        falling().for_each(|axis| {
            start = start.wrapping_offset(strides[axis] * (shape[axis] as isize - 1))
        });
        let rising: Vec<usize> = (0..rank)
            .map(|axis| if shape[axis] == 1 { 0 } else { strides[axis].unsigned_abs() })
            .collect();
        // SAFETY: aligned, not null and of a size that cannot overflow; readable by the conventions.
        let mut view =
            unsafe { ArrayViewD::from_shape_ptr(IxDyn(shape).strides(IxDyn(&rising)), start) };
        falling().for_each(|axis| view.invert_axis(Axis(axis)));
        Ok(view)
    }
}

/// Runs a call's body, and turns an error or a panic into a status and an error handle.
pub fn guard(error: Out<*mut bn_error>, body: impl FnOnce() -> Result<()>) -> bn_status {
    // The default hook prints. This one belongs to bnkit's own copy of the standard library.
    static SILENCE: std::sync::Once = std::sync::Once::new();
    SILENCE.call_once(|| std::panic::set_hook(Box::new(|_| ())));
    let caught = |panic: Box<dyn std::any::Any + Send>| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(Error::new(
            Kind::Internal,
            format!(
                "bnkit met a bug of its own: {}. Please report it.",
                message.unwrap_or("no message")
            ),
        ))
    };
    let Err(fault) = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(caught) else {
        return BN_OK;
    };
    let status = match fault.kind {
        Kind::Data => BN_BAD_DATA,
        Kind::Usage => BN_BAD_USAGE,
        Kind::File => BN_FILE_ERROR,
        Kind::Cancelled => BN_CANCELLED,
        Kind::Memory => BN_NO_MEMORY,
        Kind::Device => BN_DEVICE_ERROR,
        Kind::Internal => BN_INTERNAL_ERROR,
    };
    error.give(fault);
    status
}
