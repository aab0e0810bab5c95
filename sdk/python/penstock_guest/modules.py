"""Lets a running guest, which has no files, import what was not imported while it was built."""

import io
import os
import sys
import zipfile
from collections.abc import Iterator
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location

# The parts of the standard library that are large, and of no use without a terminal, a process or a socket.
LEFT_OUT = {"_pyrepl", "curses", "ensurepip", "idlelib", "pydoc_data", "test", "tkinter", "turtledemo", "venv"}


class Archive:
    """Files by their absolute paths, compressed in memory."""

    def __init__(self, paths: list[str]) -> None:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as writer:
            for path in paths:
                with open(path, "rb") as file:
                    writer.writestr(zipfile.ZipInfo(path[1:]), file.read(), zipfile.ZIP_DEFLATED)
        self.zip = zipfile.ZipFile(content)
        self.files = set(paths)
        self.folders = {path[:end] for path in paths for end in range(len(path)) if path[end] == "/"}


class Loader(SourceLoader):
    """Also serves `importlib.resources` and `pkgutil.get_data`."""

    def __init__(self, archive: Archive, path: str) -> None:
        self.archive, self.path = archive, path

    def get_filename(self, name: str) -> str:
        return self.path

    def get_data(self, path: str) -> bytes:
        if (path := os.path.normpath(path)) not in self.archive.files:
            raise FileNotFoundError(path)
        return self.archive.zip.read(path[1:])

    def get_resource_reader(self, name: str) -> "Loader":
        return self

    def files(self) -> zipfile.Path:
        return zipfile.Path(self.archive.zip, os.path.dirname(self.path)[1:] + "/")


class Finder:
    """For one folder of the path, or of a package."""

    def __init__(self, archive: Archive, folder: str) -> None:
        self.archive, self.folder = archive, folder

    def find_spec(self, name: str, target: object = None) -> ModuleSpec | None:
        stem = f"{self.folder}/{name.rpartition('.')[2]}"
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if path in self.archive.files:
                return spec_from_file_location(name, path, loader=Loader(self.archive, path))
        if stem not in self.archive.folders:
            return None
        namespace = ModuleSpec(name, None)
        namespace.submodule_search_locations = [stem]
        return namespace


def _walk(root: str, left_out: set[str]) -> Iterator[str]:
    for entry in sorted(os.listdir(root)):
        if not entry.startswith(".") and entry != "__pycache__" and entry not in left_out:
            path = f"{root}/{entry}"
            yield from _walk(path, set()) if os.path.isdir(path) else [path]


def carry(folders: list[str]) -> None:
    """From now on, imports come from a copy of the standard library and of all that is in these folders."""
    loaded = {
        spec.origin: module for module in list(sys.modules.values()) if (spec := getattr(module, "__spec__", None))
    }
    standard = _walk(os.path.dirname(os.path.dirname(zipfile.__file__)), LEFT_OUT)
    paths = [path for path in standard if path.endswith(".py") and path not in loaded]
    archive = Archive([*paths, *(path for folder in folders for path in _walk(folder, set()))])
    for path, module in loaded.items():
        if path in archive.files and module.__spec__:
            module.__loader__ = module.__spec__.loader = Loader(archive, str(path))
    sys.path_hooks[:] = [lambda folder: Finder(archive, folder)]
    sys.path_importer_cache.clear()
