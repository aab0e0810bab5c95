from dataclasses import dataclass

from penstock import Error, Plan, Row, Transform, export_plugin


@dataclass
class Properties:
    column: str
    """The column to trim."""
    allow_empty: bool = True
    """Whether a value may have nothing left."""


class Trim(Transform):
    """Trims whitespace from a column."""

    name = "@@component@@"

    def validate(self, properties: Properties, plan: Plan) -> None:
        plan.stateless()
        self.allow_empty = properties.allow_empty
        self.text = plan.reads(properties.column, str)
        self.trimmed = plan.replaces(properties.column, self.text.type)

    def process_row(self, row: Row) -> None:
        text = row[self.text]
        if text is None:
            return
        if not text.strip() and not self.allow_empty:
            raise Error("trim.empty", "the value is blank", column=self.text.name)
        row[self.trimmed] = text.strip()


export_plugin(Trim)
