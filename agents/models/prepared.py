"""Queries that are compiled once, since building one costs far more than running it."""

from collections.abc import Callable
from copy import copy
from typing import Any, Generic, ParamSpec, TypeVar
from uuid import UUID

from django.contrib.auth.models import User
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet

P = ParamSpec("P")
Row = TypeVar("Row")

_STAND_IN = 1_987_654_000


class Prepared(Generic[P, Row]):
    """Wraps a function that builds a queryset, and returns that queryset's rows.

    The function is called once, with stand-ins for its users, UUIDs, integers and strings. So it
    must only filter by them, and may branch on nothing but a user's `is_staff`.
    """

    def __init__(self, build: "Callable[P, QuerySet[Any, Row]]") -> None:
        self._build: Any = build
        self._plans: dict[object, tuple[Any, Any, str, list[Any]]] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> list[Row]:
        shape = tuple(arg.is_staff if isinstance(arg, User) else type(arg) for arg in args)
        if shape not in self._plans:
            self._plans[shape] = self._plan(args)
        template, compiled, sql, parameters = self._plans[shape]
        values = [_as_parameter(args[p.number]) if isinstance(p, _Slot) else p for p in parameters]
        compiler, queryset = copy(compiled), object.__new__(type(template))
        compiler.connection, compiler.as_sql = connections[DEFAULT_DB_ALIAS], lambda: (sql, values)
        vars(queryset).update(vars(template), _query=copy(template.query))
        queryset.query.get_compiler = lambda *args, **kwargs: compiler
        return list(queryset)

    def first(self, *args: P.args, **kwargs: P.kwargs) -> Row | None:
        return next(iter(self(*args, **kwargs)), None)

    def _plan(self, args: tuple[object, ...]) -> tuple[Any, Any, str, list[Any]]:
        stand_ins = [_stand_in(arg, _STAND_IN + number) for number, arg in enumerate(args)]
        template = self._build(*stand_ins)
        compiler = template.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        slots = {_as_parameter(each): _Slot(number) for number, each in enumerate(stand_ins)}
        is_used = [_as_parameter(s) in parameters or isinstance(s, User) for s in stand_ins]
        assert all(is_used), "an argument was changed, or left unused"
        return template, compiler, sql, [slots.get(each, each) for each in parameters]


class _Slot:
    def __init__(self, number: int) -> None:
        self.number = number


def _stand_in(real: object, number: int) -> object:
    if isinstance(real, User):
        return User(pk=number, is_staff=real.is_staff)
    return {UUID: UUID(int=number), int: number, str: f"stand-in {number}"}[type(real)]


def _as_parameter(value: object) -> object:
    if isinstance(value, UUID) and not connections[DEFAULT_DB_ALIAS].features.has_native_uuid_field:
        return value.hex
    return value.pk if isinstance(value, User) else value
