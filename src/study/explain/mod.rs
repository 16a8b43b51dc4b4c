//! By which edges and regions a model tells held-out people apart. Each fit leaves a piece, and the
//! pieces of all folds make the explanation.

mod coupling;
mod pathways;
mod piece;
mod stability;
mod summary;
mod workings;

pub use coupling::Couplings;
pub use piece::ExplanationPiece;
pub use summary::{Caveat, summarise};
