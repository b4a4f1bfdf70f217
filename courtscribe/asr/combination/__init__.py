"""Choosing between engines' hypotheses, and routing uncertain speech to another engine."""
