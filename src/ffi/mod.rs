//! The C ABI. `include/bnkit.h` is generated from here, and its opening comment states the
//! conventions that are every function's safety contract.
//!
//! Each module imports only from those before it: `types`; `pointers` and `arrays`, which alone
//! follow a caller's pointer; `errors`; `nodes`; `handles`; `calls`.
#![allow(unsafe_code, non_camel_case_types)]

mod arrays;
mod calls;
mod errors;
mod handles;
mod nodes;
mod pointers;
mod types;
