"""The command line: arguments in, results out. Each command is a module here, loaded only when it runs."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from symasym.cli.parser import parse
from symasym.errors import SymasymError, UsageError

_INTERRUPTED, _CLOSED_PIPE = 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    args = parse(sys.argv[1:] if arguments is None else arguments)
    try:
        import_module(f"symasym.cli.{args.command}").run(args)
        sys.stdout.flush()
    except SymasymError as error:
        print(f"symasym {args.command}: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        print(f"symasym {args.command}: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        return _CLOSED_PIPE
    return 0


def program() -> None:
    """The `symasym` program."""
    import gc

    # A run is short and makes few cycles. Collecting them would take a fifth of SymPy's import.
    gc.set_threshold(200_000)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = main()
    gc.freeze()
    sys.exit(status)
