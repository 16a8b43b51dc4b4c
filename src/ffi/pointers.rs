//! Wrappers for a caller's pointers. To C they are plain pointers.

use std::ffi::{CStr, CString, c_char};
use std::path::PathBuf;

use serde_json::Value;

use super::types::bn_progress;
use crate::base::{Error, Observer, Result, bad_usage, options};

/// Users' text may hold a NUL, which C cannot.
pub fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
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

    /// `name` is the argument's, for the error if it is null.
    pub fn get(&self, name: &str) -> Result<&T> {
        self.optional().ok_or_else(|| null(name))
    }

    /// The array of `count` items that starts here.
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
            callback(context, c_text(stage).as_ptr(), fraction) == 0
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
