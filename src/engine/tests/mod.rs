//! The engine's tests, and the helpers that the tests of models share with them.

mod gradients;
mod groups;
mod helpers;
mod kernels;
mod reference;

pub use helpers::{assert_close, devices, train};
