"""docmind setup: one subcommand for each platform, which prints how to create its app."""

import inspect
from collections.abc import Callable

import typer

from bots.spec import PlatformSpec
from docmind.platforms import PLATFORMS


def setup_commands() -> typer.Typer:
    names = ", ".join(platform.name for platform in PLATFORMS)
    commands = typer.Typer(help=f"Show how to set up a platform: {names}.", no_args_is_help=True)
    for platform in PLATFORMS:
        commands.command(platform.name, help=platform.setup.__doc__)(_command(platform))
    return commands


def _command(platform: PlatformSpec) -> Callable[..., None]:
    def command(**options: object) -> None:
        from docmind.cli.runner import run, start

        async def show() -> int:
            print(await platform.setup(start, **options))
            return 0

        run(show())

    # Typer reads a command's options from its signature.
    _, *parameters = inspect.signature(platform.setup).parameters.values()
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return command
