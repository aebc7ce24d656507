"""Opening the JSON files that we wrote, which users may since have moved, cut or edited."""

import json
from pathlib import Path
from typing import Any

from cosim.errors import InputError
from cosim.files.folders import check_format
from cosim.files.text import read_text

LIMIT_MB = 20


def read_json(path: Path, advice: str = "") -> dict[str, Any]:
    """Return the keys of a JSON file that only we write. `advice` ends the error."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is missing or damaged ({error}). {advice}".strip()) from None


def read_stored(path: Path, what: str, supported: int) -> dict[str, Any]:
    """Return the keys of a JSON file whose `format_version` is at most `supported`."""
    text = read_text(path, what, limit_mb=LIMIT_MB)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The {what} {path} is not valid JSON: {error}.") from None
    if not isinstance(content, dict) or "format_version" not in content:
        raise InputError(f"{path} has no format_version, so it is not a {what} that cosim wrote.")
    check_format(content["format_version"], supported, path)
    return content
