//! The C ABI. `include/bnkit.h` is generated from here, and its opening comment states the conventions.
//!
//! Every function's safety contract is those conventions, and every pointer is cast in `boundary`.
#![allow(unsafe_code, non_camel_case_types)]

mod boundary;
mod calls;
mod handles;
mod nodes;
