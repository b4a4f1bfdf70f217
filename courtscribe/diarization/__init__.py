"""Telling apart the speakers who share a track."""
