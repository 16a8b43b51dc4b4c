//! Options are the fields of structs that implement [`Options`].
//!
//! A field's type, range and doc comment are the option's one declaration. Parsing, checks,
//! `describe`, `--help` and the options page all follow from it, by way of the struct's schema.

mod declaration;
mod positions;
mod preset;
mod schema;
mod settings;
#[cfg(test)]
mod tests;

pub use declaration::{Accepts, Declaration, Declarations, scalar_text};
pub use positions::positions;
pub use preset::{Preset, Seed};
pub use schema::{Options, Texts};
pub use settings::{Settings, from_json};
