//! AFMDD: subgraphs around hubs are encoded, selected and joined into a sketch, and then vote.

mod architecture;
mod network;
mod options;
mod ratio;
mod sample;
mod tables;
#[cfg(test)]
mod tests;

use super::Model;

pub const MODEL: Model = Model::new::<options::AfmddOptions>(
    "afmdd",
    "AFMDD",
    "AFMDD: Analyzing functional connectivity feature of major depressive disorder by graph \
     neural network-based model.",
);
