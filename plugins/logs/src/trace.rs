//! `trace-log`: the array form of Chrome's trace events, whose closing bracket readers do not need.

use std::io::Write;

use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, LogEntry, serde_json};

use crate::entry::{ENDED, STARTED, source_name};
use crate::file::{LogFile, check_path};
use crate::json::Object;
use crate::tracks::Tracks;

const HEADING: &str = r#"[{"ph":"M","pid":1,"tid":1,"name":"process_name","args":{"name":"penstock"}}"#;

#[properties]
pub struct Properties {
    /// The trace's file, which each run replaces, or `-` for standard output.
    path: FilePath,
}

pub struct TraceLog {
    path: FilePath,
    file: LogFile,
    tracks: Tracks,
    named_tracks: usize,
    /// Times count from the first entry, since a reader's floats cannot hold a date to the microsecond.
    origin: Option<Timestamp>,
}

impl LogProvider for TraceLog {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("trace-log", "Writes a timeline of the run that Perfetto opens")
    }

    fn validate(Properties { path }: Properties, _: &mut Plan) -> Result<Self> {
        check_path(&path)?;
        Ok(Self { path, file: LogFile::default(), tracks: Tracks::default(), named_tracks: 0, origin: None })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.file = LogFile::open(host, &self.path, IfExists::Replace, HEADING)?;
        Ok(())
    }

    fn write_log(&mut self, entries: Vec<LogEntry>) -> Result<()> {
        let mut events = Vec::new();
        for entry in &entries {
            self.push_entry(entry, &mut events)?;
            self.name_new_tracks(&mut events)?;
        }
        self.file.write(events)
    }

    fn post_execute(&mut self, _: &Host) -> Result<()> {
        self.file.write("]\n")
    }
}

impl TraceLog {
    fn name_new_tracks(&mut self, out: &mut Vec<u8>) -> Result<()> {
        for track in self.named_tracks + 1..=self.tracks.len() {
            let name = format_args!(r#""name":"thread_name","args":{{"name":"track {track}"}}"#);
            write!(out, ",\n{{\"ph\":\"M\",\"pid\":1,\"tid\":{track},{name}}}")?;
        }
        self.named_tracks = self.tracks.len();
        Ok(())
    }

    fn push_entry(&mut self, entry: &LogEntry, out: &mut Vec<u8>) -> Result<()> {
        if entry.event == STARTED
            && let Some(track) = self.tracks.begin(entry.span, entry.parent_span)
        {
            self.start_event('B', track, entry, out)?;
            out.extend_from_slice(br#","name":"#);
            serde_json::to_writer(&mut *out, source_name(entry))?;
            out.extend_from_slice(br#","args":"#);
            serde_json::to_writer(&mut *out, &Object(entry))?;
        } else if entry.event == ENDED
            && let Some((track, unended)) = self.tracks.end(entry.span)
        {
            for _ in 0..unended {
                self.start_event('E', track, entry, out)?;
                out.push(b'}');
            }
            self.start_event('E', track, entry, out)?;
            // A reader merges these with the start's, so their names differ.
            out.extend_from_slice(br#","args":{"result":"#);
            serde_json::to_writer(&mut *out, &entry.code)?;
            out.push(b'}');
        } else {
            let track = self.tracks.track_of(entry.span).or_else(|| self.tracks.track_of(entry.parent_span?));
            self.start_event('i', track.unwrap_or(0), entry, out)?;
            out.extend_from_slice(br#","s":"t","name":"#);
            serde_json::to_writer(&mut *out, &entry.event)?;
            out.extend_from_slice(br#","args":"#);
            serde_json::to_writer(&mut *out, &Object(entry))?;
        }
        out.push(b'}');
        Ok(())
    }

    /// The comma comes first, so that a killed run's file lacks only its bracket.
    fn start_event(&mut self, phase: char, track: usize, entry: &LogEntry, out: &mut Vec<u8>) -> Result<()> {
        let origin = *self.origin.get_or_insert(entry.time);
        let ticks = self.tracks.advance(track, entry.time.ticks.saturating_sub(origin.ticks).max(0));
        let (thread, micros, tenths) = (track + 1, ticks / 10, ticks % 10);
        Ok(write!(out, ",\n{{\"ph\":\"{phase}\",\"pid\":1,\"tid\":{thread},\"ts\":{micros}.{tenths}")?)
    }
}
