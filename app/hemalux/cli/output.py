"""Results go to stdout; progress and messages go to stderr."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from hemalux_domain.progress import Progress, quietly


def say(message: str) -> None:
    print(message, file=sys.stderr)


def result(as_json: bool, document: object, *lines: str) -> None:
    print(json.dumps(document, indent=2, default=str) if as_json else "\n".join(lines))


def table(
    as_json: bool, documents: Sequence[dict[str, object]], columns: Iterable[str], empty: str
) -> None:
    """Plain padded columns: people's text is never read as markup, and no id is ever wrapped."""
    if as_json:
        result(as_json, documents)
    elif not documents:
        say(empty)
    else:
        rows = [[name.replace("_", " ").upper() for name in columns]]
        rows += [["" if d[key] is None else str(d[key]) for key in columns] for d in documents]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        print("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield quietly
        return

    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda step, done: bar.update(task, description=step, completed=done)
