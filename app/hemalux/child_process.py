"""Heavy work in a process of its own, which ends with its parent.

The window trains this way. It stays responsive, cancelling is immediate, the memory is given back,
and torch never shares a process with Qt, after which it may fail to load on Windows.
"""

import multiprocessing
import os
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from hemalux_domain.errors import HemaluxError
from hemalux_domain.progress import Progress

T = TypeVar("T")

_POLL_S = 0.05


def run_in_child(work: Callable[[Progress], T], progress: Progress) -> T:
    """`work` must be picklable. `progress` is called even while it is silent, so it can cancel."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(work, sender), daemon=True)
    child.start()
    sender.close()
    step = ("Starting", 0.0)
    try:
        while True:
            progress(*step)
            if receiver.poll(_POLL_S):
                kind, content = receiver.recv()
                if kind == "result":
                    result: T = content
                    return result
                if kind == "error":
                    raise content
                step = content
    except EOFError:
        raise HemaluxError(
            "The work stopped without finishing, perhaps for lack of memory. "
            "Close other programs and try again."
        ) from None
    finally:
        child.kill()
        child.join()
        child.close()
        receiver.close()


def _serve(work: Callable[[Progress], object], parent: "Connection[Any, Any]") -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        parent.send(("result", work(lambda step, done: parent.send(("step", (step, done))))))
    except (HemaluxError, OSError, MemoryError) as error:
        parent.send(("error", error))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
