"""Which of a day's files are simultaneous tracks, and which are consecutive sittings."""
