//! The three standard streams, which are the only ones. Input is empty, and output never has to wait.

use wasmtime::component::Resource;
use wasmtime::{Result, format_err};
use wasmtime_wasi::p2::bindings::sync::cli::{stderr, stdin, stdout};
use wasmtime_wasi::p2::bindings::sync::io::streams;
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, DynPollable, StreamError, StreamResult};

use super::State;
use super::printed::Stream;
use super::waiting::ReadyAt;

type Input = Resource<DynInputStream>;
type Output = Resource<DynOutputStream>;

const LARGEST_WRITE: u64 = 64 << 10;

impl stdin::Host for State {
    fn get_stdin(&mut self) -> Result<Input> {
        self.wasi().open(())
    }
}

impl stdout::Host for State {
    fn get_stdout(&mut self) -> Result<Output> {
        self.wasi().open(Stream::Output)
    }
}

impl stderr::Host for State {
    fn get_stderr(&mut self) -> Result<Output> {
        self.wasi().open(Stream::Error)
    }
}

impl streams::Host for State {
    fn convert_stream_error(&mut self, error: StreamError) -> Result<streams::StreamError> {
        streams::Host::convert_stream_error(&mut self.wasi().table, error)
    }
}

impl streams::HostInputStream for State {
    fn read(&mut self, _: Input, _: u64) -> StreamResult<Vec<u8>> {
        Err(StreamError::Closed)
    }

    fn blocking_read(&mut self, _: Input, _: u64) -> StreamResult<Vec<u8>> {
        Err(StreamError::Closed)
    }

    fn skip(&mut self, _: Input, _: u64) -> StreamResult<u64> {
        Err(StreamError::Closed)
    }

    fn blocking_skip(&mut self, _: Input, _: u64) -> StreamResult<u64> {
        Err(StreamError::Closed)
    }

    fn subscribe(&mut self, _: Input) -> Result<Resource<DynPollable>> {
        self.wasi().open(ReadyAt(0))
    }

    fn drop(&mut self, stream: Input) -> Result<()> {
        self.wasi().close::<()>(&stream)
    }
}

impl streams::HostOutputStream for State {
    fn check_write(&mut self, _: Output) -> StreamResult<u64> {
        Ok(LARGEST_WRITE)
    }

    fn write(&mut self, stream: Output, bytes: Vec<u8>) -> StreamResult<()> {
        permitted(bytes.len() as u64)?;
        let stream = self.wasi().value(&stream).map_err(StreamError::Trap)?;
        self.printed.write(stream, &bytes, &*self.services);
        Ok(())
    }

    fn blocking_write_and_flush(&mut self, stream: Output, bytes: Vec<u8>) -> StreamResult<()> {
        self.write(stream, bytes)
    }

    fn write_zeroes(&mut self, stream: Output, length: u64) -> StreamResult<()> {
        self.write(stream, vec![0; permitted(length)?])
    }

    fn blocking_write_zeroes_and_flush(&mut self, stream: Output, length: u64) -> StreamResult<()> {
        self.write_zeroes(stream, length)
    }

    fn flush(&mut self, _: Output) -> StreamResult<()> {
        Ok(())
    }

    fn blocking_flush(&mut self, _: Output) -> StreamResult<()> {
        Ok(())
    }

    fn splice(&mut self, _: Output, _: Input, _: u64) -> StreamResult<u64> {
        Err(StreamError::Closed)
    }

    fn blocking_splice(&mut self, _: Output, _: Input, _: u64) -> StreamResult<u64> {
        Err(StreamError::Closed)
    }

    fn subscribe(&mut self, _: Output) -> Result<Resource<DynPollable>> {
        self.wasi().open(ReadyAt(0))
    }

    fn drop(&mut self, stream: Output) -> Result<()> {
        self.wasi().close::<Stream>(&stream)
    }
}

fn permitted(length: u64) -> StreamResult<usize> {
    match length <= LARGEST_WRITE {
        true => Ok(length as usize),
        false => Err(StreamError::Trap(format_err!("it wrote more at once than `check-write` permits"))),
    }
}
