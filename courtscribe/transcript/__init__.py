"""Transcripts: their types, the normaliser, and one module per file format."""
