//! MAT version 4: a row of plain matrices.

use std::io::{Read, Seek, SeekFrom};

use crate::base::Result;
use crate::io::archive::{Archive, Class, Entry};
use crate::io::numbers::{Number, damaged, element_count, read_exactly};
use crate::io::value::Value;

pub fn open(mut file: impl Read + Seek + 'static) -> Result<Archive> {
    let (end, mut place) = (file.seek(SeekFrom::End(0)).map_err(damaged)?, 0);
    let (mut entries, mut layouts) = (Vec::new(), Vec::new());
    while place < end {
        file.seek(SeekFrom::Start(place)).map_err(damaged)?;
        let head = read_exactly(&mut file, 20)?;
        let big_endian = head[2..4] != [0, 0];
        let fields = Number::Unsigned(4).decode(&head, big_endian)?;
        let [code, rows, columns, complex, name_length] =
            std::array::from_fn(|at| fields[at] as usize);
        let kinds = [
            Number::Float(8),
            Number::Float(4),
            Number::Signed(4),
            Number::Signed(2),
            Number::Unsigned(2),
            Number::Unsigned(1),
        ];
        let known = code / 100 == 10 * usize::from(big_endian)
            && complex < 2
            && (1..256).contains(&name_length);
        let number = *kinds
            .get(code / 10 % 10)
            .filter(|_| known)
            .ok_or_else(|| damaged("this is no MAT file"))?;
        let name = String::from_utf8_lossy(&read_exactly(&mut file, name_length)?)
            .trim_end_matches('\0')
            .to_owned();
        let class = *[Class::Numbers, Class::Text].get(code % 10).unwrap_or(&Class::Other);
        let (start, count) = (place + 20 + name_length as u64, element_count(&[rows, columns])?);
        place = start + (count * number.bytes() * (1 + complex)) as u64;
        entries.push(Entry { name, shape: vec![rows, columns], class });
        layouts.push((start, [rows, columns], class, number, big_endian, complex == 1));
    }
    let reader = move |variable: usize, _| {
        let (start, shape, class, number, big_endian, complex) = layouts[variable];
        file.seek(SeekFrom::Start(start)).map_err(damaged)?;
        let mut part = || number.read(&mut file, shape[0] * shape[1], big_endian);
        match class {
            Class::Numbers => Value::numeric(&shape, part()?, complex.then(part).transpose()?),
            Class::Text => Value::characters(&shape, &part()?),
            _ => Ok(Value::Other),
        }
    };
    Ok(Archive { entries, reader: Box::new(reader) })
}
