"""Maximum input sizes. Each limit is well above what a court produces."""

from courtscribe.errors import CourtscribeError

MAX_TEXT_MEGABYTES = 64
MAX_DOCUMENT_MEGABYTES = 512
"""A PDF or DOCX may contain scanned exhibits."""
MAX_UNPACKED_MEGABYTES = 1024
MAX_PAGES = 10_000
MAX_TRACKS = 64
MAX_HOURS = 24


def require_within_limit(subject: object, actual: float, limit: int, unit: str) -> None:
    if actual > limit:
        raise CourtscribeError(
            f"{subject} has {actual:,.0f} {unit}, and the limit is {limit:,}. Split it into parts."
        )
