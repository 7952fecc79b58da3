"""The `roadear` command. Each module imports its heavy parts only when its command runs."""

import atexit
import gc
import io
import os
import sys
import warnings
from typing import Annotated

import typer

from roadear.cli.adapt import adapt
from roadear.cli.dataset import dataset
from roadear.cli.demo import demo
from roadear.cli.detect import detect
from roadear.cli.drill import drill
from roadear.cli.evaluate import evaluate
from roadear.cli.events import events
from roadear.cli.messages import say
from roadear.cli.mute import mute
from roadear.cli.probe import probe
from roadear.cli.reproduce import reproduce
from roadear.cli.score import score
from roadear.cli.train import train
from roadear.cli.watch import watch
from roadear.errors import RoadearError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in (detect, watch, probe, events, mute, score, evaluate, dataset, train, adapt, reproduce, demo):
    app.command()(command)
app.command("test-alarm")(drill)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"roadear {version('roadear')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find crashes, skids, gunshots, explosions, breaking glass and screams in traffic-camera audio."""


def main() -> None:
    # No command gains from threads in NumPy's BLAS, and they spin on every core while it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # Collecting the modules at exit would take a tenth of a short run.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    warnings.showwarning = lambda message, *_: say(f"warning: {message}")
    try:
        app(prog_name="roadear")
    except RoadearError as error:
        say(f"error: {error}")
        sys.exit(1)
    except MemoryError:
        say("error: out of memory; split the input, or use a larger machine")
        sys.exit(1)
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(1)
