"""The command group, and turning every failure into one line."""

import atexit
import gc
import logging
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

import click

from gamelearn import __version__
from gamelearn._utils.warning import each_warning_once
from gamelearn.cli._compare import compare
from gamelearn.cli._describe import describe
from gamelearn.cli._fit import fit
from gamelearn.cli._forecast import forecast
from gamelearn.cli._keywords import with_options
from gamelearn.cli._output import Interrupted
from gamelearn.cli._power import power
from gamelearn.cli._predict import predict
from gamelearn.cli._replicate import replicate
from gamelearn.cli._solve import solve
from gamelearn.cli._train import train

_OBJECTS_PER_COLLECTION = 100_000  # at Python's 700, collecting takes a sixth of the imports' time


@click.group(
    commands=[solve, predict, forecast, power, describe, fit, compare, train, replicate],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__)
def cli() -> None:
    """Learning in normal-form games, of two players or of symmetric groups.

    \b
    Example:
      gamelearn solve stag_hunt
      gamelearn power games.csv --players 8 --sessions 6
      gamelearn train --out run
    """


def main(args: Sequence[str] | None = None) -> NoReturn:
    """Run the command line, and exit."""
    atexit.register(gc.freeze)  # or Python spends half a second collecting modules as it exits
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    # A polite kill is handled like Ctrl-C, so that work is saved and workers stop.
    usual_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    arguments = list(sys.argv[1:] if args is None else args)
    try:
        with _warnings_in_one_line(), _saying_when_it_compiles():
            cli.main(arguments or ["--help"], prog_name="gamelearn", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        _fail(f"Name a subcommand; see '{error.ctx.command_path} --help'.", error.exit_code)
    except click.ClickException as error:
        message = error.format_message()
        if "extra argument" in message:
            message += ". To pass several files to an option, repeat it."
        _fail(message, error.exit_code)
    except OSError as error:
        if error.filename:
            _fail(f"{error.filename}: {error.strerror}.")
        if error.filename is not None or error.strerror is None:
            _fail(str(error))
        sys.stdout = None  # it may be what failed, and must not be flushed again
        _fail(f"{error.strerror}, while writing to standard output or to a cache.")
    except BaseException as error:
        if _was_interrupted(error):
            _fail("Interrupted.", Interrupted.exit_code)
        if not isinstance(error, ValueError | ArithmeticError | RuntimeError | MemoryError):
            raise
        _fail(with_options(str(error)) or "There is not enough memory.")
    finally:
        signal.signal(signal.SIGTERM, usual_handler)
    sys.exit(0)


def _was_interrupted(error: BaseException | None) -> bool:
    """Look through the chain of causes, since compiled code wraps Ctrl-C in other errors."""
    while error is not None:
        if isinstance(error, KeyboardInterrupt | click.Abort):
            return True
        error = error.__cause__ or error.__context__
    return False


@contextmanager
def _warnings_in_one_line() -> Iterator[None]:
    """Print each warning once, without its place in the code."""

    def show_warning(message: Warning | str, *_: object, **__: object) -> None:
        _say(f"warning: {with_options(str(message))}")

    with warnings.catch_warnings():
        warnings.showwarning = show_warning
        warnings.filterwarnings("ignore", r"\d+ tasks ", module="joblib")  # after an error
        with each_warning_once():
            yield


class _FirstMessage(logging.Handler):
    """Prints one message, and drops the rest."""

    has_spoken = False

    def emit(self, record: logging.LogRecord) -> None:
        if not self.has_spoken:
            self.has_spoken = True
            _say(record.getMessage())


@contextmanager
def _saying_when_it_compiles() -> Iterator[None]:
    logger = logging.getLogger("gamelearn.compiling")
    handler = _FirstMessage()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


def _say(message: str) -> None:
    """Print on standard error, above any progress bar."""
    from tqdm import tqdm

    with tqdm.external_write_mode(file=sys.stderr):
        click.echo(message, err=True)


def _fail(message: str, status: int = 1) -> NoReturn:
    click.echo(f"error: {' '.join(message.split())}", err=True)
    sys.exit(status)
