"""List every setting with its value, unit, range and meaning."""

import argparse
import textwrap

from pedseg_ros.cli import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_settings_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = common.settings_of(arguments)
    values = settings.values()
    for key, option in settings.options().items():
        value = str(values[key]).lower() if isinstance(values[key], bool) else repr(values[key])
        span = "{:.10g} to {:.10g}".format(*option.limits) if option.limits else ""
        facts = ", ".join(filter(None, (option.unit, span, " | ".join(option.choices))))
        print(f"{key} = {value}" + (f"  ({facts})" if facts else ""))
        print(textwrap.fill(option.help, 100, initial_indent="    ", subsequent_indent="    "))
