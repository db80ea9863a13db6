"""The entry point: finds the subcommands, and turns errors into messages and exit codes."""

import importlib
import pkgutil
import sys
from typing import Annotated

import typer

import tightcut as tc
from tightcut.cli import commands
from tightcut.cli.options import spread_groups
from tightcut.errors import InputError


def build_app() -> typer.Typer:
    """Return the command with all its subcommands, none of which has imported NumPy yet."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(_top_level)
    for module in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{module.name}").command
        app.command(module.name)(spread_groups(command))
    return app


def _top_level(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Find the best cuts in graphs, and say how good they are."""
    if version:
        print(f"tightcut {tc.__version__}")
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    """Run the command and exit: 0 on success, 2 on bad input."""
    try:
        build_app()(arguments, prog_name="tightcut")
    except InputError as error:
        print(f"tightcut: {error}", file=sys.stderr)
        sys.exit(2)
