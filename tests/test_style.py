import shutil
from dataclasses import replace

import numpy as np
import pytest
from builders import build_dialogue
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs
from sklearn.linear_model import LogisticRegression
from style_builders import build_timed_turns, format_lines

from courtscribe.case.train import train
from courtscribe.errors import CourtscribeError
from courtscribe.lm.folder import STYLE_FILE, CaseModels
from courtscribe.postprocessing.classifier import fit_classifier
from courtscribe.postprocessing.formatting import postprocess_turns
from courtscribe.postprocessing.interjections import interleave_turns
from courtscribe.postprocessing.style import learn_style
from courtscribe.text.normalise import normalise
from courtscribe.transcript.model import Role, Status, create_turn
from courtscribe.transcript.tokens import Word

_BRITISH_DAY = (
    "L: Did Mr Szabo tell the Inquiry about Asian-American PinICL files?",
    "W: No, sir. The organisation had 3 per cent of the programme at 9.30 am.",
    'L: Look at DD 10.4 and at P12, please. It says: "The branch paid £40." Is that right?',
    "W: It is right; correct? Our colour was red, but it ran.",
    "L: That is all on the files. Moving on, we have two reports.",
)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    day = build_dialogue(*_BRITISH_DAY * 300)
    turns = [
        replace(
            t,
            tokens=tuple(structs.replace(k, starts_paragraph=k.text == "Moving") for k in t.tokens),
        )
        for t in day.turns
    ]
    return train([replace(day, elements=tuple(turns))], tmp_path_factory.mktemp("models"))


@pytest.mark.parametrize(
    ("heard", "expected"),
    [
        ("L: No. Your honor.", "No, Your Honor."),
        ("L: We ask the court to see exhibit five.", "We ask the Court to see Exhibit 5."),
        ("W: It was three percent of 4%.", "It was 3 percent of 4 percent."),
        ("W: I paid twenty dollars for 20 pounds.", "I paid $20 for 20 pounds."),
        ("W: I left at 9 pm on May fifth.", "I left at 9 p.m. on May 5th."),
        ("L: On page 5 am I right?", None),
        ("W: I I was there.", "I -- I was there."),
        ("W: It was it was red.", "It was -- it was red."),
        ("W: He had had enough.", "He had had enough."),
        ("W: It was... the history of it...", "It was the history of it."),
        ("L: And I quote, it was late, end quote.", 'And I quote, "it was late," end quote.'),
        ("W: I saw doctor Ames and mister Lee.", "I saw Dr. Ames and Mr. Lee."),
        ("W: I met John F. Kowalski at No. 5 today.", "I met John F. Kowalski at No. 5 today."),
    ],
)
def test_the_built_in_style(heard, expected):
    (text,) = format_lines(heard)
    assert text == expected if expected else "a.m." not in text


@pytest.mark.parametrize(
    ("heard", "expected"),
    [
        ("W: It was one of the two, three days.", "two, three"),
        ("W: I said it to no, one did.", "no, one"),
        ("W: I had two | hundred of them.", "two hundred"),
    ],
)
def test_a_mark_that_decides_the_meaning_stays_as_heard(heard, expected):
    (text,) = format_lines(heard)
    assert expected in text


def test_a_question_that_the_witness_answers_gets_its_mark():
    assert format_lines("L: Did you see the car.", "W: Yes.") == ["Did you see the car?", "Yes."]


def test_pauses_end_sentences_for_an_engine_without_punctuation():
    texts = format_lines("L: i was there | were you there", "W: no", punctuates=False)
    assert texts == ["I was there. Were you there?", "No."]


@pytest.mark.parametrize(
    ("heard", "expected"),
    [
        ("L: Did Mr. Szabo tell the inquiry about Asian American pinicl files.", 0),
        ("W: No. Sir. | The organization had three percent of the program at 9:30 a.m.", 1),
        (
            "L: Look at did E 10.4 and at pea 12, please. "
            "| It says, | the branch paid 40 pounds. | Is that right?",
            2,
        ),
    ],
)
def test_a_draft_is_written_as_the_earlier_days_are(models, heard, expected):
    assert format_lines(heard, "W: No.", models=models)[0] == _BRITISH_DAY[expected][3:]


def test_bare_words_get_the_case_s_capitals_and_marks(models):
    heard = "L: did mr szabo tell the inquiry about asian american pinicl files"
    assert format_lines(heard, models=models, punctuates=False) == [_BRITISH_DAY[0][3:]]


def test_a_paragraph_starts_where_the_case_starts_one(models):
    (turn,) = postprocess_turns(
        build_timed_turns(_BRITISH_DAY[4].replace(". ", ". | ")), models, True
    )
    assert [token.text for token in turn.tokens if token.starts_paragraph] == ["Moving"]


@pytest.mark.parametrize("heard", ["We see 12 cars.", "It was a 12 to me.", "I met Mr Red there."])
def test_ordinary_words_and_new_names_stay(models, heard):
    assert format_lines(f"W: {heard}", models=models) == [heard]


_PARTS = (
    "no No. yes, I the The a A | was quote end -- ... \" Mr. two 2 3% $5 it's ? well café".split()
)


@given(
    st.lists(st.lists(st.sampled_from(_PARTS), max_size=12), min_size=1, max_size=3), st.booleans()
)
def test_no_spoken_word_is_added_dropped_or_changed(parts, punctuates):
    lines = [f"{'LW'[index % 2]}: so {' '.join(each)}" for index, each in enumerate(parts)]
    raw_turns = build_timed_turns(*lines)
    turns = postprocess_turns(raw_turns, None, punctuates)
    assert [normalise(t.text) for t in turns] == [normalise(t.text) for t in raw_turns]
    for turn in turns:
        starts = [word.start for word in turn.words]
        assert starts and starts == sorted(starts)


def test_turns_without_english_words_are_left_alone():
    (foreign,) = build_timed_turns("W: no no lo se")
    turns = [replace(foreign, language="es"), create_turn("W", Role.WITNESS, "", 5, 6)]
    assert postprocess_turns(turns, None, True) == turns


def test_overlapped_answer_is_interleaved_between_questions():
    (questions,) = build_timed_turns("L: Was it you? Did Mr. Lee see you do it?")
    answer = create_turn("W", Role.WITNESS, "", 0.7, 1.4).replace_words([Word("No.", 0.9, 1.2, 1)])
    texts = [turn.text for turn in interleave_turns([questions, answer])]
    assert texts == ["Was it you?", "No.", "Did Mr. Lee see you do it?"]


def test_neither_a_draft_nor_unpunctuated_text_teaches_a_style():
    draft = replace(build_dialogue(*_BRITISH_DAY), status=Status.DRAFT)
    assert not learn_style([draft]).classifiers
    assert not learn_style([build_dialogue("L: did you go", "W: yes i did")]).classifiers


def test_models_without_a_style_file_use_their_forms(models, tmp_path):
    directory = shutil.copytree(models.path, tmp_path / "models")
    (directory / STYLE_FILE).unlink()
    assert format_lines("W: It was pinicl.", models=CaseModels(directory)) == ["It was PinICL."]
    (directory / STYLE_FILE).write_bytes(b"damaged")
    with pytest.raises(CourtscribeError, match=r"style\.safetensors is damaged.*train"):
        format_lines("W: Yes.", models=CaseModels(directory))


def test_the_classifier_agrees_with_scikit_learn():
    generator = np.random.default_rng(0)
    features = (generator.integers(0, 4, (4000, 2)) + np.array([0, 4])).astype(np.int32)
    labels = (
        generator.random(4000) < 1 / (1 + np.exp(features[:, 1] - features[:, 0] - 4))
    ).astype(int)
    logits = fit_classifier(features, labels, np.zeros((4000, 2), np.float32)).compute_logits(
        features
    )
    indicators = np.eye(8)[features].sum(1)
    expected = LogisticRegression().fit(indicators, labels).predict_proba(indicators)[:, 1]
    assert 1 / (1 + np.exp(-np.diff(logits)[:, 0])) == pytest.approx(expected, abs=0.06)
