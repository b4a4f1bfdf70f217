"""Run the tests' state machine of edits, seals, kills and full disks on many random sequences."""

import sys
import time
from collections import Counter
from pathlib import Path

import click
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from case_state_machine import CaseMachine


@click.command(help=__doc__)
@click.option("--sequences", default=10_000)
@click.option("--steps", default=10, help="The most in one sequence.")
@click.option("--seed", "random_seed", default=0)
def main(sequences: int, steps: int, random_seed: int) -> None:
    counts, start_time = Counter[str](), time.perf_counter()

    @seed(random_seed)
    class CountingMachine(CaseMachine):
        def teardown(self) -> None:
            counts.update(sequences=1, faults=self.fault_count)
            if counts["sequences"] % 500 == 0:
                click.echo(f"{dict(counts)}, {time.perf_counter() - start_time:.0f} s")
            super().teardown()

    options = settings(
        max_examples=sequences,
        stateful_step_count=steps,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(CountingMachine, settings=options)
    click.echo(f"No failure: {dict(counts)}, {time.perf_counter() - start_time:.0f} s")


if __name__ == "__main__":
    main()
