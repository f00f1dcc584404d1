"""Python runs this in the sandbox, as `sitecustomize`, before any code."""

import sys


class CalamineChooser:
    """Has pandas read workbooks with its quicker engine, for which it has no variable or file.

    Importing pandas here would slow every call, so this finder finds nothing and only waits for
    pandas to import its readers, by which time it has its options.
    """

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas.io.excel":
            sys.modules["pandas"].set_option("io.excel.xlsx.reader", "calamine")


sys.meta_path.insert(0, CalamineChooser())
# The workspace comes last, or an attachment named token.py would break the standard library.
sys.path.append("/workspace")
