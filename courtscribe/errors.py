"""The error that users see."""


class CourtscribeError(Exception):
    """A problem that the user can fix. The message names the file and the fix."""
