//! Graphs, gradients, optimisers and training, on the CPU or a GPU. Nothing here knows a brain.

mod cpu;
mod device;
mod gpu;
mod gradient;
mod graph;
mod op;
mod optimiser;
mod program;
mod random;
mod tensor;
#[cfg(test)]
pub mod tests;
mod train;
mod view;

pub use cpu::processor;
pub use device::Device;
pub use graph::{Graph, Init, Parameter};
pub use op::Sparse;
pub use optimiser::Optimiser;
pub use tensor::Tensor;
pub use train::{Fit, Inference, Session, Table, Trainer};
