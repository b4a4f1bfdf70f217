"""The XML parts of a DOCX file, read within the size and depth limits."""

import posixpath
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser, parse
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from courtscribe.runtime import limits

_MAX_XML_DEPTH = 256


class _LocalNameTreeBuilder(TreeBuilder):
    """Drops namespaces, which differ between Strict and Transitional OOXML."""

    depth = 0

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        self.depth += 1
        if self.depth > _MAX_XML_DEPTH:
            raise ValueError(f"XML nesting exceeds {_MAX_XML_DEPTH} levels")
        local_attributes = {name.rpartition("}")[2]: value for name, value in attributes.items()}
        return super().start(tag.rpartition("}")[2], local_attributes)

    def end(self, tag: str, /) -> Element:
        self.depth -= 1
        return super().end(tag.rpartition("}")[2])

    def doctype(self, *_: object) -> None:
        raise ValueError("OOXML forbids a DTD, whose entities could exceed the size limit")


class Package:
    def __init__(self, path: Path, archive: ZipFile) -> None:
        self.path = path
        self._archive = archive
        # Part names are case-insensitive.
        self._entries = {entry.filename.lower(): entry for entry in archive.infolist()}
        self._parsed_megabytes = 0.0
        megabytes = sum(entry.file_size for entry in archive.infolist()) / 2**20
        limits.require_within_limit(path, megabytes, limits.MAX_UNPACKED_MEGABYTES, "MB unpacked")

    def parse_part(self, name: str) -> Element:
        entry = self._entries[name]
        self._parsed_megabytes += entry.file_size / 2**20
        limits.require_within_limit(
            self.path, self._parsed_megabytes, 2 * limits.MAX_TEXT_MEGABYTES, "MB of text unpacked"
        )
        # For other methods, zipfile does not bound the size of a decompressed chunk.
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise ValueError(f"OOXML forbids compression method {entry.compress_type}")
        with self._archive.open(entry) as file:
            return parse(file, XMLParser(target=_LocalNameTreeBuilder())).getroot()

    def read_relationships(self, source_name: str) -> dict[str, str]:
        """Map the name of each part that `source_name` refers to, to its relationship type."""
        directory, file_name = posixpath.split(source_name)
        name = posixpath.join(directory, "_rels", f"{file_name}.rels")
        relationships = {}
        for element in self.parse_part(name) if name in self._entries else ():
            target = posixpath.join(directory, unquote(element.get("Target", "")))
            part_name = posixpath.normpath(target).lstrip("/").lower()
            relationships[part_name] = element.get("Type", "").rpartition("/")[2]
        return relationships

    def parse_parts(self, relationships: dict[str, str], *types: str) -> Iterator[Element]:
        return (self.parse_part(name) for name in relationships if relationships[name] in types)
