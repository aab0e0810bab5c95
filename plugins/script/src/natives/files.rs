//! Files. Each is given as a list: the name of one under `files`, and a path beneath that.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Mutex;

use encoding_rs::Decoder;
use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, InputFile, OutputFile, Publish, join_path};
use rquickjs::{TypedArray, Value as Js};

use super::text::{decode_piece, encoding};
use super::{Call, Handles, Native, not_listed};
use crate::guard::{Guard, lock};

pub(super) const NATIVES: &[(&str, Native)] = &[
    ("path", |call| call.give(path(call, 0)?)),
    ("inspect", inspect),
    ("list", list),
    ("openFile", open),
    ("readFile", read),
    ("closeFile", close),
    ("writeFile", write),
    ("finishFile", finish),
    ("makeFolder", |call| change(call, Host::make_folder)),
    ("removeFile", |call| change(call, Host::remove_file)),
    ("copyFile", |call| transfer(call, Host::copy_file)),
    ("moveFile", |call| transfer(call, Host::move_file)),
];

const PIECE_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct OpenFiles {
    readers: Handles<Reader>,
    /// By path.
    writers: Mutex<HashMap<String, Writer>>,
}

struct Reader {
    file: InputFile,
    path: String,
    position: u64,
    /// `None` for bytes.
    decoder: Option<Decoder>,
    has_ended: bool,
}

struct Writer {
    file: OutputFile,
    unwritten: Vec<u8>,
}

impl Writer {
    /// A failure ends the script, since what is lost was written for earlier rows too.
    fn flush(&mut self, guard: &Guard) -> Result<()> {
        let bytes = std::mem::take(&mut self.unwritten);
        guard.wait(|_| self.file.write_bytes(bytes.into())).map_err(|error| guard.trip(error))
    }
}

impl OpenFiles {
    pub fn flush(&self, guard: &Guard) -> Result<()> {
        let mut writers = lock(&self.writers);
        writers.values_mut().filter(|writer| !writer.unwritten.is_empty()).try_for_each(|writer| writer.flush(guard))
    }
}

fn path(call: &Call<'_, '_>, index: usize) -> Result<String> {
    let parts: Vec<String> = call.get(index)?;
    let (name, beneath) = parts.split_first().ok_or_else(|| not_listed("file", ""))?;
    let root = call.world.reach.files.get(name).ok_or_else(|| not_listed("file", name))?;
    // An empty part would start again at the root, or after a colon name a connection.
    let leaves = |part: &str| ["", ".", ".."].contains(&part) || part.ends_with(':');
    beneath.iter().try_fold(root.to_string(), |folder, child| match child.split(['/', '\\']).any(leaves) {
        false => Ok(join_path(&folder, child)),
        true => Err(Error::new("script.path", format!("the path is not beneath {folder}")).value(child)),
    })
}

/// Gives whether it is a folder, its size and its time, or nothing.
fn inspect<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let path = path(call, 0)?;
    let Some(info) = call.wait(|host| host.inspect_file(&path))? else { return call.give(()) };
    let modified = call.bridge()?.js(info.modified.map_or(Value::Null, Value::TimestampTz))?;
    call.give(vec![call.give(info.is_folder)?, call.give(info.size as f64)?, modified])
}

fn list<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let path = path(call, 0)?;
    call.give(call.wait(|host| host.list_folder(&path))?.into_iter().map(|info| info.name).collect::<Vec<_>>())
}

/// Takes the name of an encoding, or null for bytes.
fn open<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let (path, label) = (path(call, 0)?, call.get::<Option<String>>(1)?);
    let decoder = label.map(|label| encoding(&label)).transpose()?.map(|encoding| encoding.new_decoder());
    let file = call.wait(|host| host.open_file(&path))?;
    call.give(call.world.files.readers.add(Reader { file, path, position: 0, decoder, has_ended: false })?)
}

/// Gives the next piece, or at the end nothing.
fn read<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    call.world.files.readers.with(call.get(0)?, |reader| {
        if reader.has_ended {
            return call.give(());
        }
        let bytes = call.wait(|_| reader.file.read_at(reader.position, PIECE_BYTES))?;
        (reader.position, reader.has_ended) = (reader.position + bytes.len() as u64, bytes.len() < PIECE_BYTES);
        match &mut reader.decoder {
            None => call.give(TypedArray::<u8>::new_copy(call.ctx.clone(), &bytes)?),
            Some(decoder) => {
                call.give(decode_piece(decoder, &bytes, reader.has_ended).map_err(|error| error.context(&reader.path))?)
            }
        }
    })
}

fn close<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    call.world.files.readers.close(call.get(0)?);
    call.give(())
}

/// Takes the data, and whether a file that is not yet open should keep what it has.
fn write<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    call.world.require_one_instance("write a file")?;
    let (path, bytes) = (path(call, 0)?, call.bytes(1)?);
    let if_exists = if call.get(2)? { IfExists::Append } else { IfExists::Replace };
    let mut writers = lock(&call.world.files.writers);
    let writer = match writers.entry(path) {
        Entry::Occupied(open) => open.into_mut(),
        Entry::Vacant(new) => {
            let file = call.wait(|host| host.create_file(new.key(), if_exists, Publish::OnSuccess))?;
            new.insert(Writer { file, unwritten: Vec::new() })
        }
    };
    writer.unwritten.extend(bytes);
    if writer.unwritten.len() >= PIECE_BYTES {
        writer.flush(&call.world.guard)?;
    }
    call.give(())
}

fn finish<'js>(call: &Call<'_, 'js>) -> Result<Js<'js>> {
    let (path, guard) = (path(call, 0)?, &call.world.guard);
    let Some(mut writer) = lock(&call.world.files.writers).remove(&path) else { return call.give(()) };
    writer.flush(guard)?;
    call.give(call.wait(|_| writer.file.finish()).map_err(|error| guard.trip(error))?)
}

fn change<'js>(call: &Call<'_, 'js>, action: fn(&Host, &str) -> Result<()>) -> Result<Js<'js>> {
    call.world.require_one_instance("change a file")?;
    let path = path(call, 0)?;
    call.give(call.wait(|host| action(host, &path))?)
}

/// Takes the target, and whether it may be replaced.
fn transfer<'js>(call: &Call<'_, 'js>, action: fn(&Host, &str, &str, IfExists) -> Result<()>) -> Result<Js<'js>> {
    call.world.require_one_instance("change a file")?;
    let (source, target) = (path(call, 0)?, path(call, 1)?);
    let if_exists = if call.get(2)? { IfExists::Replace } else { IfExists::Fail };
    call.give(call.wait(|host| action(host, &source, &target, if_exists))?)
}
