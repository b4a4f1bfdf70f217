"""The plot of local perplexity against position."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from matplotlib.figure import Figure

from courtscribe.errors import CourtscribeError
from courtscribe.lm.estimate import extract_utterances
from courtscribe.lm.folder import CaseModels
from courtscribe.runtime.files import write_atomically
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.switching.strategies import Hybrid
from courtscribe.transcript.model import Transcript


def plot_local_perplexity(
    transcripts: Sequence[Transcript], models: CaseModels, settings: MonitorSettings, path: Path
) -> None:
    """One panel a day: curves at 1x and 2x the window, the threshold, and `hybrid`'s switches."""
    figure = Figure((10, 0.5 + 3 * len(transcripts)), layout="constrained")
    panels = figure.subplots(len(transcripts), squeeze=False)[:, 0]
    for axes, transcript in zip(panels, transcripts, strict=True):
        hybrid = Hybrid(models, settings)
        double_window_hybrid = Hybrid(models, replace(settings, window=2 * settings.window))
        states = []
        for utterance in extract_utterances(transcript):
            states.append((hybrid.monitor.position, hybrid.monitor.is_exceeded))
            hybrid.hear(utterance)
            double_window_hybrid.hear(utterance)
        for strategy, factor in ((hybrid, 1), (double_window_hybrid, 2)):
            positions, values = ([point[i] for point in strategy.monitor.curve] for i in (0, 1))
            axes.plot(positions, values, label=f"window of {factor * settings.window} words")
        threshold = hybrid.monitor.threshold
        axes.axhline(threshold, color="black", linestyle="--", linewidth=1, label="threshold")
        for to_role, marker, label in (
            (True, "^", "to the role's model"),
            (False, "v", "to combined"),
        ):
            switch_positions = [
                position
                for (_, was_exceeded), (position, is_exceeded) in pairwise(states)
                if was_exceeded != is_exceeded == to_role
            ]
            colour = "crimson" if to_role else "green"
            axes.plot(
                switch_positions,
                [threshold] * len(switch_positions),
                marker,
                color=colour,
                label=label,
            )
        axes.set_title(transcript.session, parse_math=False)
        axes.set(xlabel="position, in words", ylabel="local perplexity")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    save_figure(figure, path)


def save_figure(figure: Figure, path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise CourtscribeError(
            f"{path}: cannot save a plot in this format. Use .png, .svg or .pdf."
        )
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, dpi=110)
