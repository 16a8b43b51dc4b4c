//! The GPU back end. One kernel interprets a program, and a dispatch advances a group of fits.
//!
//! From the bottom up:
//!
//! 1. `kernel`, `budget`, `finding`, `adapter`: the device.
//! 2. `layout`, `tables`: where values lie on it.
//! 3. `tiling`, `calls`, `schedule`: from instructions to dispatches.
//! 4. `resident`, `groups`: running those for many fits.
//! 5. `session`, `scoring`: training, and running what was trained.

mod adapter;
mod budget;
mod calls;
mod finding;
mod groups;
mod kernel;
mod layout;
mod resident;
mod schedule;
mod scoring;
mod session;
mod tables;
mod tiling;

pub use adapter::Gpu;
pub use scoring::score;
pub use session::train;
