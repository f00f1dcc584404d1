"""The ZIP of XML parts that every current Office file is."""

import io
import posixpath
from typing import IO
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree
from lxml.etree import Element

from agents.documents.reading import BeyondReading

MAX_UNPACKED_BYTES = 500_000_000
RELATIONSHIP = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"

_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)


class Package:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._zip = ZipFile(io.BytesIO(data))
        self._trees: dict[str, Element] = {}
        # Office takes no notice of case in the names of parts.
        self._names = {name.lower(): name for name in self._zip.namelist()}
        self.check_size(MAX_UNPACKED_BYTES)

    @property
    def main(self) -> str:
        return self.related("", "officeDocument")[0]

    @property
    def is_strict(self) -> bool:
        """The strict variant of the format has other namespaces, which the libraries lack."""
        return any("purl.oclc.org" in link.get("Type") for link in self.relationships(""))

    def check_size(self, limit: int, ending: str = "") -> None:
        """The sizes that a ZIP declares can be trusted, since zipfile unpacks no more."""
        parts = (part for part in self._zip.infolist() if part.filename.endswith(ending))
        if sum(part.file_size for part in parts) > limit:
            raise BeyondReading(
                "Its contents unpack to more than {limit} MB. Split it into smaller files.",
                limit=limit // 10**6,
            )

    def open(self, name: str) -> IO[bytes]:
        return self._zip.open(self._names[name.lower()])

    def xml(self, name: str) -> Element:
        """Changes to the tree are part of what `repacked` returns."""
        if name.lower() not in self._trees:
            with self.open(name) as part:
                self._trees[name.lower()] = etree.parse(part, _PARSER).getroot()
        return self._trees[name.lower()]

    def relationships(self, name: str) -> Element:
        folder, base = posixpath.split(name)
        part = posixpath.join(folder, "_rels", f"{base}.rels")
        return self.xml(part) if part.lower() in self._names else Element("Relationships")

    def targets(self, name: str, kind: str = "") -> dict[str, str]:
        """Maps the id of each relationship of a part to another part's name, or to an address."""
        return {
            link.get("Id"): link.get("Target")
            if link.get("TargetMode") == "External"
            else posixpath.normpath(
                posixpath.join("/", posixpath.dirname(name), unquote(link.get("Target")))
            ).lstrip("/")
            for link in self.relationships(name)
            if not kind or link.get("Type").endswith(f"/{kind}")
        }

    def related(self, name: str, *kinds: str) -> list[str]:
        return [target for kind in kinds for target in self.targets(name, kind).values()]

    def repacked(self) -> bytes:
        """Returns the file with the changes to its trees, and with its media emptied."""
        output = io.BytesIO()
        with ZipFile(output, "w") as packed:
            for key, name in self._names.items():
                if key in self._trees:
                    packed.writestr(name, etree.tostring(self._trees.pop(key), encoding="utf-8"))
                else:
                    is_xml = key.endswith((".xml", ".rels"))
                    packed.writestr(name, self._zip.read(name) if is_xml else b"")
        return output.getvalue()
