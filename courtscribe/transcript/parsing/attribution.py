"""Who `Q.`, `A.` and "THE WITNESS" are at each point, and the roles of all who speak."""

import re
from collections.abc import Sequence
from itertools import pairwise

from courtscribe.transcript.model import Block, BlockKind, Role, SourcePage, Speaker
from courtscribe.transcript.parsing.names import has_title, index_attorneys
from courtscribe.transcript.roles import RoleEvidence, infer_role_from_label
from courtscribe.transcript.speakers import get_speaker_key
from courtscribe.transcript.structure import ANONYMOUS_WITNESS
from courtscribe.transcript.tokens import Position, Token, join_tokens

_WITNESS_INDEX = re.compile(r"WITNESS(ES)?\s+PAGE")
_RUNNING_HEAD = re.compile(
    r"([A-Z][\w.'-]*(?: [A-Z][\w.'-]*){0,3}) +[-\u2013/] *(?i:(?:re-?)?(?:direct|cross))\b"
)

_UNIFORMED_TITLE = re.compile(r"(OFFICER|SERGEANT|DEPUTY|MARSHAL|DETECTIVE|AGENT|CAPTAIN) \S+$")
_JUDICIAL_TITLE = re.compile(r"(SIR|DAME|LORD|LADY|BARONESS) (?!.* [KQ]C$)")


class SpeakerTracker:
    def __init__(self, texts: Sequence[str], pages: Sequence[SourcePage]) -> None:
        self._pages = pages
        self.examiner = "COUNSEL"
        self.witness = ANONYMOUS_WITNESS
        self._spellings: dict[str, str] = {}
        self._marked_roles: dict[str, Role] = {}
        self._witnesses: dict[tuple[str, ...], str] = {}
        """By first and last name."""
        self.set_witness(_find_indexed_witness(texts))

    @property
    def has_speakers(self) -> bool:
        return bool(self._spellings)

    def is_known(self, name: str) -> bool:
        return get_speaker_key(name) in self._spellings

    def set_witness(self, name: str) -> None:
        """One sworn line may give a middle name that another leaves out."""
        words = name.split()
        known_name = self._witnesses.setdefault((*words[:1], *words[-1:]), name)
        self.witness = known_name if _is_same_person(known_name, name) else name

    def identify_examiner(self, name: str) -> None:
        """A by-line may give only an office. The label of the first question gives the name."""
        if "COUNSEL" in self.examiner and has_title(name) and not _JUDICIAL_TITLE.match(name):
            self.examiner = name

    def resolve_label(self, name: str, position: Position | None) -> str:
        if get_speaker_key(name) in (ANONYMOUS_WITNESS, "THE DEPONENT"):
            return self.resolve_witness(position)
        return self._register(name, None)

    def resolve_examiner(self) -> str:
        return self._register(self.examiner, infer_role_from_label(self.examiner) or Role.LAWYER)

    def resolve_witness(self, position: Position | None) -> str:
        if self.witness == ANONYMOUS_WITNESS and position:
            header = "\n".join(row[:200] for row in self._pages[position.page_index].header)
            self.witness = (
                match[1].upper() if (match := _RUNNING_HEAD.search(header)) else self.witness
            )
        return self._register(self.witness, Role.WITNESS)

    def build_table(
        self, turns: Sequence[tuple[str, Sequence[Token]]], blocks: Sequence[Block], has_kinds: bool
    ) -> dict[str, Speaker]:
        """The speaker for each name that was resolved. If `has_kinds`, answers have a marker."""
        evidence = RoleEvidence()
        for name, tokens in turns:
            evidence.add_turn(name, join_tokens(tokens))
        attorneys = index_attorneys(
            line
            for block in blocks
            if block.kind is BlockKind.VERBATIM
            for line in _split_lines(block)
        )
        has_marked_witness = has_kinds and Role.WITNESS in self._marked_roles.values()
        table = {}
        for name in self._spellings.values():
            role = self._marked_roles.get(name) or evidence.infer_role(name)
            is_guess = name not in self._marked_roles and not infer_role_from_label(name)
            if is_guess and (has_marked_witness or role is Role.LAWYER):
                role = _infer_colloquy_role(name.upper(), role)
            is_attorney = role is Role.LAWYER and has_title(name)
            full_name = attorneys.get(name.split()[-1].upper()) if is_attorney else None
            table[name] = Speaker(name, role, full_name)
        return table

    def _register(self, name: str, role: Role | None) -> str:
        spelling = self._spellings.setdefault(get_speaker_key(name), " ".join(name.split()))
        if role:
            self._marked_roles.setdefault(spelling, role)
        return spelling


def _infer_colloquy_role(name: str, inferred_role: Role) -> Role:
    """Where answers are marked, someone who speaks only in colloquy is no witness."""
    if _UNIFORMED_TITLE.match(name):
        return Role.OTHER
    if _JUDICIAL_TITLE.match(name):
        return Role.JUDGE
    is_counsel = inferred_role is Role.WITNESS or name.startswith(("MR", "MS"))
    return Role.LAWYER if is_counsel else inferred_role


def _is_same_person(first: str, second: str) -> bool:
    shorter, longer = sorted((first.split(), second.split()), key=len)
    return len(longer) > 2 and shorter == [longer[0], longer[-1]] and not has_title(first)


def _split_lines(block: Block) -> list[str]:
    return "".join("\n" * t.starts_paragraph + t.text + " " for t in block.tokens).splitlines()


def _find_indexed_witness(texts: Sequence[str]) -> str:
    """A witness who stays on the stand from the day before may be named only in the index."""
    if any(text.startswith("TESTIMONY OF") for text in texts):
        return ANONYMOUS_WITNESS
    for heading, entry in pairwise(texts):
        if _WITNESS_INDEX.fullmatch(heading) and re.fullmatch(r"[A-Z][A-Z. '-]+", entry):
            return entry
    return ANONYMOUS_WITNESS
