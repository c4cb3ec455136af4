"""The `soma` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from _soma import __version__, export
from _soma.doctor import command as doctor
from _soma.evaluate import command as evaluate
from _soma.settings.config import Config
from _soma.settings.declare import ConfigError
from _soma.settings.envfile import load, read_settings

_ENV_FILE = Path(".env")
_ADDRESS_FLAGS = {"host": "PROXY_HOST", "port": "PROXY_PORT"}


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command line, and exits with 2 on bad settings."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a set's or a model's name may not fit the terminal
    args = _parser().parse_args(argv)
    flags = {name: value for name, value in vars(args).items() if name in _ADDRESS_FLAGS.values()}
    try:
        config, warnings = load({**os.environ, **flags}, _ENV_FILE, args.needs_target(args))
        for warning in warnings:
            print(f"soma: {warning}", file=sys.stderr)
        return int(args.run(args, config))
    except ConfigError as error:
        for problem in error.problems:
            print(f"soma: {problem}", file=sys.stderr)
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        return 130


def _serve(args: argparse.Namespace, config: Config) -> int:
    from _soma.server.start import serve  # only the server needs Flask and waitress

    # OpenTelemetry reads only the process's environment.
    settings = read_settings(os.environ, _ENV_FILE, [])
    os.environ.update({name: value for name, value in settings.items() if name.startswith("OTEL_") and value})
    return serve(config)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="soma",
        description="A sidecar that validates, checks and repairs a language model's replies.",
        epilog="Settings come from the environment, then from .env in this folder. Only TARGET_URL is required.",
    )
    parser.add_argument("--version", action="version", version=f"soma {__version__}")
    parser.set_defaults(run=_serve, needs_target=lambda args: True)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for serving in (parser, commands.add_parser("serve", help="run the proxy (the default)")):
        for flag, setting in _ADDRESS_FLAGS.items():
            meaning = f"the {flag} to listen on, in place of {setting}"
            serving.add_argument(
                f"--{flag}", dest=setting, default=argparse.SUPPRESS, metavar=flag.upper(), help=meaning
            )
    for name, module, purpose in (
        ("doctor", doctor, "try each configured model, and recommend settings"),
        ("eval", evaluate, "measure what soma fixes and harms, on cases with known answers"),
        ("export", export, "write captured requests to standard output, as cases for `soma eval`"),
    ):
        command = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
