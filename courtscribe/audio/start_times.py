"""The time at which a recorder started a file, from its metadata or its name."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from courtscribe.errors import CourtscribeError

_TRM_NAME = re.compile(r"(.*)_(\d{8}-\d{4})_([0-9a-f]{15,16})\.trm", re.I)
_FILETIME_EPOCH = datetime(1601, 1, 1)
_TIME_ZONE_STEP = timedelta(minutes=15)
UNKNOWN_DATE = datetime(2000, 1, 1)
_MAX_TIMECODE_DIFFERENCE = timedelta(seconds=2)


class TrmName(NamedTuple):
    courtroom: str
    seconds: float
    """From the FILETIME epoch, in UTC."""
    local_time: datetime | None


def parse_trm_name(path: Path) -> TrmName:
    if not (match := _TRM_NAME.fullmatch(path.name)):
        raise CourtscribeError(
            f"The name of {path} does not contain its start time. "
            "Restore the name that the recorder gave it, Room_YYYYMMDD-HHMM_<hex>.trm."
        )
    seconds, local_time = int(match[3], 16) / 10**7, None
    with suppress(ValueError, OverflowError):
        local_time = datetime.strptime(match[2], "%Y%m%d-%H%M")
        # The name has the local time to the minute, and the FILETIME has the seconds, in UTC.
        precise_time = _FILETIME_EPOCH + timedelta(seconds=seconds)
        precise_time += round((local_time - precise_time) / _TIME_ZONE_STEP) * _TIME_ZONE_STEP
        if abs(precise_time - local_time) <= timedelta(minutes=1):
            local_time = precise_time
    return TrmName(match[1], seconds, local_time)


def has_trm_name(path: Path) -> bool:
    return bool(_TRM_NAME.fullmatch(path.name))


def read_bwf_timecode(metadata: Mapping[str, str], sample_rate: int) -> float | None:
    """BWF's time reference, in seconds. It is sample-exact, but need not be the time of day."""
    reference = metadata.get("time_reference", "")
    return int(reference) / sample_rate if reference.isdecimal() and int(reference) else None


def read_bwf_start(metadata: Mapping[str, str], timecode: float | None) -> datetime | None:
    """The local time. Editors put a project's timecode in the reference, so origination wins."""
    if "time_reference" not in metadata:
        return None
    date, origination = UNKNOWN_DATE, None
    with suppress(ValueError):
        date = datetime.strptime(re.sub(r"\D", "", metadata.get("date", "")), "%Y%m%d")
    with suppress(ValueError):
        time = datetime.strptime(re.sub(r"\D", ":", metadata.get("creation_time", "")), "%H:%M:%S")
        origination = datetime.combine(date, time.time())
    reference = date + timedelta(seconds=timecode) if timecode and timecode < 86400 else None
    # Programs that know no time write midnight.
    if origination is None or origination == date:
        return reference
    is_same = reference and abs(reference - origination) <= _MAX_TIMECODE_DIFFERENCE
    return reference if is_same else origination


def read_creation_time(metadata: Mapping[str, str]) -> datetime | None:
    """In UTC. It orders files, but gives no clock time: it can be a file's start or its end."""
    with suppress(ValueError):
        time = datetime.fromisoformat(metadata.get("creation_time", ""))
        if time.year > 1970:
            return time.replace(tzinfo=time.tzinfo or UTC)
    return None
