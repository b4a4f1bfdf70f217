"""Files, settings, logs, progress, limits, plug-ins and model downloads."""
