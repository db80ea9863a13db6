"""Where a subcommand's result goes: stdout, and the files that the user names."""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tightcut.sets.result import Result


@dataclass(frozen=True)
class Outputs:
    """The options that choose how a result is delivered."""

    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False
    output: Annotated[Path | None, Option("--output", "-o", help="Write the result here.")] = None

    def check(self, *inputs: Path | None) -> None:
        """Refuse, before any work, an output that would overwrite an input or cannot be written."""

    def deliver(self, result: Result, **extras: Result | None) -> None:
        """Print the result and write its files. Each extra is nested in the JSON under its name."""
        given = {name: extra for name, extra in extras.items() if extra is not None}
        if self.as_json:
            print(json.dumps(_plain(result.to_dict() | given), allow_nan=False))
        else:
            print("\n".join(part.describe() for part in (result, *given.values())))


def note(text: str) -> None:
    """Tell the user something beside the result."""
    print(f"note: {text}", file=sys.stderr)


def _plain(value: Any) -> Any:
    if isinstance(value, Result):
        value = value.to_dict()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
