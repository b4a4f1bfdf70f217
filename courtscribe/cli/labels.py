"""The commands of the active learner."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from courtscribe.anomaly.learning.settings import CLASSIFIERS, STRATEGIES, UNITS, LearningSettings
from courtscribe.cli import options as shared
from courtscribe.cli.options import PATH, print_message

if TYPE_CHECKING:
    from courtscribe.anomaly.learning.examples import Example
    from courtscribe.anomaly.learning.labels import LabelStore
    from courtscribe.anomaly.learning.learner import ActiveLearner

_MAX_DISPLAYED_CHARACTERS = 1500
_SIZE_OPTION_NAMES = ("seed_set", "query_size", "max_rounds")
sources_argument = click.argument("sources", type=PATH, nargs=-1, required=True)
unit_option = click.option(
    "--unit", type=click.Choice(UNITS), default=UNITS[0], help="What gets a label."
)


def size_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add three options, passed to `command` as one `settings` argument."""

    @click.option(
        "--seed-set",
        type=click.IntRange(1),
        default=LearningSettings.seed_set,
        help="Labels before the first round.",
    )
    @click.option(
        "--query-size",
        type=click.IntRange(1),
        default=LearningSettings.query_size,
        help="Labels in a round.",
    )
    @click.option("--max-rounds", type=click.IntRange(1), default=LearningSettings.max_rounds)
    @wraps(command)
    def call_with_settings(**kwargs: Any) -> None:
        command(
            settings=LearningSettings(**{name: kwargs.pop(name) for name in _SIZE_OPTION_NAMES}),
            **kwargs,
        )

    return call_with_settings


@click.command()
@sources_argument
@click.option(
    "--labels", "path", type=PATH, default="labels.json", help="Where your labels are kept."
)
@unit_option
@click.option("--classifier", type=click.Choice(CLASSIFIERS), default=CLASSIFIERS[0])
@click.option("--strategy", type=click.Choice(STRATEGIES), default=STRATEGIES[0])
@size_options
@click.option("--min-rounds", type=click.IntRange(0), default=LearningSettings.min_rounds)
@click.option(
    "--stability",
    type=click.FloatRange(0, 1),
    default=LearningSettings.stability,
    help="Stop once this fraction of the predictions is unchanged.",
)
@click.option("--revise", is_flag=True, help="Go through the labels given so far, newest first.")
@click.option("--save-model", type=PATH, help="A .safetensors file for `classify`.")
def label(
    sources: tuple[Path, ...],
    path: Path,
    unit: str,
    settings: LearningSettings,
    revise: bool,
    save_model: Path | None,
    **overrides: Any,
) -> None:
    """Label the texts that teach a classifier most. SOURCES are transcripts, or CSV with `text`."""
    from courtscribe.anomaly.learning import model
    from courtscribe.anomaly.learning.examples import deduplicate_examples, read_examples
    from courtscribe.anomaly.learning.labels import LabelStore
    from courtscribe.anomaly.learning.learner import ActiveLearner

    examples, labels = deduplicate_examples(read_examples(sources, unit)), LabelStore(path)
    learner = ActiveLearner([example.text for example in examples], replace(settings, **overrides))
    print_message("Type a label. Enter skips a text, `-` removes its label, and `.` stops.")
    _prompt_for_labels(examples, learner, labels, revise)
    known_labels = labels.read_labels_by_index([example.key for example in examples])
    print_message(f"{len(known_labels)} of {len(examples)} texts have a label, in {path}.")
    if save_model:
        model.save_model(learner.vectoriser, learner.get_classifier(known_labels), save_model)


def _prompt_for_labels(
    examples: list["Example"], learner: "ActiveLearner", labels: "LabelStore", revise: bool
) -> None:
    keys, skipped = [example.key for example in examples], list[int]()
    while True:
        known_labels = labels.read_labels_by_index(keys)
        if not revise and (reason := learner.get_stop_reason(known_labels)):
            print_message(f"Stopping: {reason}.")
            return
        query_indices = (
            list(known_labels)[::-1] if revise else learner.select_queries(known_labels, skipped)
        )
        for index in query_indices:
            example = examples[index]
            click.echo(f"\n{example.source}\n{example.text[:_MAX_DISPLAYED_CHARACTERS]}")
            hint = f" (now {known_labels[index]})" if revise else ""
            if known_labels and not revise:
                hint = " (perhaps {}, {:.0%})".format(
                    *learner.get_classifier(known_labels).predict(learner.feature_matrix[[index]])[
                        0
                    ]
                )
            try:
                answer = click.prompt(f"Label{hint}", "", show_default=False).strip()
            except click.Abort:
                return
            if answer == ".":
                return
            if answer:
                labels.set_label(example.key, None if answer == "-" else answer)
            skipped += [index] * (answer in ("", "-"))
        if revise or not query_indices:
            return


@click.command()
@sources_argument
@click.option("--model", "model_path", type=PATH, required=True, help="From `label --save-model`.")
@unit_option
@shared.output_option("The .csv to write.")
def classify(sources: tuple[Path, ...], model_path: Path, unit: str, output: Path) -> None:
    """Label texts with a model that was learned earlier, on this case or another."""
    from courtscribe.anomaly.learning.examples import read_examples
    from courtscribe.anomaly.learning.model import load_model
    from courtscribe.runtime.files import require_distinct_output, write_csv

    require_distinct_output(output, (*sources, model_path))
    (features, classifier), examples = load_model(model_path), read_examples(sources, unit)
    predictions = classifier.predict(features([example.text for example in examples]))
    rows = (
        (*example, name, round(probability, 3))
        for example, (name, probability) in zip(examples, predictions, strict=True)
    )
    write_csv(output, [("source", "text", "label", "confidence"), *rows])


@click.command("learning-curves")
@click.argument("table", type=PATH)
@shared.output_option("The .xlsx to write. The curves go beside it, as .png.")
@click.option("--text-column", default="text")
@click.option("--label-column", default="label")
@click.option(
    "--classifier",
    "classifiers",
    type=click.Choice(CLASSIFIERS),
    multiple=True,
    default=CLASSIFIERS[:1],
)
@click.option(
    "--strategy", "strategies", type=click.Choice(STRATEGIES), multiple=True, default=STRATEGIES
)
@size_options
@click.option("--runs", type=click.IntRange(1), default=5)
def learning_curves(
    table: Path,
    output: Path,
    text_column: str,
    label_column: str,
    classifiers: tuple[str, ...],
    strategies: tuple[str, ...],
    settings: LearningSettings,
    runs: int,
) -> None:
    """Simulate active learning on a CSV of labelled texts."""
    from courtscribe.anomaly.learning.examples import read_labelled_texts
    from courtscribe.anomaly.learning.simulation import (
        plot_learning_curves,
        simulate_learning,
        write_workbook,
    )
    from courtscribe.eval.plots import save_figure

    texts, labels = read_labelled_texts(table, text_column, label_column)
    curves = {
        f"{strategy}, {classifier}": simulate_learning(
            texts, labels, replace(settings, classifier=classifier, strategy=strategy), runs
        )
        for classifier, strategy in product(classifiers, strategies)
    }
    write_workbook(curves, output.with_suffix(".xlsx"))
    save_figure(plot_learning_curves(curves), output.with_suffix(".png"))
    rows = (
        (
            name,
            f"{curve.full_pool_accuracy:.3f}",
            curve.count_labels_needed() or f"over {curve.label_counts[-1]}",
        )
        for name, curve in curves.items()
    )
    shared.print_table([("", "accuracy on everything", "labels for 95% of that"), *rows])
