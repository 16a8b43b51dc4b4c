//! From a cohort to a matrix of people x features. Each step is fitted on training people, with no
//! label, and then applied to anyone.

mod combat;
pub mod design;
mod gaps;
pub mod networks;
mod options;
mod people;
mod positive;
mod removal;
mod spec;
mod tangent;

pub use options::{Estimator, FeatureOptions, Harmonise, Measure, MeasureOptions, TangentMean};
pub use people::People;
pub use spec::{FeatureState, Features, Spec, check_newcomers};
