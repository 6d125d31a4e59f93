"""Has a child process compile a stage's kernels, so that no node keeps the compiler's memory."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

from numba.core import event

from pedseg_ros import stages
from pedseg_ros.settings import Settings
from pedseg_ros.support.workers import Workers


class _NotCachedError(Exception):
    pass


class _Refusal(event.Listener):
    """Numba announces a compilation only when its cache has failed it."""

    def on_start(self, event: event.Event) -> None:
        raise _NotCachedError

    def on_end(self, event: event.Event) -> None:
        pass


def ready_stage(make: Callable[[Settings, Workers], Any], settings: Settings) -> Any:
    """The stage that `make`, a function of `stages`, builds, with its kernels loaded."""
    stage = make(settings, Workers(settings.runtime.threads))
    try:
        with event.install_listener("numba:compile", _Refusal()):
            stage.warm_up()
    except _NotCachedError:
        command = [sys.executable, "-m", __name__, make.__name__, json.dumps(settings.values())]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as child:
            child.wait()
        stage.warm_up()
    return stage


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    getattr(stages, sys.argv[1])(Settings().updated(json.loads(sys.argv[2])), Workers()).warm_up()
