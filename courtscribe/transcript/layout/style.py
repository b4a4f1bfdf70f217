"""How a transcript looks on export: its layout, its house style and its caption."""

from dataclasses import dataclass, replace
from pathlib import Path

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.settings import apply_overrides, parse_choice, read_toml

EDITABLE_SUFFIX = ".editable.docx"
"""A DOCX with this name has real paragraphs, and no fixed pages."""


@dataclass(frozen=True)
class Layout:
    """Columns count from 1, at the left edge of the text."""

    lines: int = 25
    width: int = 63
    symbol_column: int = 1
    """Where `Q.` and `A.` stand."""
    text_column: int = 5
    colloquy_column: int = 10
    run_over_column: int = 1
    spaces_after_colon: int = 2
    spaces_after_sentence: int = 1
    bold_markers: bool = False
    """In a PDF or DOCX: whether `Q.` and `A.` are bold."""
    indexes: bool = True
    """Whether generated pages end with indexes of witnesses and exhibits."""
    margin_times: bool = False
    clock_times: bool = True
    """Whether margin times are the time of day, where the recording has it."""
    fillers: bool = True
    """Whether "uh" and "um" are printed."""
    lawyers_false_starts: bool = True
    """Whether a word that a lawyer or judge breaks off or repeats is printed."""
    amicus: bool = False
    """In a text file: Amicus ASCII."""
    paged: bool = True
    """In a text file: if false, paragraphs without pages or line numbers."""
    condensed: bool = False
    """In a PDF: four pages to a sheet, and a word index."""

    def __post_init__(self) -> None:
        if not (10 <= self.lines <= 50 and 40 <= self.width <= 100):
            raise ValueError("lines must be from 10 to 50, and width from 40 to 100")
        if self.amicus and (self.width > 72 or self.margin_times):
            raise ValueError("Amicus has room for a width of 72, and none for margin times")
        if self.spaces_after_sentence not in (1, 2):
            raise ValueError("spaces_after_sentence must be 1 or 2")
        for name, value in vars(self).items():
            if name.endswith(("_column", "_colon")) and not 1 <= value <= self.width // 2:
                raise ValueError(f"{name} must be from 1 to half the width")


LAYOUTS = {
    "federal": Layout(),
    "utah": Layout(symbol_column=5, text_column=10),
    "new-york": Layout(symbol_column=6, text_column=11, colloquy_column=16),
    "amicus": Layout(amicus=True),
    "plain": Layout(paged=False),
}


@dataclass(frozen=True)
class Caption:
    court: str = ""
    title: str = ""
    number: str = ""
    date: str = ""
    judge: str = ""
    reporter: str = ""
    appearances: tuple[str, ...] = ()
    """By default, the lawyers who speak."""
    plaintiff: str = ""
    defendant: str = ""
    plaintiff_label: str = "Plaintiff"
    defendant_label: str = "Defendant"
    heading: str = "TRANSCRIPT OF PROCEEDINGS"
    location: str = ""
    reporter_details: str = ""
    certificate: str = ""
    volume: int | str = ""
    first_page: int = 1

    def __post_init__(self) -> None:
        if self.first_page < 1:
            raise ValueError("first_page must be 1 or more")

    def describes_case(self) -> bool:
        """False if it holds only what every day of a case is given unasked."""
        return replace(self, date="", volume="", first_page=1) != Caption()


@dataclass(frozen=True)
class Signature:
    name: str
    date: str


@dataclass(frozen=True)
class Style:
    layout: Layout = Layout()
    caption: Caption = Caption()
    keeps_source_pages: bool = True
    """Whether a transcript that was read from pages keeps them, instead of taking `layout`'s."""
    signature: Signature | None = None
    """Set only while a day is being certified."""
    notice: str = ""
    """Printed at the head of each page, such as "EXCERPT"."""
    export_id: str = ""
    """Identifies the revision of a case's day. A DOCX stores it in its properties."""


def find_layout(name: str, directory: Path = Path()) -> Layout:
    """A preset's name, or a TOML file that changes the preset named in its `based_on`."""
    path = directory / name
    if path.suffix.lower() != ".toml":
        return LAYOUTS[parse_choice(name, LAYOUTS, "layout", "Layout")]
    table = read_toml(path)
    base = parse_choice(str(table.pop("based_on", "federal")), LAYOUTS, "layout", path)
    return apply_overrides(LAYOUTS[base], table, path)


def read_caption(path: Path) -> Caption:
    return apply_overrides(Caption(), read_toml(path), path)


def enable_layout_options(layout: Layout, **switches: bool) -> Layout:
    """`layout`, with the switches that are true turned on."""
    try:
        return replace(layout, **{name: True for name, on in switches.items() if on})
    except ValueError as error:
        raise CourtscribeError(f"{error}. Choose another layout.") from error
