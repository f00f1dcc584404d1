"""Writes a spreadsheet's value as its cell shows it, and loses none of its digits."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, lru_cache

from openpyxl.styles.numbers import STRIP_RE
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, to_excel
from xlfmt import format_value

# These built-in formats are the dates and times of East Asian and Thai editions of Excel.
LOCAL_DATE_FORMATS = {*range(27, 37), *range(50, 59), *range(71, 82)}

_FIXED = re.compile(r'("?[$£€¥]"?)?(#,##)?0(?:\.(0+))?')
_LANGUAGE = re.compile(r"\[\$-[^]]*]")
# A comma after the last digit shows the number in thousands.
_SCALED = re.compile("[0#?],+(?![0#?,])")


def shown(value: object, number_format: str = "General") -> str:
    """Dates are written year first, since 01/02/2024 means different days to different people."""
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, number_format)
        case datetime() if value.year <= MAC_EPOCH.year and _is_clock(number_format):
            # Hours that add up to more than a day, or to less than none, are no date.
            epoch = MAC_EPOCH if value.year >= MAC_EPOCH.year - 1 else WINDOWS_EPOCH
            days = to_excel(value, epoch)  # type: ignore[no-untyped-call]
            return shown(timedelta(seconds=round(days * 86_400, 3)))
        case datetime():
            return f"{value.date()} {shown(value.time())}".removesuffix(" 00:00")
        case time():
            text = value.isoformat("milliseconds").removesuffix(".000")
            # Without its seconds, five minutes would look like the five seconds of mm:ss.
            return text if "ss" in number_format.lower() else text.removesuffix(":00")
        case timedelta():
            sign = "-" if value < timedelta() else ""
            layout = "[h]:mm:ss.000" if value.microseconds else "[h]:mm:ss"
            return f"{sign}{format_value(abs(value) / timedelta(days=1), layout)}"
        case date():
            return value.isoformat()
    return "" if value is None else str(value)


def _is_clock(number_format: str) -> bool:
    codes = set(STRIP_RE.sub("", number_format).lower())
    return bool(codes & {"h", "s"}) and not codes & {"d", "y"}


@lru_cache(2**16)  # Prices and rates recur, and xlfmt is slow.
def _number(value: float, number_format: str) -> str:
    exact = _exact(value)
    if number_format.lower() in {"general", "@", ""} or abs(value) >= 10**15:
        return exact
    currency, layout = _fixed_layout(number_format)
    if layout and (value > 0 or (value and not currency)):
        text = format(value, layout)  # The commonest case is ten times as quick this way.
        if float(text.replace(",", "")) == float(exact):
            return currency + text
    # xlfmt takes the tag of a language for a dollar sign.
    text = " ".join(format_value(value, _LANGUAGE.sub("", number_format)).split())
    has_digits = _digits(exact).strip("0") in _digits(text) and not _SCALED.search(number_format)
    has_sign = value >= 0 or any(sign in text for sign in "-(\N{MINUS SIGN}")
    return text if has_digits and has_sign else f"{text} (exactly {exact})".lstrip()


def _exact(value: float) -> str:
    """Excel keeps 15 digits. What a float has beyond them is noise, unless it is a whole number."""
    if isinstance(value, int) or (value.is_integer() and abs(value) <= 2**53):
        return str(int(value))
    text = f"{value:.15g}"
    return f"{Decimal(text):f}" if 1e-15 < abs(value) < 1e20 else text


@cache
def _fixed_layout(number_format: str) -> tuple[str, str]:
    """Returns the currency sign of a plain format, and the rest as Python writes it."""
    if not (found := _FIXED.fullmatch(number_format)):
        return "", ""
    sign, commas, decimals = found.groups("")
    return sign.strip('"'), f"{',' if commas else ''}.{len(decimals)}f"


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))
