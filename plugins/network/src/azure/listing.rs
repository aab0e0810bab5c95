//! One page of the containers or blobs that a listing gives.

use penstock_sdk::FileInfo;
use penstock_sdk::columns::Timestamp;
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;

#[derive(Default)]
pub struct Page {
    /// Named from the folder that was listed.
    pub files: Vec<FileInfo>,
    /// Where the next page starts, or empty.
    pub marker: String,
}

pub fn read(document: &str, folder: &str) -> Result<Page, quick_xml::Error> {
    let (mut reader, mut page) = (Reader::from_str(document), Page::default());
    let (mut name, mut size, mut modified, mut is_directory) = (String::new(), 0, None, false);
    loop {
        match reader.read_event()? {
            Event::Start(tag) => {
                let mut text = || Ok::<_, quick_xml::Error>(unescape(&reader.read_text(tag.name())?)?.into_owned());
                match tag.name().into_inner() {
                    "Name" => name = text()?,
                    "NextMarker" => page.marker = text()?,
                    "Content-Length" => size = text()?.parse().unwrap_or(0),
                    "ResourceType" => is_directory = text()? == "directory",
                    "Last-Modified" => {
                        let moment = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text()?).ok();
                        modified = moment.map(|moment| Timestamp::from_micros(moment.as_microsecond()));
                    }
                    _ => {}
                }
            }
            Event::End(tag) if ["Blob", "BlobPrefix", "Container"].contains(&tag.name().into_inner()) => {
                let is_file = tag.name().into_inner() == "Blob" && !std::mem::take(&mut is_directory);
                match name.strip_prefix(folder).unwrap_or(&name).trim_end_matches('/') {
                    "" => {}
                    own if is_file => page.files.push(FileInfo::file(own, size, modified.take())),
                    own => page.files.push(FileInfo::folder(own, modified.take())),
                }
            }
            Event::Eof => return Ok(page),
            _ => {}
        }
    }
}
