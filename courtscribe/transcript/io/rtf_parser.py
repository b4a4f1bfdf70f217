"""RTF's syntax: groups, control words, code pages and time codes."""

import re

from courtscribe.text.timecodes import DEFAULT_FRAME_RATE, parse_timecode
from courtscribe.transcript.io.office_text import (
    CELL_SEPARATOR,
    contains_draft_notice,
    decode_symbol,
)
from courtscribe.transcript.io.rtf_paragraphs import GroupState, Paragraph, ParagraphBuilder
from courtscribe.transcript.model import DRAFT_NOTICE

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]++)(?:(?P<parameter>-?\d{1,10})\d*+)? ?"
    rb"|\\'(?P<hex>[0-9a-fA-F]{2})"
    rb"|\\(?P<escaped>[\\{}])"
    rb"|\\(?P<symbol>.?)"
    rb"|(?P<brace>[{}])"
    rb"|(?P<text>[^\\{}\r\n]++)"
    rb"|[\r\n]++",
    re.DOTALL,
)
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL\s+(\d{1,5})\s+\\f\s+"([^"]{1,64})"')
_MAX_NAME_LENGTH = 64

_CHARACTERS = {
    **dict.fromkeys(("~", "emspace", "enspace", "qmspace"), " "),
    **dict.fromkeys(("tab", "\t", "pmartabqr", "pmartabqc", "pindtabqr", "pindtabqc"), "\t"),
    "_": "-",
    "line": "\n",
    "column": "\n",
    "page": "\f",
    "nestcell": CELL_SEPARATOR,
    "emdash": "\u2014",
    "endash": "\u2013",
    "bullet": "\u2022",
    "lquote": "\u2018",
    "rquote": "\u2019",
    "ldblquote": "\u201c",
    "rdblquote": "\u201d",
    "zwj": "\u200d",
    "zwnj": "\u200c",
}
_DESTINATIONS = {
    **{name: name for name in ("fonttbl", "stylesheet", "cxt", "cxframes", "fldinst")},
    **{part + page: "header" for part in ("header", "footer") for page in ("", "l", "r", "f")},
    # Destinations without body text that writers may emit without the `\*` prefix.
    **dict.fromkeys(
        """aftncn aftnsep aftnsepc annotation atnauthor atndate atnid atnref atrfend atrfstart
        bkmkend bkmkstart colortbl cxcomment cxs do filetbl footnote ftncn ftnsep ftnsepc info
        listoverridetable listtable nonesttables nonshppict objdata pict pn pnseclvl revtbl rxe
        shprslt tc template txe xe""".split(),
        "ignored",
    ),
}
_SUPPORTED_OPTIONAL_GROUPS = {"cxa", "nesttableprops", "ud"}
_CHARACTER_SET_CODE_PAGES = {"ansi": 1252, "mac": 10000, "pc": 437, "pca": 850}
_SYMBOL_CODE_PAGE = 42
_FONT_CHARSET_CODE_PAGES = {
    0: 1252, 2: _SYMBOL_CODE_PAGE, 77: 10000, 128: 932, 129: 949, 130: 1361, 134: 936, 136: 950,
    161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874,
    238: 1250, 254: 437, 255: 850,
}  # fmt: skip


class Parser:
    def __init__(self, source: bytes) -> None:
        self._source = source
        # Scripts write literal UTF-8 into RTF, whatever code page its header declares.
        self._is_utf8 = source.decode("utf-8", "ignore").encode() == source
        self._builder = ParagraphBuilder()
        self._state = GroupState()
        self._stack: list[GroupState] = []
        self._is_optional_group = False
        self._fallback_remaining = 0
        # A multibyte character may span several tokens.
        self._undecoded_bytes = bytearray()
        self._destination_texts: dict[str, list[str]] = {}
        self._code_page = 1252
        self._default_font = 0
        self._font_code_pages: dict[int | None, int] = {}
        self._font_names: dict[int | None, str] = {}
        self._centred_styles: set[int] = set()
        self._field_symbol = ""
        self._frame_rate: float = DEFAULT_FRAME_RATE
        self._timecode_fields: list[str] = []

    def parse_document(self) -> list[Paragraph]:
        offset = 0
        while token := _TOKEN.match(self._source, offset):
            offset = token.end()
            if token["word"] == b"bin":
                offset += max(int(token["parameter"] or 0), 0)
            self._handle_token(token)
            if not self._stack:
                break
        # In both cases, continuing would lose testimony without a message.
        if self._stack:
            raise ValueError("it ends before its closing brace")
        if self._source.find(rb"\par", offset) >= 0:
            raise ValueError(f"it has paragraphs after the closing brace at byte {offset}")
        self._builder.flush_rows(self._state)
        is_draft = contains_draft_notice(self._pop_destination_text("header"))
        return [Paragraph(DRAFT_NOTICE)] * is_draft + self._builder.paragraphs

    def _handle_token(self, token: re.Match[bytes]) -> None:
        kind = token.lastgroup
        if kind == "brace":
            self._flush_bytes()
            self._fallback_remaining, self._is_optional_group = 0, False
            if token[0] == b"{":
                self._stack.append(self._state)
            else:
                self._close_group()
        elif kind is None or self._state.destination == "ignored":
            return
        elif kind == "text":
            self._add_literal(token[0])
        elif self._fallback_remaining:
            self._fallback_remaining -= 1
        elif kind == "hex":
            self._undecoded_bytes.append(int(token["hex"], 16))
        elif kind == "escaped":
            self._undecoded_bytes += token["escaped"]
        else:
            self._flush_bytes()
            name = (token["word"] or token["symbol"]).decode("latin-1")
            self._handle_control(name, int(token["parameter"]) if token["parameter"] else None)

    def _add_literal(self, literal: bytes) -> None:
        skipped_count = min(self._fallback_remaining, len(literal))
        self._fallback_remaining -= skipped_count
        literal = literal[skipped_count:]
        if self._is_utf8 and not literal.isascii():
            self._flush_bytes()
            self._add_text(literal.decode("utf-8", "replace"))
        else:
            self._undecoded_bytes += literal

    def _get_font(self) -> int:
        return self._default_font if self._state.font is None else self._state.font

    def _flush_bytes(self) -> None:
        if not self._undecoded_bytes:
            return
        data, self._undecoded_bytes = self._undecoded_bytes, bytearray()
        code_page = self._font_code_pages.get(self._get_font(), self._code_page)
        if code_page == _SYMBOL_CODE_PAGE and self._state.destination == "body":
            font_name = self._font_names.get(self._get_font(), "")
            self._add_text("".join(decode_symbol(font_name, code) for code in data))
        elif data.isascii() or code_page == _SYMBOL_CODE_PAGE:
            self._add_text(data.decode("latin-1"))
        else:
            encoding = "mac-roman" if code_page == 10000 else f"cp{code_page}"
            self._add_text(data.decode(encoding, "replace"))

    def _add_text(self, text: str) -> None:
        state = self._state
        if state.destination in ("body", "header") and not state.is_visible:
            return
        if state.destination == "body":
            self._builder.add_text(text, state)
            self._field_symbol = ""
            return
        self._destination_texts.setdefault(state.destination, []).append(text)
        if ";" in text and state.destination in ("fonttbl", "stylesheet"):
            entry = self._pop_destination_text(state.destination)
            name = entry.partition(";")[0].strip()[:_MAX_NAME_LENGTH]
            if state.destination == "fonttbl":
                self._font_names[state.font] = name
            else:
                self._builder.style_names[state.style] = name
                if state.is_centred:
                    self._centred_styles.add(state.style)

    def _pop_destination_text(self, destination: str) -> str:
        return "".join(self._destination_texts.pop(destination, ()))

    def _close_group(self) -> None:
        closed_state, self._state = self._state, self._stack.pop()
        destination = closed_state.destination
        if destination == self._state.destination:
            # Word leaves the result of a SYMBOL field empty.
            if destination == "body" and self._field_symbol:
                symbol, self._field_symbol = self._field_symbol, ""
                self._add_text(symbol)
        elif destination == "cxt":
            time = self._parse_time(self._pop_destination_text(destination))
            if time is not None and self._state.destination == "body" and self._state.is_visible:
                self._builder.add_time(time)
        elif destination == "cxframes":
            text = self._pop_destination_text(destination).strip()
            if re.fullmatch(r"[1-9]\d{0,3}(\.\d+)?", text):
                self._frame_rate = float(text)
        elif destination == "fldinst":
            field = _SYMBOL_FIELD.match(self._pop_destination_text(destination))
            self._field_symbol = decode_symbol(field[2], int(field[1])) if field else ""

    def _parse_time(self, timecode: str) -> float | None:
        """After a full H:M:S:F time code, RTF/CRE omits the leading fields that are unchanged."""
        fields = timecode.strip().split(":")
        fields = self._timecode_fields[: -len(fields)] + fields
        try:
            time = parse_timecode(":".join(fields), self._frame_rate)
        except ValueError:
            return None
        if len(fields) == 4:
            self._timecode_fields = fields
        return time

    def _handle_control(self, name: str, parameter: int | None) -> None:
        state = self._state
        is_optional, self._is_optional_group = self._is_optional_group, name == "*"
        if name == "cxframes" and parameter is not None:
            self._frame_rate = parameter if parameter > 0 else self._frame_rate
        elif name in _DESTINATIONS:
            is_nested = state.destination != "body"
            self._state = state._replace(
                destination="ignored" if is_nested else _DESTINATIONS[name]
            )
        elif is_optional and name not in _SUPPORTED_OPTIONAL_GROUPS:
            # A header's shapes are read, since a watermark may be the draft notice.
            if not (state.destination == "header" and name == "shpinst"):
                self._state = state._replace(destination="ignored")
        elif name in _CHARACTERS:
            self._add_text(_CHARACTERS[name])
        elif name == "u" and parameter is not None:
            self._add_code_unit(parameter + 0x10000 if parameter < 0 else parameter)
            self._fallback_remaining = state.fallback_length
        elif name in ("par", "\n", "\r", "nestrow", "cell", "row", "sect"):
            self._handle_break(name)
        elif not self._set_document_property(name, parameter or 0):
            self._state = self._apply_group_property(name, parameter)

    def _add_code_unit(self, code: int) -> None:
        if 0xF000 <= code <= 0xF0FF:
            self._add_text(decode_symbol(self._font_names.get(self._get_font(), ""), code))
        else:
            self._add_text(chr(code) if 0 <= code <= 0x10FFFF else "\ufffd")

    def _handle_break(self, name: str) -> None:
        if self._state.destination != "body":
            self._add_text("\n")
        elif name == "cell":
            self._builder.end_cell(self._state)
        elif name in ("row", "sect"):
            self._builder.flush_rows(self._state)
        elif self._state.is_visible:
            self._builder.end_paragraph(self._state)

    def _set_document_property(self, name: str, value: int) -> bool:
        """Return whether `name` is a document property."""
        if name in _CHARACTER_SET_CODE_PAGES:
            self._code_page = _CHARACTER_SET_CODE_PAGES[name]
        elif name == "ansicpg" and value:
            self._code_page = value
        elif name == "deff":
            self._default_font = value
        elif name == "fcharset" and value in _FONT_CHARSET_CODE_PAGES:
            self._font_code_pages[self._state.font] = _FONT_CHARSET_CODE_PAGES[value]
        elif name == "cpg" and value:
            self._font_code_pages[self._state.font] = value
        else:
            return False
        return True

    def _apply_group_property(self, name: str, parameter: int | None) -> GroupState:
        state, is_enabled, value = self._state, parameter != 0, parameter or 0
        match name:
            case "plain":
                return state._replace(font=None, is_hidden=False, is_deleted=False)
            case "pard":
                return state._replace(
                    style=0, is_centred=False, is_in_table=False, has_page_break=False
                )
            case "f":
                return state._replace(font=value)
            case "s":
                is_centred = state.is_centred or value in self._centred_styles
                return state._replace(style=value, is_centred=is_centred)
            case "cs" | "ds" | "ts" if state.destination == "stylesheet":
                return state._replace(destination="ignored")
            case "uc":
                return state._replace(fallback_length=max(value, 0))
            case "v":
                return state._replace(is_hidden=is_enabled)
            case "deleted" | "mvf":
                return state._replace(is_deleted=is_enabled)
            case "upr" | "ud":
                return state._replace(is_ansi_duplicate=name == "upr")
            case "qc" | "ql" | "qr" | "qj" | "qd":
                return state._replace(is_centred=name == "qc" and is_enabled)
            case "intbl":
                return state._replace(is_in_table=is_enabled)
            case "pagebb":
                return state._replace(has_page_break=is_enabled)
        return state
