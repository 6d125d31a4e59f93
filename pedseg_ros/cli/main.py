"""The `pedseg` command.

Each command is a module here with `add_arguments(parser)` and `run(arguments)`. It imports what is
slow inside `run`, so that help and a wrong argument answer at once.
"""

import argparse
import io
import os
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from tqdm import tqdm

from pedseg_ros.errors import PedsegError

COMMANDS = {
    "run": "track and segment the people in a recording",
    "replay": "the same, through the ROS nodes",
    "report": "review the close calls in many results, on a page",
    "disparity": "compute disparity images of stereo pairs",
    "detect": "find and segment people in single images",
    "segment": "make a mask for each given box",
    "label": "label images or a recording with large models, to train on",
    "finetune": "teach the networks your own labelled images",
    "train": "train the models on COCO-format folders",
    "refit": "fit the refiner's weights to the detector's figure maps",
    "evaluate": "measure accuracy, and what each component adds",
    "bench": "measure time and memory",
    "soak": "run the nodes for long, under faults",
    "settings": "list every setting",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def build_parser(command: str | None) -> argparse.ArgumentParser:
    """The parser, with the arguments of just this command."""
    parser = _Parser(
        prog="pedseg", description="Pedestrian masks, ids and 3D positions from camera images."
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        options = commands.add_parser(name, help=summary, allow_abbrev=False)
        if name == command:
            module = import_module(f"pedseg_ros.cli.{name}")
            options.description = (module.__doc__ or "").partition("\n")[0]
            options.set_defaults(run=module.run)
            module.add_arguments(options)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    # OpenCV and FFmpeg would print their own lines beside our one.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a path is printed as its bytes, UTF-8 or not
        sys.stdout.reconfigure(errors="surrogateescape")
    arguments = build_parser(words[0] if words else None).parse_args(words)
    tqdm.set_lock(threading.RLock())  # from Python 3.14 on, its own would start a helper process
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return arguments.run(arguments) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except PedsegError as error:
        message, status = f"error: {error}", 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        message, status = f"error: {place}{error.strerror or error}", 1
    except KeyboardInterrupt:
        message, status = "interrupted", 130
    finally:
        signal.signal(signal.SIGTERM, handler)
    print(f"pedseg {arguments.command}: {' '.join(message.splitlines())}", file=sys.stderr)
    return status
