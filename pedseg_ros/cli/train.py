"""Train the models on COCO-format folders.

Run the same command again to carry on after an interruption.
"""

from argparse import ArgumentParser, Namespace

from pedseg_ros.cli import common

_MODELS = ("forest", "verifier", "judge", "refiner")


def add_arguments(parser: ArgumentParser) -> None:
    common.add_data_argument(
        parser, "a COCO file, a folder with an instances.json, or a folder of such folders"
    )
    parser.add_argument(
        "--more",
        nargs="+",
        default=[],
        type=common.user_path,
        metavar="DATA",
        help="further sets, of any size, from which only the networks learn",
    )
    parser.add_argument(
        "--out", type=common.user_path, required=True, help="folder for the model files"
    )
    parser.add_argument(
        "--models",
        nargs="+",
        choices=(*_MODELS, "all"),
        default=["forest", "refiner"],
        help="verifier includes the proposer (default: the papers' two, forest and refiner)",
    )
    common.add_seed_argument(parser)
    parser.add_argument(
        "--effort",
        type=common.number_between(0.001, 4),
        default=1.0,
        help="scales the forest's examples and the networks' steps, 0.001 to 4 (default: 1)",
    )
    common.add_threads_argument(parser)


def run(arguments: Namespace) -> None:
    from pedseg_ros.training.resources import limit_threads

    workers = limit_threads(arguments.threads)
    from pedseg_ros.training.build import Recipe, build_models

    models = _MODELS if "all" in arguments.models else arguments.models
    recipe = Recipe(arguments.seed, arguments.effort)
    trained = build_models(arguments.data, arguments.more, arguments.out, models, recipe, workers)
    print(f"Trained: {', '.join(trained)}." if trained else "These models were already trained.")
    print(f"Use them with --set runtime.models={arguments.out}")
