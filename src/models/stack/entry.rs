//! One item of the option `members`, such as `edges` or `linear:pearson`.

use serde::Serialize;

use super::MODEL;
use crate::base::{Result, bad_usage, list};
use crate::cohort::column::normalised;
use crate::models::Model;
use crate::models::scales::{self, Scale};

pub struct Entry<'a> {
    pub text: &'a str,
    pub model: &'static Model,
    pub options: EntryOptions<'a>,
}

/// The options that an entry sets.
#[derive(Serialize)]
pub struct EntryOptions<'a> {
    model: &'a str,
    pub scale: Option<Scale>,
    pub connectivity: Option<&'a str>,
}

impl<'a> Entry<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let (name, connectivity) = match text.split_once(':') {
            Some((name, connectivity)) => (name, Some(connectivity)),
            None => (text, None),
        };
        let scale = Scale::EVERY.into_iter().find(|scale| scale.name() == normalised(name));
        let model = match scale {
            Some(_) => &scales::MEMBER,
            None => Model::named(name).map_err(|error| {
                let scales = list(Scale::EVERY.map(Scale::name));
                bad_usage!("{} A member may also be a scale: {scales}.", error.message)
            })?,
        };
        if model.name == MODEL.name {
            return Err(bad_usage!("A stack cannot be a member of a stack."));
        }
        Ok(Self { text, model, options: EntryOptions { model: model.name, scale, connectivity } })
    }
}
