"""An append-only JSON Lines file."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from courtscribe.runtime.files import parse_versioned_json


@dataclass(frozen=True)
class AppendLog:
    """A final line truncated by a crash is ignored, since its `append` never returned."""

    path: Path
    version: int

    def read(self) -> list[dict[str, Any]]:
        lines = self.path.read_bytes().split(b"\n")[:-1] if self.path.exists() else []
        fix = "Restore it from a backup."
        return [parse_versioned_json(line, self.version, self.path, fix) for line in lines]

    def append(self, entry: dict[str, Any]) -> None:
        """Write `entry`, and sync it to disk before returning."""
        line = json.dumps({"format_version": self.version, **entry}, ensure_ascii=False) + "\n"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab+") as file:
            file.seek(max(0, file.tell() - 1))
            if file.read(1) not in (b"", b"\n"):
                file.truncate(self.path.read_bytes().rfind(b"\n") + 1)
            file.write(line.encode())
            file.flush()
            os.fsync(file.fileno())
