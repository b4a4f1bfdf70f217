"""Readers and writers of the transcript file formats."""
