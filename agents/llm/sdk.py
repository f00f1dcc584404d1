"""The openai package, without the hundreds of model classes that raw streams have no use for."""

import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any


def import_sdk() -> None:
    """They are 13 MB and half a second. They still load when a tool's code uses one."""
    if "openai" not in sys.modules:
        types = _on_first_use("openai.types", find_spec("openai"))
        vars(types)["responses"] = _on_first_use("openai.types.responses", types.__spec__)
    import_module("openai")


def _on_first_use(package: str, parent: Any) -> ModuleType:
    """Not importlib's LazyLoader, which the import of any one submodule would set off."""
    spec: Any = PathFinder.find_spec(package, parent.submodule_search_locations)
    module = sys.modules[package] = module_from_spec(spec)

    def load(name: str) -> object:
        del vars(module)["__getattr__"]
        spec.loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = load
    return module
