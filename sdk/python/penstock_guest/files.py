"""The host's files, beneath Python's buffered ones."""

import io
from typing import Any

from wit_world.imports import host
from wit_world.imports import types as wire

from .ask import ask

LARGEST_TRANSFER = 8 << 20


class Reader(io.RawIOBase):
    def __init__(self, file: wire.File) -> None:
        self.file, self.position = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self.file.size is not None

    def tell(self) -> int:
        return self.position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = (0, self.position, self.file.size or 0)[whence] + offset
        if position < 0:
            raise OSError("the file is too short")
        self.position = position
        return position

    def readinto(self, into: Any) -> int:
        data = ask(host.read_file, self.file.handle, self.position, min(len(into), LARGEST_TRANSFER))
        into[: len(data)] = data
        self.position += len(data)
        return len(data)

    def close(self) -> None:
        if not self.closed:
            host.close_file(self.file.handle)
        super().close()


class Writer(io.RawIOBase):
    def __init__(self, file: wire.File) -> None:
        self.file, self.position = file, file.size or 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.position

    def write(self, data: Any) -> int:
        piece = bytes(data[:LARGEST_TRANSFER])
        ask(host.write_file, self.file.handle, piece)
        self.position += len(piece)
        return len(piece)
