//! KLEE's `.ktest` files: the named bytes that a symbolic run was given, in the order in which it asked.
//!
//! After the magic word come the version, the program's arguments, from version 2 on two numbers about
//! symbolic arguments, and the objects. Numbers have 32 bits, the highest byte first, and a string or
//! a list follows its length.

use hyperreg_model::error::Error;

const MAGIC: &[u8] = b"KTEST";
/// What the first releases of KLEE wrote.
const OLD_MAGIC: &[u8] = b"BOUT\n";
const VERSION: u32 = 3;

pub struct Object {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub fn is_ktest(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(OLD_MAGIC)
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], Error> {
        self.0.split_off(..count).ok_or_else(|| Error::input("the .ktest file is cut off"))
    }

    fn number(&mut self) -> Result<u32, Error> {
        Ok(self.take(4)?.iter().fold(0, |number, &byte| number << 8 | u32::from(byte)))
    }

    fn string(&mut self) -> Result<&'a [u8], Error> {
        let length = self.number()?;
        self.take(length as usize)
    }
}

pub fn read(bytes: &[u8]) -> Result<Vec<Object>, Error> {
    if !is_ktest(bytes) {
        return Err(Error::input("this is no .ktest file"));
    }
    let mut reader = Reader(&bytes[MAGIC.len()..]);
    let version = reader.number()?;
    if version > VERSION {
        return Err(Error::input(format!(
            "the .ktest file has version {version}, and this hyperreg reads up to {VERSION}"
        )));
    }
    for _ in 0..reader.number()? {
        reader.string()?;
    }
    reader.take(if version >= 2 { 8 } else { 0 })?;
    let count = reader.number()?;
    let object = |_| {
        Ok(Object { name: String::from_utf8_lossy(reader.string()?).into_owned(), bytes: reader.string()?.to_vec() })
    };
    (0..count).map(object).collect()
}

/// The file for a program that takes no arguments.
pub fn write(objects: &[Object]) -> Vec<u8> {
    let number = |number: usize| (number as u32).to_be_bytes().to_vec();
    let string = |bytes: &[u8]| [number(bytes.len()), bytes.to_vec()].concat();
    let head = [
        MAGIC.to_vec(),
        number(VERSION as usize),
        number(1),
        string(b"harness"),
        number(0),
        number(0),
        number(objects.len()),
    ];
    let objects = objects.iter().flat_map(|object| [string(object.name.as_bytes()), string(&object.bytes)]);
    head.into_iter().chain(objects).flatten().collect()
}
