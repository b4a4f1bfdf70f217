"""The case's written forms of single words and terms."""

import re
from collections.abc import Sequence

from courtscribe.lm.forms import MAX_FORM_WORDS, WrittenForms
from courtscribe.postprocessing.substitution import rewrite_run, substitute_words
from courtscribe.text.normalise import normalise_word
from courtscribe.text.punctuation import split_punctuation
from courtscribe.transcript.tokens import Word

_TITLES = {"mister": "Mr.", "missus": "Mrs.", "doctor": "Dr."}
# "The doctor I saw" holds no title.
_TITLE = re.compile(
    r"\b(?i:(mr|mrs|ms|dr)\b\.?(?!\S)|(mister|missus)(?!\S))"
    r"|(?<!\b[Tt]he )(?<!\b[Mm]y )(?<!\ba )\b([Dd]octor)(?= [A-Z][a-z])"
)


_PREFIX = re.compile(
    r"\b(?<!-)([Nn]on|[Pp]re|[Ss]elf|[Aa]nti|[Ss]emi) (?!and |or |sequitur)(?=[A-Za-z]{4})"
)


def join_prefixes(words: Sequence[Word]) -> list[Word]:
    """As in "non-executive". These are no words on their own."""
    return substitute_words(words, _PREFIX, lambda match: f"{match[1]}-")


def format_titles(words: Sequence[Word]) -> list[Word]:
    """Engines write "mister" and "Mr" as often as "Mr."."""

    def format_title(match: re.Match[str]) -> str:
        title = match[0].rstrip(".")
        return match[0] if title.isupper() else _TITLES.get(title.lower(), f"{title.title()}.")

    return substitute_words(words, _TITLE, format_title)


def apply_forms(words: Sequence[Word], forms: WrittenForms) -> list[Word]:
    result = []
    index = 0
    while index < len(words):
        runs = (words[index : index + length] for length in range(MAX_FORM_WORDS, 0, -1))
        run, written = next(
            ((run, form) for run in runs if (form := _find_form(run, forms))),
            (words[index : index + 1], words[index].text),
        )
        result += rewrite_run(run, written)
        index += len(run)
    return result


def _find_form(run: Sequence[Word], forms: WrittenForms) -> str | None:
    form = forms.written.get(" ".join(key for word in run for key in normalise_word(word.text)))
    lead, text, trail = split_punctuation(" ".join(word.text for word in run))
    if form is None or any(mark in text for mark in ",?") or (len(run) > 1 and ". " in text):
        return None
    # A figure such as "1/2" has the same key as the words "one-two".
    if (digits := re.sub(r"\D", "", text)) and digits != re.sub(r"\D", "", form):
        return None
    if text[0].isupper() and form.islower():
        form = form[0].upper() + form[1:]
    return lead + form + trail.removeprefix("." * form.endswith("."))
