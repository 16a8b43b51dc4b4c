//! GIFT's output. Its FNC is preferred to its time courses, which it filters before correlating.
//!
//! `analysis` builds on `fnc` and `people`, and those on `names` and `components`.

mod analysis;
mod components;
mod fnc;
mod names;
mod people;

pub use analysis::{load_file, load_folder};
