from collections.abc import Iterator
from dataclasses import dataclass

from penstock import Error, FilePath, Plan, Record, Source, export_plugin


@dataclass
class Properties:
    path: FilePath
    """A file with a line of `key=value` for each setting."""
    separator: str = "="
    """What stands between a key and its value."""


class Settings(Source):
    """Reads lines of keys and values."""

    name = "@@component@@"

    def validate(self, properties: Properties, plan: Plan) -> None:
        if not properties.separator:
            raise Error("settings.separator", "it is empty", property="separator")
        self.properties = properties
        plan.produces("output", {"key": "string", "value": "string"})

    def prime_output(self) -> Iterator[Record]:
        path = self.properties.path
        with self.host.open(path) as file:
            for number, line in enumerate(file, 1):
                key, found, value = line.partition(self.properties.separator)
                if found:
                    yield Record((key.strip(), value.strip()), file=path, line=number)
                elif line.strip():
                    error = Error("settings.syntax", "the line has no separator")
                    yield Record(error=error, raw=line.strip(), file=path, line=number)


export_plugin(Settings)
