"""Inserts and updates that are compiled once. Like `bulk_create`, they send no signal."""

from collections.abc import Callable
from functools import cache
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model, QuerySet
from django.db.models.expressions import Combinable

from agents.models.prepared import Prepared


class PreparedUpdate:
    """Takes a function as `Prepared` does, whose queryset joins no other table."""

    def __init__(self, build: Callable[..., QuerySet[Any]]) -> None:
        self._build, self._rows = build, Prepared(build)

    def __call__(self, *args: object, **values: object) -> int:
        """As `build(*args).update(**values)`. An expression among them must be a constant."""
        if not (plan := self._rows.plan_for(args)):
            return self._build(*args).update(**values)
        connection, model = connections[DEFAULT_DB_ALIAS], plan.queryset.model
        assignments, saved = [], []
        for name, value in values.items():
            field = model._meta.get_field(name)
            if isinstance(value, Combinable):
                sql, parameters = _compiled(model, value)
            else:
                value = value.pk if isinstance(value, Model) else value
                sql, parameters = "%s", [field.get_db_prep_save(value, connection)]
            assignments.append(f'"{field.column}" = {sql}')
            saved += parameters
        condition, parameters = plan.condition
        sql = f'UPDATE "{model._meta.db_table}" SET {", ".join(assignments)} WHERE {condition}'  # noqa: S608
        with connection.cursor() as cursor:
            cursor.execute(sql, [*saved, *plan.filled(parameters, args)])
            return int(cursor.rowcount)


def update(model: type[Model], pk: UUID, /, **values: object) -> int:
    return _by_pk(model)(pk, **values)


def insert(*rows: Model, unless_there: bool = False) -> None:
    """For rows that come with their primary key."""
    connection = connections[DEFAULT_DB_ALIAS]
    for row in rows:
        sql, fields = _insert_sql(type(row))
        values = [field.get_db_prep_save(field.pre_save(row, True), connection) for field in fields]
        with connection.cursor() as cursor:
            cursor.execute(sql + " ON CONFLICT DO NOTHING" * unless_there, values)
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@cache
def _by_pk(model: type[Model]) -> PreparedUpdate:
    return PreparedUpdate(lambda pk: model._base_manager.filter(pk=pk))


@cache
def _compiled(model: type[Model], expression: Any) -> tuple[str, list[Any]]:
    query = model._base_manager.all().query
    resolved = expression.resolve_expression(query, allow_joins=False, for_save=True)
    sql, parameters = query.get_compiler(DEFAULT_DB_ALIAS).compile(resolved)
    return sql, list(parameters)


@cache
def _insert_sql(model: type[Model]) -> tuple[str, "list[Field[Any, Any]]"]:
    fields = list(model._meta.concrete_fields)
    columns, slots = ", ".join(f'"{f.column}"' for f in fields), ", ".join(["%s"] * len(fields))
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({slots})', fields  # noqa: S608
