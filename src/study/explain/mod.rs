//! Which edges and regions carry a model's separation of held-out people. Each fit leaves a piece,
//! and the pieces of all folds make the explanation.

mod piece;
mod summary;
mod workings;

pub use piece::ExplanationPiece;
pub use summary::{Caveat, summarise};
