"""The contract's exports, which componentize-py makes into a component.

It imports this module once, while the plugin is built, and every instance starts from a copy of that memory.
"""

import decimal
import json
import os
import random
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any, ParamSpec, TypeVar

from componentize_py_types import Err
from wit_world.imports import types as wire

from penstock import Error, _kinds
from penstock._instance import ARITHMETIC, Description, Instance, Request

from . import convert
from .failure import OWN, PACKAGES, explain
from .host import GuestHost
from .modules import carry

P = ParamSpec("P")
T = TypeVar("T")

# `strptime` imports this on first use, which every instance would pay for.
import_module("_strptime")
import_module("plugin")
DESCRIPTIONS = {name: Description(cls) for name, cls in _kinds.exported.items()}
if not DESCRIPTIONS:
    raise TypeError("the module `plugin` offers no component: end it with `export_plugin(MyComponent)`")
carry([OWN.rstrip("/"), PACKAGES.rstrip("/")])
os.environ.clear()

host = GuestHost()
description: Description
instance: Instance


def answers(method: Callable[P, T]) -> Callable[P, T]:
    """An exception that reached the runtime would be a trap."""

    @wraps(method)
    def guarded(*arguments: P.args, **named: P.kwargs) -> T:
        try:
            result = method(*arguments, **named)
            host._flush()
            return result
        except BaseException as exception:  # noqa: BLE001
            error = convert.error_out(explain(exception))
        raise Err(error)

    return guarded


def undeclared(*_: object) -> Any:
    raise Error("plugin.contract", "the host asked for an ability that the component does not declare")


def destination() -> _kinds.Destination:
    assert isinstance(instance.component, _kinds.Destination)
    return instance.component


class Lifecycle:
    def provide_component_properties(self) -> list[wire.ComponentInfo]:
        return [convert.description_out(each) for each in DESCRIPTIONS.values()]

    @answers
    def create(self, name: str) -> None:
        global description
        description = DESCRIPTIONS[name]
        # Otherwise every instance would draw the numbers that the build was about to.
        random.seed()
        decimal.setcontext(ARITHMETIC.copy())

    def validate(self, request: wire.Request) -> wire.Plan:
        global instance
        inputs = [(input.name, convert.fields_in(input.fields)) for input in request.inputs]
        ignored = {rule.column: (rule.errors, rule.truncations) for rule in request.ignored}
        try:
            properties, sizes = json.loads(request.properties), (request.max_rows, request.max_bytes)
            asked = Request(properties, request.version, inputs, *sizes, request.attached_outputs, ignored)
            asked.offline = request.offline
            instance = Instance(description, host, asked)
            if not (problems := instance.plan._problems):
                return convert.plan_out(instance.plan)
        except BaseException as exception:  # noqa: BLE001
            problems = [explain(exception)]
        raise Err([convert.error_out(problem) for problem in problems])

    @answers
    def acquire_connections(self) -> None:
        instance.component.acquire_connections()

    @answers
    def pre_execute(self, start: wire.Start) -> None:
        instance.component.pre_execute()

    @answers
    def post_execute(self) -> None:
        instance.component.post_execute()

    @answers
    def release_connections(self) -> None:
        instance.release_connections()


class Producer:
    read_range = fingerprint = guess = answers(undeclared)

    @answers
    def prime_output(self) -> wire.Produced:
        sent, more = instance.prime_output()
        return wire.Produced(list(map(convert.batch_out, sent)), None, wire.Next_More() if more else wire.Next_Done())


class Consumer:
    end_of_input = answers(undeclared)

    @answers
    def process_input(self, input: int, sequence: int, buffer: wire.Buffer) -> wire.Outcome:
        columns = list(map(convert.column_in, buffer.columns))
        return convert.outcome_out(instance.process_input(input, buffer.rows, columns), buffer.rows)


class State:
    """A transform with side inputs has one instance, which keeps what it has built."""

    partial = merge = answers(undeclared)

    def seal(self) -> list[wire.Column]:
        return []

    def use_sealed(self, state: list[wire.Column]) -> None:
        pass


class Destination:
    encode = write_encoded = answers(undeclared)

    @answers
    def prepare(self) -> None:
        destination().prepare()

    @answers
    def commit(self) -> None:
        destination().commit()

    @answers
    def abort(self) -> None:
        destination().abort()


class Task:
    @answers
    def execute(self) -> None:
        assert isinstance(instance.component, _kinds.Task)
        instance.component.execute()
