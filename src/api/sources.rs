//! Reads what a model's options only refer to, since models know no files.

use std::path::Path;

use ndarray::Array2;
use serde_json::Value;

use super::options::DEFAULT_ENCODER;
use crate::base::{Result, Run, bad_data};
use crate::io;
use crate::models::Sources;

pub fn read_json(path: &Path) -> Result<Value> {
    serde_json::from_str(&io::read_text(path)?)
        .map_err(|cause| bad_data!("{} is not valid JSON: {cause}.", path.display()))
}

pub struct FileSources<'a> {
    pub run: &'a Run,
}

impl Sources for FileSources<'_> {
    fn read_json(&self, path: &Path) -> Result<Value> {
        read_json(path)
    }

    fn embed(&self, texts: &[String], encoder: Option<&str>) -> Result<Array2<f32>> {
        io::text::embed(texts, encoder.unwrap_or(DEFAULT_ENCODER), self.run)
    }
}
