"""Strategies by name."""

from collections.abc import Callable

from courtscribe.lm.folder import CaseModels
from courtscribe.runtime.plugins import load_plugin
from courtscribe.switching.adaptive import Adaptive
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.switching.strategies import ByRole, BySpeaker, Combined, Hybrid, Strategy

StrategyFactory = Callable[[CaseModels, MonitorSettings], Strategy]

STRATEGIES: dict[str, StrategyFactory] = {
    "combined": Combined,
    "role": ByRole,
    "hybrid": Hybrid,
    "adaptive": Adaptive,
    "speaker": BySpeaker,
}
"""`none` has no entry, because it disables the language model."""


def find_strategy(strategy: str | StrategyFactory) -> StrategyFactory:
    if not isinstance(strategy, str):
        return strategy
    return STRATEGIES.get(strategy) or load_plugin(strategy, "strategy", ["none", *STRATEGIES])
