"""Writes a spreadsheet's value as its cell shows it, and loses none of its digits."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache

from xlfmt import format_value

# These built-in formats are the dates and times of East Asian and Thai editions of Excel.
LOCAL_DATE_FORMATS = {*range(27, 37), *range(50, 59), *range(71, 82)}

_FIXED = re.compile(r"(#,##)?0(?:\.(0+))?")


def shown(value: object, number_format: str = "General") -> str:
    """Dates are written year first, since 01/02/2024 means different days to different people."""
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, number_format)
        case datetime():
            return f"{value.date()} {shown(value.time())}".removesuffix(" 00:00")
        case time():
            return value.isoformat("milliseconds").removesuffix(".000").removesuffix(":00")
        case timedelta():
            sign = "-" if value < timedelta() else ""
            layout = "[h]:mm:ss.000" if value.microseconds else "[h]:mm:ss"
            return f"{sign}{format_value(abs(value) / timedelta(days=1), layout)}"
        case date():
            return value.isoformat()
    return "" if value is None else str(value)


def _number(value: float, number_format: str) -> str:
    # Excel keeps 15 digits, and what a float has beyond them is noise.
    exact = str(value) if isinstance(value, int) else f"{value:.15g}"
    if "e" in exact:
        exact = f"{Decimal(exact):f}" if 1e-20 < abs(value) < 1e20 else exact
    if number_format.lower() in {"general", "@", ""}:
        return exact
    if (layout := _fixed_layout(number_format)) and float(f"{value:{layout[-1]}}") == float(exact):
        return format(value, "".join(layout))  # The commonest case is ten times as quick this way.
    text = " ".join(format_value(value, number_format).split())
    has_digits = _digits(exact).strip("0") in _digits(text)
    has_sign = value >= 0 or any(sign in text for sign in "-(\N{MINUS SIGN}")
    return text if has_digits and has_sign else f"{text} (exactly {exact})".lstrip()


@cache
def _fixed_layout(number_format: str) -> tuple[str, str] | None:
    found = _FIXED.fullmatch(number_format)
    return found and ("," if found[1] else "", f".{len(found[2] or '')}f")


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))
