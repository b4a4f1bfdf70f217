"""Kenne and O'Kane's study, with additional experiments, on any case."""
