from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from penstock import Enumerator, Error, Plan, export_plugin


@dataclass
class Properties:
    first: date
    """The first day, as in 2024-02-27."""
    last: date
    """The last day."""


class Days(Enumerator):
    """Yields each day of a period."""

    name = "@@component@@"

    def validate(self, properties: Properties, plan: Plan) -> None:
        self.first, self.last = properties.first, properties.last
        if self.last < self.first:
            raise Error("days.order", "it is before `first`", property="last")
        plan.produces("output", {"day": "date"})

    def enumerate(self) -> Iterator[tuple[date]]:
        for days in range((self.last - self.first).days + 1):
            yield (self.first + timedelta(days),)


export_plugin(Days)
