"""Write sandboxed components for Penstock.

Subclass `Source`, `Transform`, `Destination`, `Task` or `Enumerator`, and name the class in `export_plugin`.
`penstock.testing` runs it in plain Python.
"""

from ._error import Error
from ._fine import FineDatetime, FineTime
from ._host import Answer, Database, FileInfo, Host, Rowset
from ._kinds import Component, Destination, Enumerator, Source, Task, Transform, export_plugin
from ._output import Batch, Item, Record
from ._plan import Input, InputColumn, NewColumn, Output, Plan
from ._properties import Bounds, ConnectionName, FilePath, Secret, Verbatim
from ._rows import Row, Rows
from ._types import DataType, Value

__all__ = [
    "Answer",
    "Batch",
    "Bounds",
    "Component",
    "ConnectionName",
    "DataType",
    "Database",
    "Destination",
    "Enumerator",
    "Error",
    "FileInfo",
    "FilePath",
    "FineDatetime",
    "FineTime",
    "Host",
    "Input",
    "InputColumn",
    "Item",
    "NewColumn",
    "Output",
    "Plan",
    "Record",
    "Row",
    "Rows",
    "Rowset",
    "Secret",
    "Source",
    "Task",
    "Transform",
    "Value",
    "Verbatim",
    "export_plugin",
]
