from collections.abc import Callable
from typing import ParamSpec, TypeVar

from componentize_py_types import Err

from .convert import error_in

P = ParamSpec("P")
T = TypeVar("T")


def ask(function: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T:
    """Calls the host, and raises its error as the SDK's."""
    try:
        return function(*arguments, **named)
    except Err as refusal:
        error = error_in(refusal.value)
    raise error
