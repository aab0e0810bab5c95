import json
from dataclasses import dataclass

from penstock import Destination, FilePath, Plan, Row, export_plugin


@dataclass
class Properties:
    path: FilePath
    """The file to write."""


class JsonLines(Destination):
    """Writes each row as a line of JSON."""

    name = "@@component@@"

    def validate(self, properties: Properties, plan: Plan) -> None:
        self.path = properties.path
        self.columns = [plan.reads(name) for name in plan.columns]

    def pre_execute(self) -> None:
        # The file appears, whole, when the flow succeeds.
        self.file = self.host.open(self.path, "w")

    def process_row(self, row: Row) -> None:
        values = {column.name: row[column] for column in self.columns}
        self.file.write(json.dumps(values, default=str) + "\n")


export_plugin(JsonLines)
