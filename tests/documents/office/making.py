"""Makes small Office files."""

import io
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from agents.documents.readers import read_file

SAMPLES = Path(__file__).parent / "samples"
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{address}"'
    for prefix, address in {
        "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
        "m": f"{OFFICE}/math",
        "r": f"{OFFICE}/relationships",
        "a": "http://schemas.openxmlformats.org/drawingml/2006/main",
        "dgm": "http://schemas.openxmlformats.org/drawingml/2006/diagram",
        "wp": "http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing",
        "p": "http://schemas.openxmlformats.org/presentationml/2006/main",
        "mc": "http://schemas.openxmlformats.org/markup-compatibility/2006",
        "wpg": "http://schemas.microsoft.com/office/word/2010/wordprocessingGroup",
        "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
        "v": "urn:schemas-microsoft-com:vml",
    }.items()
)


def read_sample(name):
    return read_file((SAMPLES / name).read_bytes(), name)


def zipped(parts):
    output = io.BytesIO()
    with ZipFile(output, "w", ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return output.getvalue()


def replaced(data, old, new):
    with ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in part for part in parts.values())
    return zipped({name: part.replace(old, new) for name, part in parts.items()})


def saved(file):
    file.save(output := io.BytesIO())
    return output.getvalue()


def relationships(**targets):
    """Each relationship's id is its kind."""
    links = "".join(
        f'<Relationship Id="{kind}" Type="{OFFICE}/relationships/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if "://" in target else "/>")
        for kind, target in targets.items()
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{links}</Relationships>'


def word_file(body, files=(), **parts):
    """Each keyword is a kind of part, such as `styles`, with the XML inside its root."""
    roots = {"header": "w:hdr", "footer": "w:ftr", "diagramData": "dgm:dataModel"}
    return zipped(
        {
            "_rels/.rels": relationships(officeDocument="word/document.xml"),
            "word/document.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": relationships(**{k: f"{k}.xml" for k in parts}),
            **{
                f"word/{kind}.xml": f"<{root} {NAMESPACES}>{xml}</{root}>"
                for kind, xml in parts.items()
                for root in [roots.get(kind, f"w:{kind}")]
            },
            **dict(files),
        }
    )


def read_word(body, files=(), **parts):
    return read_file(word_file(body, files, **parts), "a.docx")


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*pieces, look=""):
    content = "".join(piece if piece.startswith("<") else run(piece) for piece in pieces)
    return f"<w:p><w:pPr>{look}</w:pPr>{content}</w:p>"
