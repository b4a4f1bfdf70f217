"""Closed classes of English words, which the features and the built-in style refer to."""

from courtscribe.text.polarity import ANSWERS


def _parse_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TITLES = _parse_words("mr mrs ms dr")
SUBJECTS = _parse_words("i we you he she they it there")
CONTRACTED_SUBJECTS = frozenset(
    f"{subject}'{verb}"
    for subject in (*SUBJECTS, "that", "let")
    for verb in ("m", "s", "re", "ve", "ll", "d")
)
AUXILIARIES = _parse_words(
    "am is are was were do does did have has had can could may might must shall should will would "
    "isn't aren't wasn't weren't don't doesn't didn't haven't hasn't hadn't can't couldn't won't "
    "wouldn't shouldn't"
)
INTERROGATIVES = _parse_words("what when where which who whom whose why how")
DETERMINERS = _parse_words("the a an my your our their its his any some each every another")
DEMONSTRATIVES = _parse_words("this that these those")
PREPOSITIONS = _parse_words(
    "of to in on at for with from by about into between through over under during within than"
)
CONJUNCTIONS = _parse_words("and or but")
SUBORDINATORS = _parse_words("if because although though while whether unless since as until once")
DISCOURSE_MARKERS = _parse_words("well now okay so oh sorry sure again anyway")
SENTENCE_ADVERBS = _parse_words(
    "however therefore obviously clearly actually basically essentially frankly unfortunately "
    "secondly finally indeed inevitably presumably"
)
VOCATIVES = _parse_words("honor honour sir ma'am madam judge counsel lord")
QUESTION_TAGS = _parse_words("correct right true fair")
NUMBERING_LABELS = _parse_words(
    "page pages line lines exhibit exhibits tab slide slides paragraph paragraphs section rule "
    "version clause table figure item volume chapter count room"
)
MONTHS = _parse_words(
    "january february march april may june july august september october november december"
)
PROPER_WORDS = (MONTHS - {"may", "march"}) | _parse_words(
    "monday tuesday wednesday thursday friday saturday sunday i i'm i've i'll i'd"
)
REPORTING_VERBS = _parse_words("says reads states writes wrote quote")
TOPIC_OPENERS = _parse_words("now next turning moving secondly thirdly finally let's")
FUNCTION_WORDS = (
    (SUBJECTS | CONTRACTED_SUBJECTS | AUXILIARIES | INTERROGATIVES | DETERMINERS | DEMONSTRATIVES)
    | (PREPOSITIONS | CONJUNCTIONS | SUBORDINATORS | DISCOURSE_MARKERS | ANSWERS)
) - {*PROPER_WORDS, "a", "may", "will", "your"}
"""Those that have a capital only at the start of a sentence."""

CLOSED_CLASSES = (
    ANSWERS,
    TITLES,
    SUBJECTS,
    CONTRACTED_SUBJECTS,
    AUXILIARIES,
    INTERROGATIVES,
    DETERMINERS,
    DEMONSTRATIVES,
    PREPOSITIONS,
    CONJUNCTIONS,
    SUBORDINATORS,
    DISCOURSE_MARKERS,
    SENTENCE_ADVERBS,
    VOCATIVES,
    QUESTION_TAGS,
    NUMBERING_LABELS,
    MONTHS,
)
"""A word's class is the first that holds it. Stored models depend on the order."""
