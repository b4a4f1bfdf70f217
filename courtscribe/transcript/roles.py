"""Inferring a speaker's role from their label, or from what they say."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from courtscribe.transcript.model import Role, Turn

# In order of precedence: a court officer is no judge, and a hearing officer is one.
_LABEL_PATTERNS = [
    (role, re.compile(pattern))
    for role, pattern in (
        (Role.JUDGE, r"\b(HEARING|PRESIDING) (OFFICER|EXAMINER)\b"),
        (
            Role.OTHER,
            r"\b(CLERK|REPORTER|BAILIFF|INTERPRETER|USHER|JURORS?|SECURITY|VIDEOGRAPHER|TECHNICIAN"
            r"|STENOGRAPHER|MONITOR|OPERATOR|NOTARY|FOREPERSON|FORE(WO)?MAN|AUDIENCE|SPECTATOR"
            r"|GALLERY|UNIDENTIFIED|UNKNOWN|OBSERVER|VICTIM|(CORRECTION(AL|S)|PROBATION) OFFICER"
            r"|(COURT|COURTROOM) (OFFICER|DEPUTY|ATTENDANT|STAFF|CRIER))\b"
            r"|^THE (DEFENDANT|PLAINTIFF|ACCUSED)$"
            # Followed by a name, these are the titles of people who may well testify.
            r"|\b(OFFICER|SERGEANT|LIEUTENANT|CAPTAIN|MARSHAL|SHERIFF|DEPUTY|JURY)$",
        ),
        (Role.JUDGE, r"\b(COURT|JUDGE|JUSTICE|COMMISSIONER|MAGISTRATE|ARBITRATOR|CHAIR(MAN)?)\b"),
        (Role.WITNESS, r"\b(WITNESS|INMATE|INCARCERATED PERSON|DEPONENT)\b"),
        (Role.LAWYER, r"\b(COUNSEL|ATTORNEY|PROSECUTOR)\b"),
    )
]
_RULING = re.compile(r"\W*+(sustained|overruled|(it's |it is )?admitted|you may|denied)\b", re.I)
_BENCH_ADDRESS = re.compile(r"\b(your honou?r|my lord|my lady)\b")
_QUESTION_TAIL_LENGTH = 80


@lru_cache(maxsize=4096)
def infer_role_from_label(speaker: str) -> Role | None:
    return next((role for role, label in _LABEL_PATTERNS if label.search(speaker.upper())), None)


class RoleEvidence:
    """Witnesses answer, lawyers ask, and the bench rules and is called "Your Honor"."""

    def __init__(self) -> None:
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._previous_speaker = ""
        self._was_question = self._addressed_bench = False

    def add_turn(self, speaker: str, text: str) -> None:
        counts, lower_text = self._counts[speaker], text.lower()
        is_question = "?" in text[-_QUESTION_TAIL_LENGTH:]
        may_address_bench = "your hono" in lower_text or "my l" in lower_text
        addresses_bench = may_address_bench and bool(_BENCH_ADDRESS.search(lower_text))
        counts["turns"] += 1
        counts["questions"] += is_question
        counts["rulings"] += bool(_RULING.match(text))
        counts["deferrals"] += addresses_bench
        if self._previous_speaker != speaker:
            counts["addressed"] += self._addressed_bench
            # Counsel answer the bench's questions, so those do not count.
            follows_judge = infer_role_from_label(self._previous_speaker) is Role.JUDGE
            is_examined = self._was_question and not follows_judge and not self._addressed_bench
            is_objection = lower_text.startswith(("objection", "object to", "i object"))
            counts["answers"] += is_examined and not (is_question or is_objection)
        self._previous_speaker = speaker
        self._was_question, self._addressed_bench = is_question, addresses_bench

    def infer_role(self, speaker: str) -> Role:
        if role := infer_role_from_label(speaker):
            return role
        counts = self._counts[speaker]
        if (
            not counts["deferrals"]
            and counts["addressed"] + counts["rulings"] > counts["turns"] / 4
        ):
            return Role.JUDGE
        if counts["answers"] > max(
            2 * counts["questions"], counts["turns"] / 3, counts["deferrals"] * 4
        ):
            return Role.WITNESS
        return Role.LAWYER


def infer_roles(turns: Sequence[Turn]) -> tuple[Turn, ...]:
    evidence = RoleEvidence()
    for turn in turns:
        evidence.add_turn(turn.speaker, turn.text)
    table = {
        person: replace(person, role=evidence.infer_role(person.label))
        for person in {turn.person for turn in turns}
    }
    return tuple(replace(turn, person=table[turn.person]) for turn in turns)
