from collections.abc import Iterable
from difflib import get_close_matches

LONGEST_SHOWN = 200


class Error(Exception):
    """A failure of a component or of one row. The host adds the package, task and component.

    `code` is a stable name such as `convert.overflow`, `message` says what is wrong and why, and `help` what to do.
    `property` leads to the property at fault, as in `["columns", "total"]`. With `truncation`, the value would fit
    if it were cut, so `on_truncation` applies instead of `on_error`.
    """

    def __init__(
        self,
        code: str,
        message: str,
        *,
        help: str | None = None,
        property: str | Iterable[str | int] = (),
        column: str | None = None,
        value: object = None,
        file: str | None = None,
        line: int | None = None,
        truncation: bool = False,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.help = help
        self.property = [property] if isinstance(property, str) else [str(key) for key in property]
        self.column = column
        self.value = None if value is None else shown(value)
        self.file = file
        self.line = line
        self.truncation = truncation

    def __repr__(self) -> str:
        return f"Error({self.code!r}, {self.message!r})"


def shown(value: object) -> str:
    """A value's text, cut if it is long."""
    if isinstance(value, int) and value.bit_length() > 3 * LONGEST_SHOWN:
        # Python refuses to print an integer of thousands of digits.
        return f"an integer of {value.bit_length()} bits"
    text = value[:LONGEST_SHOWN].hex() if isinstance(value, bytes) else str(value)
    return text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + "…"


def suggestion(name: str, known: Iterable[str]) -> str:
    names = list(known)
    near = get_close_matches(name, names, n=1)
    return f"did you mean `{near[0]}`?" if near else f"there are: {', '.join(names[:40]) or 'none'}"
