"""Anomaly detection: ranking passages for review."""
