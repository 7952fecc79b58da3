"""Pictures of results, each as SVG text that can stand alone or go inside a page."""

import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec

import numpy as np
from numpy.typing import NDArray

from roadear.annotations.cells import printable
from roadear.errors import RoadearError
from roadear.evaluation.metrics import Evaluation
from roadear.evaluation.overlaps import Confusion
from roadear.evaluation.score_metrics import ScoreEvaluation
from roadear.evaluation.study import Curve, Embeddings
from roadear.evaluation.tradeoff import OperatingPoint, before_merging
from roadear.files import atomic_path

try:
    import matplotlib
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter
    from sklearn.manifold import TSNE  # type: ignore[import-untyped]
except ImportError:
    raise RoadearError("plots need matplotlib; install roadear with its 'train' extra") from None

MAX_EMBEDDINGS = 1000
"""t-SNE takes seconds for this many, and more would only hide each other."""

_WIDTH_IN = 10.0
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#555555")
_MARKERS = "os^Dv"
_P = ParamSpec("_P")


def _svg(draw: Callable[_P, Figure]) -> Callable[_P, str]:
    @wraps(draw)
    def drawn(*args: _P.args, **kwargs: _P.kwargs) -> str:
        text = io.StringIO()
        with matplotlib.rc_context(), warnings.catch_warnings():
            # The viewer's fonts draw the text, so a letter that matplotlib's lack is no loss.
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            matplotlib.rcdefaults()
            matplotlib.rc("svg", fonttype="none", hashsalt="roadear")
            matplotlib.rc("text", parse_math=False)
            matplotlib.rc("axes.spines", top=False, right=False)
            matplotlib.rc("axes", titlesize=11, axisbelow=True, edgecolor="#888888")
            matplotlib.rc("grid", color="#e6e6e6")
            matplotlib.rc("legend", frameon=False)
            matplotlib.rc("figure.constrained_layout", use=True, hspace=0.08, wspace=0.04)
            unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            draw(*args, **kwargs).savefig(text, format="svg", metadata=unsigned)
        return text.getvalue()[text.getvalue().index("<svg") :]

    return drawn


@_svg
def tradeoff_plot(curves: Mapping[str, Sequence[OperatingPoint]], threshold: float) -> Figure:
    """A line a system, with a dot at `threshold`."""
    figure = Figure((_WIDTH_IN, 4.2))
    axes = figure.subplots()
    for at, (name, curve) in enumerate(curves.items()):
        points = before_merging(curve, threshold)
        rates = [point.false_alarms_per_hour for point in points]
        caught = [point.caught or 0 for point in points]
        marked = [point.threshold == threshold for point in points]
        axes.plot(rates, caught, marker="o", markevery=marked, clip_on=False, **_series(at, name))
    axes.set_xscale("symlog", linthresh=1, linscale=0.4)
    axes.set(xlabel="False alarms per hour", ylabel="Events caught", ylim=(0, 1))
    axes.set_xlim(0, max(axes.get_xlim()[1], 10))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    _legend(figure, axes)
    return figure


@_svg
def confusion_plot(confusions: Mapping[str, Confusion]) -> Figure:
    """Counts of events, shaded by their share of the row."""
    others = {label for row in confusions.values() for label in row.named} - confusions.keys()
    columns = [*confusions, *sorted(others)]
    counts = np.array(
        [[*(row.named.get(label, 0) for label in columns), row.missed] for row in confusions.values()]
    ).reshape(len(confusions), len(columns) + 1)
    shares = counts / counts.sum(1, keepdims=True)
    figure = Figure((max(_WIDTH_IN, 0.5 * len(columns)), 1.6 + 0.42 * len(confusions)))
    axes = figure.subplots()
    if confusions:
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=2)
    for row, column in np.argwhere(counts):
        ink = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column + 0.5, row + 0.5, f"{counts[row, column]:,}", ha="center", va="center", color=ink)
    slant = 90 if len(columns) > 7 else 0
    axes.set_xticks(np.arange(len(columns) + 1) + 0.5, [*map(_shown, columns), "(missed)"], rotation=slant)
    axes.set_yticks(np.arange(len(confusions)) + 0.5, list(map(_shown, confusions)))
    axes.set(xlabel="Detected as", ylabel="True class")
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


@_svg
def distance_plot(peaks: Mapping[str, Mapping[float, Sequence[float]]], threshold: float) -> Figure:
    """For each class and event scale, a box of the events' peak scores."""
    scales = sorted({scale for by_scale in peaks.values() for scale in by_scale}, reverse=True)
    figure, panels = _panels(len(peaks), share_y=True)
    for at, (axes, (label, by_scale)) in enumerate(zip(panels, peaks.items(), strict=True)):
        axes.boxplot(
            [by_scale.get(scale, []) for scale in scales],
            tick_labels=[f"{scale:g}" for scale in scales],
            whis=(5, 95),
            widths=0.5,
            showfliers=False,
            patch_artist=True,
            boxprops={"facecolor": _series(at, label)["color"], "alpha": 0.6},
            medianprops={"color": "black", "linewidth": 1.5},
        )
        axes.axhline(threshold, color="#888888", linestyle="--", linewidth=1)
        axes.set(title=_shown(label), ylim=(-0.03, 1.03))
    figure.supxlabel("Event scale, from near to far", fontsize=10)
    figure.supylabel("Peak score", fontsize=10)
    return figure


@_svg
def embedding_plot(embeddings: Embeddings) -> Figure:
    """t-SNE by class, before and after fine-tuning."""
    kept = np.random.default_rng(0).permutation(len(embeddings.labels))[:MAX_EMBEDDINGS]
    labels = np.array(embeddings.labels)[kept]
    figure = Figure((_WIDTH_IN, 4.4))
    views = {"Before fine-tuning": embeddings.before, "After fine-tuning": embeddings.after}
    for axes, (title, vectors) in zip(figure.subplots(1, 2), views.items(), strict=True):
        points = _projected(vectors[kept])
        for at, label in enumerate(np.unique(labels).tolist()):
            x, y = points[labels == label].T
            marker = _MARKERS[at % len(_MARKERS)]
            axes.plot(x, y, marker, markersize=4.5, markeredgewidth=0, alpha=0.8, **_series(at, label))
        axes.set(title=title, xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
    _legend(figure, axes)
    return figure


@_svg
def training_plot(curves: Mapping[str, Curve]) -> Figure:
    """A panel for each named value, with a line for each system that logged it."""
    names = dict.fromkeys(
        name for curve in curves.values() for row in curve for name in row if name != "step"
    )
    figure, panels = _panels(len(names))
    for axes, name in zip(panels, names, strict=True):
        for at, (system, curve) in enumerate(curves.items()):
            rows = [(row["step"], row[name]) for row in curve if row.get(name) is not None]
            steps, values = np.array(rows, float).reshape(-1, 2).T
            axes.plot(steps, values, marker="." if len(rows) < 30 else "", **_series(at, system))
        axes.set_title(_shown(name))
        axes.locator_params("x", nbins=4, integer=True)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.grid()
    figure.supxlabel("Step", fontsize=10)
    if panels:
        _legend(figure, panels[0])
    return figure


def write_plots(folder: Path, evaluation: Evaluation) -> None:
    """confusions.svg, and from frame scores also caught.svg."""
    pictures = {"confusions.svg": confusion_plot(evaluation.confusions)}
    if isinstance(evaluation, ScoreEvaluation):
        name = f"Dot: threshold {evaluation.threshold:g}"
        pictures["caught.svg"] = tradeoff_plot({name: evaluation.curve}, evaluation.threshold)
    folder.mkdir(parents=True, exist_ok=True)
    for name, svg in pictures.items():
        with atomic_path(folder / name) as scratch:
            scratch.write_text(svg, encoding="utf-8")


def _projected(vectors: NDArray[np.floating]) -> NDArray[np.floating]:
    if min(vectors.shape) < 2 or not np.ptp(vectors, axis=0).any():  # t-SNE has nothing to spread out.
        return np.column_stack([vectors[:, 0], np.zeros(len(vectors))])
    tsne = TSNE(perplexity=min(30, len(vectors) / 3), max_iter=500, random_state=0)
    return np.asarray(tsne.fit_transform(vectors.astype(np.float32)))


def _panels(count: int, share_y: bool = False) -> tuple[Figure, list[Axes]]:
    columns = min(max(count, 1), 3)
    rows = max(math.ceil(count / columns), 1)
    figure = Figure((_WIDTH_IN, 0.6 + 2.3 * rows))
    panels = list(figure.subplots(rows, columns, squeeze=False, sharey=share_y).ravel())
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def _series(number: int, name: str) -> dict[str, Any]:
    # matplotlib leaves a name out of the legend if it starts with an underscore.
    return {"color": _COLOURS[number % len(_COLOURS)], "label": f" {_shown(name)}"}


def _legend(figure: Figure, axes: Axes) -> None:
    if axes.lines:
        figure.legend(handles=axes.lines, loc="outside upper center", ncols=min(len(axes.lines), 6))


def _shown(name: str) -> str:
    return printable(name if len(name) <= 32 else f"{name[:29]}...")
