use crate::base::*;
pub fn embed(_: &[String], _: &str, _: &Run) -> Result<ndarray::Array2<f32>> {
    Err(bad_usage!("no"))
}
