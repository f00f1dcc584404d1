"""Turns HTML into Markdown, for web pages and for the files that are read by way of HTML."""

from agents.documents.plain import read_plain
from agents.documents.reading import Reading


def read_html(data: bytes) -> Reading:
    source = read_plain(data)
    return Reading(markdown_of(source.text), source.notes)


def markdown_of(html: str, base_url: str | None = None) -> str:
    """Superscripts become ^6^ and subscripts ~2~. A picture leaves its description and no data."""
    from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

    options = ConversionOptions(
        sup_symbol="^",
        sub_symbol="~",
        compact_tables=True,
        extract_metadata=False,
        inline_data_media="alt_text_only",
        hidden_content="reachable",
        base_url=base_url,
        preprocessing=PreprocessingOptions(enabled=False),
    )
    return convert(html, options).content or ""
