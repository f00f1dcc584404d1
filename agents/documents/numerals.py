"""Writes the number of a list's item in letters or Roman numerals."""

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def numeral(number: int, style: str) -> str:
    """Takes Word's names for styles and anydoc's. Any other style is written in digits."""
    text = str(number)
    if number > 0 and style.endswith(("Letter", "alpha")):
        repeats, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) * (repeats + 1)
    elif number > 0 and style.endswith(("Roman", "roman")):
        text = ""
        for letters, worth in _ROMAN.items():
            count, number = divmod(number, worth)
            text += letters * count
    elif style == "decimalZero":
        text = text.zfill(2)
    return text.upper() if style.startswith("upper") else text
