"""Prints, as JSON, what the Python that runs it has. Its argument is a folder for a cache."""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from zlib import crc32

FONT_MODULE, FONT_FILE = "noto_cjk_sans_otc", "NotoSansCJK-Regular.ttc"
MODULES = ["pandas", "matplotlib", "openpyxl", "docx", "python_calamine", "xlsxwriter", FONT_MODULE]
FONT_LIST = "fontlist-*.json"
SETTINGS = [Path(__file__).with_name(name) for name in ("matplotlibrc", "saving_backend.py")]
# Models and matplotlib's styles ask for these by name, and would get boxes in place of the glyphs.
STAND_INS = {
    "Noto Sans CJK SC": [
        *("SimHei", "SimSun", "Microsoft YaHei", "PingFang SC", "WenQuanYi Micro Hei"),
        *("WenQuanYi Zen Hei", "Noto Sans SC", "Source Han Sans SC", "Arial Unicode MS", "Arial"),
    ],
    "Noto Sans CJK TC": ["Microsoft JhengHei", "PingFang TC", "Noto Sans TC"],
    "Noto Sans CJK JP": [
        *("MS Gothic", "Meiryo", "Yu Gothic", "Hiragino Sans", "IPAexGothic", "IPAGothic"),
        "Noto Sans JP",
    ],
    "Noto Sans CJK KR": ["Malgun Gothic", "NanumGothic", "AppleGothic", "Noto Sans KR"],
}


def survey(cache: Path) -> dict[str, object]:
    found = {
        name: Path(spec.origin) for name in MODULES if (spec := find_spec(name)) and spec.origin
    }
    if missing := [name for name in MODULES if name not in found]:
        return {"missing": missing}
    font = found[FONT_MODULE].with_name(FONT_FILE)
    sources = [found["matplotlib"], font, Path(__file__), *SETTINGS]
    version = repr([(path, path.stat().st_mtime) for path in sources])
    folder = cache / f"{crc32(version.encode()):08x}"
    if not any(folder.glob(FONT_LIST)):
        prepare_charts(font, folder)
    return {
        "prefixes": [sys.prefix, sys.base_prefix],
        "libraries": [str(path.parent.parent) for path in found.values()],
        "for_charts": [str(path) for path in sorted(folder.iterdir()) if path.is_file()],
    }


def prepare_charts(font: Path, folder: Path) -> None:
    """Workers may do this side by side, so each file appears whole, and the font list last."""
    from dataclasses import replace
    from shutil import copy
    from tempfile import TemporaryDirectory

    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        os.environ.update(MPLCONFIGDIR=scratch, MPL_IGNORE_SYSTEM_FONTS="1")
        from matplotlib.font_manager import fontManager, json_dump

        fontManager.addfont(font)
        faces = [face for face in fontManager.ttflist if face.name in STAND_INS]
        # It has one weight. Listed as bold too, it serves a title without a warning.
        faces += [replace(face, weight=700) for face in faces]
        fontManager.ttflist += [
            replace(face, name=name)
            for face in faces
            for name in (face.name, *STAND_INS[face.name])
        ]
        [font_list] = Path(scratch).glob(FONT_LIST)
        json_dump(fontManager, font_list)
        for path in [*(Path(copy(each, scratch)) for each in SETTINGS), font_list]:
            path.chmod(0o644)  # Code may run as another user than the server.
            path.replace(folder / path.name)


if __name__ == "__main__":
    json.dump(survey(Path(sys.argv[1])), sys.stdout)
