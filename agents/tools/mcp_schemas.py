"""Checks of an MCP tool's JSON Schemas. They are work for a thread, and never fetch a `$ref`."""

from typing import Any

from agents.wording import Wording

FAULT_LENGTH = 300
# A regular expression can hold Python's lock for hours, and every pair of items would be compared.
_UNCHECKED = ("pattern", "uniqueItems")


def fault_of(schema: dict[str, Any]) -> str:
    """Says why a model could not be given this input schema, or nothing if it can."""
    from jsonschema import Draft7Validator, Draft202012Validator
    from jsonschema.validators import validator_for

    # Revisions before 2025-11-25 named no default dialect, and their servers mostly write draft 7.
    dialects = [validator_for(schema, each) for each in (Draft202012Validator, Draft7Validator)]
    faults = [_first_fault(dialect, dialect.META_SCHEMA, schema) for dialect in dialects]
    if all(faults):
        return Wording("Its input schema is not valid: {fault}", fault=faults[0])
    if reference := _loose_reference(schema, dialects[faults.index("")]):
        return Wording(
            "Its input schema refers to {reference}, which is not part of it.",
            reference=reference[:FAULT_LENGTH],
        )
    return ""


def mismatch(schema: dict[str, Any], value: object) -> str:
    """Says how the value departs from an output schema. A schema that is unfit proves nothing."""
    from jsonschema.validators import extend, validator_for

    try:
        dialect = extend(validator_for(schema), dict.fromkeys(_UNCHECKED, lambda *_: ()))
        # A reference to a root that names its dialect would bring the usual checks back.
        bare = {name: part for name, part in schema.items() if name != "$schema"}
        return "" if fault_of(schema) else _first_fault(dialect, bare, value)
    except Exception:  # Such as `patternProperties` that only JavaScript can read.
        return ""


def _first_fault(dialect: Any, schema: dict[str, Any], value: object) -> str:
    from referencing import Registry

    fault = next(dialect(schema, registry=Registry()).iter_errors(value), None)
    return f"at {fault.json_path}, {fault.message}"[:FAULT_LENGTH] if fault else ""


def _loose_reference(schema: dict[str, Any], dialect: Any) -> str:
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import specification_with

    root = specification_with(dialect.ID_OF(dialect.META_SCHEMA)).create_resource(schema)
    registry: Registry[Any] = Registry()
    unseen = [(root, registry.resolver_with_root(root))]
    while unseen:
        part, resolver = unseen.pop()
        match part.contents:
            case {"$ref": str(reference)}:
                try:
                    resolver.lookup(reference)
                except (Unresolvable, ValueError, TypeError):
                    return reference
        unseen += [(each, resolver.in_subresource(each)) for each in part.subresources()]
    return ""
