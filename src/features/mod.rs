//! From a cohort to a matrix of people x features. Each step is fitted on training people, with no
//! label, and then applied to anyone.

mod combat;
mod gaps;
pub mod network_pairs;
pub mod networks;
mod options;
mod people;
mod positive;
mod removal;
mod spec;
mod spline;
mod tangent;
pub mod terms;

pub use options::{Estimator, FeatureOptions, Harmonise, Measure, MeasureOptions, TangentMean};
pub use people::People;
pub use removal::FEWEST_AT_A_SITE;
pub use spec::{FeatureState, Features, Spec, check_newcomers};
