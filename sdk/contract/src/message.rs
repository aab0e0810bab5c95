//! The functions of `wit/` as values, holding columns that need no copy to move.

use penstock_columns::{Buffer, Bytes, Column};
use serde::{Deserialize, Serialize};

use crate::{
    Answer, Envelope, Error, Extent, Field, File, FileInfo, Guessed, IfExists, Level, LogEntry, Next, Plan, Publish,
    Request, RowError, SqlReply, SqlRequest, Start, attached,
};

#[derive(Serialize, Deserialize)]
pub enum Call {
    Validate(Box<Request>),
    AcquireConnections,
    PreExecute(Start),
    PostExecute,
    ReleaseConnections,
    PrimeOutput,
    ReadRange(Range),
    Fingerprint,
    Guess(String, Vec<(String, String)>),
    ProcessInput {
        input: u32,
        sequence: u64,
        #[serde(with = "attached")]
        buffer: Buffer,
    },
    EndOfInput(u32),
    Seal,
    UseSealed(#[serde(with = "attached")] Vec<Column>),
    Partial,
    Merge(#[serde(with = "attached")] Vec<Column>),
    Encode(#[serde(with = "attached")] Buffer),
    WriteEncoded(#[serde(with = "attached")] Bytes),
    Prepare,
    Commit,
    Abort,
    Execute,
    WriteLog(Vec<LogEntry>),
    InspectFile(String),
    ListFolder(String),
    Download(String, File),
    Upload(File, String),
    MakeFolder(String),
    Remove {
        path: String,
        is_folder: bool,
    },
    Rename(String, String),
    Exchange(Envelope, #[serde(with = "attached")] Bytes),
    Sql(SqlRequest, #[serde(with = "attached")] Buffer),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Done,
    Planned(Result<Plan, Vec<Error>>),
    Produced(Produced),
    Read(Vec<Batch>, Extent),
    Fingerprint(#[serde(with = "attached")] Bytes),
    Guessed(Option<Guessed>),
    Outcome(Outcome),
    State(#[serde(with = "attached")] Vec<Column>),
    Encoded(#[serde(with = "attached")] Bytes, Vec<RowError>),
    Inspected(Option<FileInfo>),
    Listed(Vec<FileInfo>),
    Answered(Answer, #[serde(with = "attached")] Bytes),
    Sql(SqlReply, #[serde(with = "attached")] Buffer),
}

#[derive(Serialize, Deserialize)]
pub enum HostCall {
    Variable(String),
    SetVariable(String, #[serde(with = "attached")] Column),
    RowsetVariable(String),
    SetRowsetVariable(String, Rowset),
    Assign(String),
    Log(Level, String),
    Progress { object: String, done: u64, total: Option<u64> },
    Raise { event: String, message: String, data: Vec<(String, String)> },
    Stopping,
    Limits,
    ReserveMemory { held: u64, wanted: u64, needed: bool },
    Stash(#[serde(with = "attached")] Vec<Column>),
    Fetch { handle: u64, last: bool },
    Unstash(u64),
    Now,
    Sleep { milliseconds: u64 },
    FindFiles(String),
    OpenFile(String),
    ReadFile { handle: u32, offset: u64, length: u32 },
    CloseFile(u32),
    CreateFile { path: String, if_exists: IfExists, publish: Publish },
    WriteFile(u32, #[serde(with = "attached")] Bytes),
    FinishFile(u32),
    InspectFile(String),
    ListFolder(String),
    MakeFolder(String),
    RemoveFile(String),
    CopyFile { source: String, target: String, if_exists: IfExists },
    MoveFile { source: String, target: String, if_exists: IfExists },
    Connection { name: String, protocol: String },
    Exchange(String, Envelope, #[serde(with = "attached")] Bytes),
    Sql(String, SqlRequest, #[serde(with = "attached")] Buffer),
    Http(Envelope, #[serde(with = "attached")] Bytes),
    RunPackage { path: String, parameters: Vec<(String, String)> },
    IncludeReport(String),
    WorkId,
    LocalPath(String),
    Environment,
}

#[derive(Serialize, Deserialize)]
pub enum HostReply {
    Done,
    Value(#[serde(with = "attached")] Column),
    Stopping(bool),
    Paths(Vec<String>),
    File(File),
    Bytes(#[serde(with = "attached")] Bytes),
    Rowset(Rowset),
    Limits { memory_bytes: u64, milliseconds: u64 },
    Granted(bool),
    Stashed(u64),
    Fetched(#[serde(with = "attached")] Vec<Column>),
    Time(i64),
    Text(String),
    Pairs(Vec<(String, String)>),
    Inspected(Option<FileInfo>),
    Listed(Vec<FileInfo>),
    Answered(Answer, #[serde(with = "attached")] Bytes),
    Sql(SqlReply, #[serde(with = "attached")] Buffer),
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rowset {
    pub fields: Vec<Field>,
    #[serde(with = "attached")]
    pub buffer: Buffer,
}

/// Unwraps the result of a call whose reply should match a pattern.
#[macro_export]
macro_rules! expect_reply {
    ($result:expr, $pattern:pat => $value:expr) => {
        match $result {
            Ok($pattern) => Ok($value),
            Ok(_) => Err($crate::Error::contract("a call got the reply of another")),
            Err(error) => Err(error),
        }
    };
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    #[serde(with = "attached")]
    pub computed: Buffer,
    pub selections: Vec<Selection>,
    pub dropped: Selection,
    pub errors: Vec<RowError>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Selection {
    All,
    /// A `uint32` column.
    Rows(#[serde(with = "attached")] Column),
}

impl Default for Selection {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl From<Vec<u32>> for Selection {
    fn from(rows: Vec<u32>) -> Self {
        Self::Rows(Column::from_vec(penstock_columns::DataType::UInt32, rows))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Batch {
    pub output: u32,
    #[serde(with = "attached")]
    pub buffer: Buffer,
    pub errors: Vec<RowError>,
    pub file: Option<String>,
    /// A `uint64` column.
    #[serde(with = "attached")]
    pub lines: Column,
    pub skipped: u32,
}

impl From<Buffer> for Batch {
    fn from(buffer: Buffer) -> Self {
        let lines = Column::nulls(penstock_columns::DataType::UInt64, 0);
        Self { output: 0, buffer, errors: Vec::new(), file: None, lines, skipped: 0 }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Range {
    pub start: u64,
    pub end: u64,
    pub exact: bool,
    pub first_line: Option<u64>,
    #[serde(with = "attached")]
    pub context: Bytes,
    #[serde(with = "attached")]
    pub columns: Vec<Column>,
}

#[derive(Serialize, Deserialize)]
pub struct Produced {
    pub batches: Vec<Batch>,
    pub range: Option<Range>,
    pub next: Next,
}
