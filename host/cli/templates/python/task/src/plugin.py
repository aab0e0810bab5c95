from dataclasses import dataclass

from penstock import Error, FilePath, Plan, Task, export_plugin


@dataclass
class Properties:
    path: FilePath
    """The file to check."""
    at_least: int = 1
    """The fewest lines that it may have."""


class CheckLines(Task):
    """Fails if a file has too few lines."""

    name = "@@component@@"

    def validate(self, properties: Properties, plan: Plan) -> None:
        self.properties = properties

    def execute(self) -> None:
        path, at_least = self.properties.path, self.properties.at_least
        with self.host.open(path, "rb") as file:
            lines = sum(1 for _ in file)
        if lines < at_least:
            message = f"it has {lines} lines, and needs {at_least}"
            raise Error("lines.few", message, file=path, help="ask for the file again")
        self.host.inform(f"{path} has {lines} lines")


export_plugin(CheckLines)
