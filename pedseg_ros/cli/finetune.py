"""Teach the networks your own labelled images, and score them before and after."""

import argparse

from pedseg_ros.cli import common
from pedseg_ros.errors import PedsegError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_data_argument(
        parser, "labelled sets, with boxes and perhaps masks; the last fifth of each is held out"
    )
    common.add_destination(parser, "DIR", "the folder for the model files")
    parser.add_argument(
        "--start",
        type=common.user_path,
        metavar="DIR",
        help="the models to start from (default: the package's)",
    )
    parser.add_argument(
        "--steps",
        type=common.number_between(1, 10**6, int),
        metavar="N",
        help="about a second each (default: 4 for each image, from 100 to 2,000)",
    )
    common.add_seed_argument(parser)
    common.add_threads_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    from pedseg_ros.support.files import refuse_existing
    from pedseg_ros.training.resources import NETWORK_PACKAGES, limit_threads, require

    require(NETWORK_PACKAGES, "train")
    out = arguments.out
    files = [out / f"{name}.npz" for name in ("proposer", "verifier", "judge")]
    refuse_existing(files, arguments.overwrite)
    workers = limit_threads(arguments.threads)
    from pedseg_ros.training.finetuning import finetune

    result = finetune(
        arguments.data, arguments.start or "", arguments.steps, arguments.seed, workers
    )
    print(result.table())
    if faults := result.losses():
        result.save(out / "rejected")
        raise PedsegError(
            f"the new models are worse ({'; '.join(faults)}), so they are not in {out} but in "
            f"{out / 'rejected'}. Check that every person in the images is labelled"
        )
    result.save(out)
    print(f"Use them with --set runtime.models={out}")
