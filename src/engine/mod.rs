//! Graphs, gradients, optimisers and training, on the CPU or a GPU. Nothing here knows a brain.
//!
//! Each module imports only from those before it:
//!
//! 1. `view`, `op`, `random`, `optimiser`: strided windows, the few operations, and their numbers.
//! 2. `recording`, `gradient`: a list of instructions, and its differentiation.
//! 3. `tensor`, `graph`: the vocabulary in which a model is written.
//! 4. `program`, `training`: recordings laid out on one arena, and what a back end gets to train.
//! 5. `cpu`, `gpu`, `device`: the back ends, and the choice between them.
//! 6. `train`, `inference`: what a model calls.
//!
//! A fit is one training of a model. Its arena is the one flat array that holds all its values. The
//! host is the code that drives training, as opposed to the graph.

mod cpu;
mod device;
mod gpu;
mod gradient;
mod graph;
mod inference;
mod op;
mod optimiser;
mod program;
mod random;
mod recording;
mod tensor;
#[cfg(test)]
pub mod tests;
mod train;
mod training;
mod view;

pub use cpu::processor;
pub use device::{Device, DeviceChoice};
pub use graph::Graph;
pub use inference::Inference;
pub use op::Sparse;
pub use optimiser::Optimiser;
pub use recording::{Init, Parameter};
pub use tensor::{Layer, Tensor};
pub use train::Trainer;
pub use training::{Case, Fit, Session, Table};
