"""Compute types, weights and forward passes. They have no knowledge of words or searches."""

import os

# Huge pages halve the time to load a model on Linux. torch reads this before its first tensor.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
