"""Reads BF16 safetensors. Their own library cannot hand them to NumPy, which has no such type."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[np.float32]


def mapped(path: Path) -> dict[str, NDArray[np.uint16]]:
    """Returns each tensor as it is stored. Only the parts that are used take any memory."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = np.memmap(path, np.uint8, "r", offset=file.tell()).view(np.ndarray)
    header.pop("__metadata__", None)
    tensors = {}
    for name, entry in header.items():
        assert entry["dtype"] == "BF16", f"{name} is {entry['dtype']}, not BF16"
        tensors[name] = data[slice(*entry["data_offsets"])].view("<u2").reshape(entry["shape"])
    return tensors


def widened(stored: NDArray[np.uint16]) -> Tensor:
    """BF16 is the upper half of a float32."""
    return (stored.astype(np.uint32) << 16).view(np.float32)
