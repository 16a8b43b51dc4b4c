//! Brain functional-connectivity models (KD-Brain, AFMDD, BrainBiC) behind a stable C ABI.
//!
//! [`api`] is what the C ABI and the command line call. The Rust API itself is not stable.
//! Each module below uses only those that follow it.

mod ffi;

pub mod api;

pub mod report;

pub mod study;

pub mod results;

pub mod models;

pub mod features;

pub mod engine;

pub mod io;

pub mod cohort;

pub mod stats;

pub mod base;
