"""The models that can be downloaded, and how each becomes a GGUF file."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import anyio

from agents.errors import Problem
from agents.local import memory
from agents.local.download import Progress, download, part_of
from agents.wording import Wording

_SAFETENSORS = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


@dataclass(frozen=True)
class HubModel:
    name: str
    repository: str
    # Without a GGUF file of its own, a model is converted from its safetensors.
    gguf_file: str = ""
    # The sizes are rounded, and serve only to choose. A download goes by what the hub states.
    file_bytes: int = 0
    source_bytes: int = 0
    abilities: str = ""
    template: Path | None = None

    @property
    def download_bytes(self) -> int:
        return self.source_bytes or self.file_bytes

    def fits(self, memory_bytes: int) -> bool:
        return memory.slots_that_fit(self.file_bytes, memory_bytes) > 0

    def path_in(self, folder: Path) -> Path:
        return folder / f"{self.name}.gguf"

    async def fetch(
        self, hub_url: str, folder: Path, report: Progress, on_convert: Callable[[], None]
    ) -> Path:
        gguf = self.path_in(folder)
        files_url = f"{hub_url.rstrip('/')}/{self.repository}/resolve/main"
        if self.gguf_file:
            await download(f"{files_url}/{self.gguf_file}", gguf, report)
        elif not gguf.exists():
            sources = folder / self.name
            for file in _SAFETENSORS:
                is_large = file.endswith(".safetensors")
                progress = report if is_large else lambda done, total: None
                await download(f"{files_url}/{file}", sources / file, progress)
            on_convert()
            await _convert(sources, gguf)
        return gguf


async def _convert(sources: Path, gguf: Path) -> None:
    command = [sys.executable, "-P", "-m", "agents.local.convert", str(sources), str(gguf)]
    result = await anyio.run_process(command, check=False, stdout=subprocess.DEVNULL)
    if result.returncode:
        last_line = "".join(result.stderr.decode(errors="replace").strip().splitlines()[-1:])
        raise Problem(
            "conversion_failed", "The model could not be converted. {cause}", cause=last_line
        )
    shutil.rmtree(sources)


# The Qwen3 models are in order of ability.
QWEN = (
    HubModel(
        "Qwen3-0.6B",
        "Qwen/Qwen3-0.6B-GGUF",
        "Qwen3-0.6B-Q8_0.gguf",
        file_bytes=640_000_000,
        abilities=Wording("Calls tools and reasons. Quick, but basic."),
    ),
    HubModel(
        "Qwen3-1.7B",
        "Qwen/Qwen3-1.7B-GGUF",
        "Qwen3-1.7B-Q8_0.gguf",
        file_bytes=1_830_000_000,
        abilities=Wording("Calls tools and reasons. Fairly quick."),
    ),
    HubModel(
        "Qwen3-4B",
        "Qwen/Qwen3-4B-GGUF",
        "Qwen3-4B-Q4_K_M.gguf",
        file_bytes=2_500_000_000,
        abilities=Wording("Calls tools and reasons. Slower, but abler."),
    ),
)
FALLBACK = HubModel(
    "SmolLM2-1.7B",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    file_bytes=1_820_000_000,
    source_bytes=3_420_000_000,
    abilities=Wording("Calls tools when plainly asked to. English only."),
    template=Path(__file__).with_name("smollm2_tools.jinja"),
)
# It is offered only where an earlier release has downloaded it.
FORMER_FALLBACK = HubModel(
    "SmolLM2-360M",
    "HuggingFaceTB/SmolLM2-360M-Instruct",
    file_bytes=390_000_000,
    abilities=Wording("Cannot call tools. English only."),
)
MODELS = {model.name: model for model in (*QWEN, FORMER_FALLBACK, FALLBACK)}


def suited_to(memory_bytes: int) -> HubModel:
    return next((model for model in reversed(QWEN) if model.fits(memory_bytes)), QWEN[0])


PREFERRED = suited_to(memory.total_bytes())


def offered(folder: Path) -> list[HubModel]:
    return [m for m in MODELS.values() if m != FORMER_FALLBACK or m.path_in(folder).exists()]


def chosen(name: str, folder: Path) -> HubModel:
    """Returns the named model. With no name, as after an upgrade, one on the disk comes first."""
    if name in MODELS:
        return MODELS[name]
    whole = (model for model in MODELS.values() if model.path_in(folder).exists())
    begun = (model for model in QWEN if part_of(model.path_in(folder)).exists())
    return next(chain(whole, begun), PREFERRED)


def template_for(gguf: Path) -> Path | None:
    """Returns the chat template that replaces the file's own, if there is one."""
    return MODELS[gguf.stem].template if gguf.stem in MODELS else None
