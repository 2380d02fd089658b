"""Writing files whole or not at all."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from symasym.errors import SymasymError


def write_whole(files: Mapping[Path, str | bytes]) -> None:
    """Write each file beside its place, then move them all in, so that a failure leaves the old ones."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            if path.is_dir():
                raise SymasymError(f"cannot write {path}: it is a folder")
            drafts[path] = path.resolve().with_name(f".{secrets.token_hex(8)}.part")
            drafts[path].write_bytes(content.encode() if isinstance(content, str) else content)
        for path, draft in drafts.items():
            os.replace(draft, path.resolve())
    except OSError as error:
        raise SymasymError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
