"""Reading a file that another program is still writing."""

import io
import time
from pathlib import Path
from typing import Any

_POLL_INTERVAL_SECONDS = 0.2


class GrowingFile(io.RawIOBase):
    """Reports EOF once the file is unmodified for `idle_timeout` seconds, or on Ctrl-C."""

    def __init__(self, file: io.BufferedReader, idle_timeout: float) -> None:
        self._file = file
        self._idle_timeout = idle_timeout

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            while not (byte_count := self._file.readinto(buffer)):
                if time.time() - Path(self._file.name).stat().st_mtime > self._idle_timeout:
                    break
                time.sleep(_POLL_INTERVAL_SECONDS)
        # FFmpeg calls this method and cannot propagate KeyboardInterrupt.
        except KeyboardInterrupt:
            self._idle_timeout = 0
            return 0
        return byte_count
