"""Queries that are compiled once, since building one costs several times what running it does."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Generic, ParamSpec, TypeVar
from uuid import UUID

from django.contrib.auth.models import User
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model, QuerySet, query

P = ParamSpec("P")
Row = TypeVar("Row")

_STAND_IN = 1_987_654_000


class Prepared(Generic[P, Row]):
    """Wraps a function that builds a queryset, and returns that queryset's rows.

    The function is called once, with stand-ins for its users, UUIDs, integers, strings and times.
    So it must only filter by them, and may branch on nothing but a user's `is_staff`. A list of one
    is the common case; with any other, the queryset is built as usual.
    """

    def __init__(self, build: "Callable[P, QuerySet[Any, Row]]") -> None:
        self._build: Any = build
        self._plans: dict[object, Plan] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> list[Row]:
        if not (plan := self.plan_for(args)):
            return list(self._build(*args))
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.execute(plan.sql, plan.filled(plan.parameters, args))
            return plan.built(cursor.fetchall())

    def first(self, *args: P.args, **kwargs: P.kwargs) -> Row | None:
        return next(iter(self(*args, **kwargs)), None)

    def plan_for(self, args: Sequence[object]) -> "Plan | None":
        if any(isinstance(arg, list) and len(arg) != 1 for arg in args):
            return None
        shape = tuple(arg.is_staff if isinstance(arg, User) else type(arg) for arg in args)
        if shape not in self._plans:
            self._plans[shape] = Plan(self._build, args)
        return self._plans[shape]


class Plan:
    """What Django works out afresh for each query: its SQL, and how its rows become objects."""

    def __init__(self, build: Any, args: Sequence[object]) -> None:
        stand_ins = [_stand_in(arg, _STAND_IN + number) for number, arg in enumerate(args)]
        self.queryset = build(*stand_ins)
        self.compiler = self.queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = self.compiler.as_sql()
        self._places = {self._as_parameter(each): at for at, each in enumerate(stand_ins)}
        is_used = (
            isinstance(each, User) or self._as_parameter(each) in self.parameters
            for each in stand_ins
        )
        assert all(is_used), "an argument was changed, or left unused"
        columns = [column for column, *_ in self.compiler.select]
        self._converters = self.compiler.get_converters(columns)

    @cached_property
    def condition(self) -> tuple[str, list[object]]:
        """Its WHERE clause, with that clause's parameters."""
        assert self.queryset.query.count_active_tables() == 1, "it joins another table"
        sql, parameters = self.compiler.compile(self.compiler.where)
        return sql, parameters

    def filled(self, parameters: Iterable[object], args: Sequence[object]) -> list[Any]:
        places = self._places
        return [self._as_parameter(args[places[p]]) if p in places else p for p in parameters]

    def built(self, rows: Iterable[Any]) -> list[Any]:
        rows = self.compiler.apply_converters(rows, self._converters)
        match self.queryset._iterable_class:
            case query.ModelIterable:
                return [self._instance(row) for row in rows]
            case query.ValuesListIterable:
                return [tuple(row) for row in rows]
            case query.FlatValuesListIterable:
                return [row[0] for row in rows]
        return [dict(zip(self.queryset.query.selected, row, strict=True)) for row in rows]

    def _instance(self, row: list[object]) -> Model:
        names, places, populators = self._layout
        instance: Model = self.queryset.model.from_db(DEFAULT_DB_ALIAS, names, row[places])
        for populator in populators:
            populator.populate(row, instance)
        for name, place in self.compiler.annotation_col_map.items():
            setattr(instance, name, row[place])
        return instance

    @cached_property
    def _layout(self) -> tuple[list[str], slice, list[Any]]:
        model, select = self.compiler.klass_info, self.compiler.select
        places = slice(model["select_fields"][0], model["select_fields"][-1] + 1)
        names = [column.target.attname for column, *_ in select[places]]
        populators = query.get_related_populators(model, select, DEFAULT_DB_ALIAS)  # type: ignore[attr-defined]
        return names, places, populators

    def _as_parameter(self, value: object) -> object:
        connection = self.compiler.connection
        match value:
            case UUID() if not connection.features.has_native_uuid_field:
                return value.hex
            case User():
                return value.pk
            case datetime():
                return connection.ops.adapt_datetimefield_value(value)
            case [only]:
                return self._as_parameter(only)
        return value


def _stand_in(real: object, number: int) -> object:
    match real:
        case User():
            return User(pk=number, is_staff=real.is_staff)
        case datetime():
            return datetime.fromtimestamp(0, UTC) + timedelta(seconds=number)
        case [only]:
            return [_stand_in(only, number)]
    return {UUID: UUID(int=number), int: number, str: f"stand-in {number}"}[type(real)]


def set_prefetched(instance: Model, name: str, rows: list[Any]) -> None:
    """As `prefetch_related(name)` would, with rows that have been read already."""
    prefetched = getattr(instance, name).all()
    prefetched._result_cache, prefetched._prefetch_done = rows, True
    vars(instance).setdefault("_prefetched_objects_cache", {})[name] = prefetched
