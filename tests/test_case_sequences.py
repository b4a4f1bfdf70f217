from case_state_machine import CaseMachine
from hypothesis import settings
from hypothesis.stateful import run_state_machine_as_test


def test_no_sequence_loses_an_edit_or_leaks_a_sealed_word():
    run_state_machine_as_test(
        CaseMachine, settings=settings(max_examples=25, stateful_step_count=12)
    )
