//! NIfTI-1 images that hold time x regions, as GIFT writes its time courses.

use std::io::Read;

use nifti::{Endianness, NiftiHeader, NiftiType};

use super::contents::{Class, Contents, Entry};
use super::numbers::{Number, damaged, element_count, read_exactly};
use super::value::{Value, column_major};
use crate::base::{Result, bad_data, memory};

/// Fixed by the NIfTI-1 standard.
const HEADER_BYTES: usize = 348;

pub fn open(from: &mut dyn Read) -> Result<Contents> {
    let header =
        NiftiHeader::from_reader(&read_exactly(from, HEADER_BYTES)?[..]).map_err(damaged)?;
    let lengths = header.dim().map_err(damaged)?.iter().map(|&length| usize::from(length));
    let shape: Vec<usize> = lengths.filter(|&length| length != 1).collect();
    if shape.len() != 2 {
        return Err(bad_data!(
            "This image has the shape {shape:?}, not time x regions. Extract ROI signals from it \
             first."
        ));
    }
    let number = number_type(header.data_type().map_err(damaged)?)?;
    let extension_bytes = (header.vox_offset as usize).saturating_sub(HEADER_BYTES);
    read_exactly(from, extension_bytes)?;
    let big_endian = header.endianness == Endianness::Big;
    let mut values = column_major(&shape, number.read(from, element_count(&shape)?, big_endian)?)?;
    // By the standard, a slope of 0 means that the values are not scaled.
    if header.scl_slope != 0.0 && header.scl_slope.is_finite() {
        values = values * f64::from(header.scl_slope) + f64::from(header.scl_inter);
    }
    let entries = vec![Entry { name: "image".into(), shape, class: Class::Numbers }];
    let reader = move |_, _| {
        let mut copy = memory::zeros(values.raw_dim(), "This image")?;
        copy.assign(&values);
        Ok(Value::Numbers(copy))
    };
    Ok(Contents { entries, reader: Box::new(reader) })
}

fn number_type(stored: NiftiType) -> Result<Number> {
    use NiftiType::*;
    match stored {
        Float32 | Float64 => Ok(Number::Float(stored.size_of())),
        Int8 | Int16 | Int32 | Int64 => Ok(Number::Signed(stored.size_of())),
        Uint8 | Uint16 | Uint32 | Uint64 => Ok(Number::Unsigned(stored.size_of())),
        _ => Err(bad_data!("Images of {stored:?} are not supported. Save it with real numbers.")),
    }
}
