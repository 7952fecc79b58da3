import json
import math
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from evaluation.scored_clips import scored_clips

from roadear.evaluation import evaluate
from roadear.evaluation.frame_scores import median_filtered, to_events
from roadear.evaluation.plots import embedding_plot
from roadear.evaluation.reproduction import Distance, Embeddings, Study, System, write_report

ODD = "<script>$\\x$ & चीख"
LABELS = ("gunshot", ODD)

pytestmark = pytest.mark.filterwarnings("error")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts += [data.strip()] * bool(data.strip())


@pytest.fixture(scope="module")
def study():
    def clips(strength):
        return scored_clips(0, 20, LABELS, strength)

    curve = [{"step": 0, ODD: 1.0}, {"step": 5, ODD: float("nan"), "f1": None}, {"step": 9, "f1": 0.5}]
    reference = clips(5)[0]
    return Study(
        reference,
        dict.fromkeys(reference, 10.0),
        [
            System(name, clips(3 + at)[1], curve)
            for at, name in enumerate(["CRNN alone", "Stage 1", "Stage 2"])
        ],
        [Distance(0.25, *clips(3)), Distance(1.0, *clips(6))],
        Embeddings(LABELS * 10, *np.random.default_rng(0).normal(size=(2, 20, 8))),
        median_frames={"gunshot": 3, ODD: 9},
        threshold=0.42,
        facts={"Command": "roadear reproduce <img src=x>", "Settings": {"<b>": 3}},
    )


@pytest.fixture(scope="module")
def written(study, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    return write_report(path, study), path


def test_figures_follow_the_studys_filter_and_threshold(study, written):
    figures, _ = written
    scores = study.systems[1].scores
    events = {name: to_events(median_filtered(scores[name], study.median_frames), 0.42) for name in scores}
    expected = evaluate(study.reference, events, study.durations)
    assert (figures.results["Stage 1"].segment, figures.results["Stage 1"].event) == (
        expected.segment,
        expected.event,
    )
    record = json.loads(json.dumps(figures.record(), allow_nan=False))
    names = ["CRNN alone", "Stage 1", "Stage 2", "Stage 2, event scale 1", "Stage 2, event scale 0.25"]
    assert list(record["results"]) == list(record["paper"]) == names


def test_peak_scores_are_of_each_events_own_class_and_frames(study, written):
    for test in study.distances:
        peaks = []
        for name, events in test.reference.items():
            values = median_filtered(test.scores[name], study.median_frames).values[:, 0]
            shots = [event for event in events if event.label == "gunshot"]
            peaks += [
                values[int(shot.onset / 0.064) : math.ceil(shot.offset / 0.064)].max() for shot in shots
            ]
        assert written[0].median_peak_scores["gunshot"][f"{test.scale:g}"] == pytest.approx(np.median(peaks))


def test_the_page_shows_our_figures_beside_the_papers(written):
    figures, path = written
    page = Page(path)
    assert (page.tags.count("table"), page.tags.count("svg")) == (6, 5)
    text = "|".join(page.texts)
    assert "a reference and not the same test" in text
    far, table = figures.results["Stage 2, event scale 0.25"], text.partition("Table 5.")[2]
    for name, scores in {"Overall": far.segment, "gunshot": far.segment.classes["gunshot"]}.items():
        assert f"{name}|{100 * scores.precision:.2f}|{100 * scores.recall:.2f}|{100 * scores.f1:.2f}" in table
    assert "its own data|94.99|90.23|92.55|0.12|98.74|75.59|81.26|78.32|0.41" in table
    assert f"|78.32|{far.psds1:.3f}|{far.psds2:.3f}|" in text


def test_the_page_loads_nothing_and_users_text_stays_text(written):
    _, path = written
    page = Page(path)
    assert not {"script", "img", "image", "link", "b"} & set(page.tags)
    assert all(link.startswith("#") for link in page.links)
    assert not re.search(r"url\((?!#)|@import", path.read_text(encoding="utf-8"))
    assert {ODD, "roadear reproduce <img src=x>", "<b>"} <= set(page.texts)


def test_a_study_with_one_system_and_no_events(study, tmp_path):
    bare = Study({}, study.durations, [System("Mine", study.systems[0].scores, [{"step": 1}])])
    figures = write_report(tmp_path / "report.html", bare)
    assert (figures.results["Mine"].psds1, figures.paper) == (None, {})
    assert "Table 1. Mine" in Page(tmp_path / "report.html").texts


@pytest.mark.parametrize("vectors", [np.ones((1, 4)), np.ones((5, 4)), np.eye(2), np.arange(5.0)[:, None]])
def test_embeddings_too_few_or_too_alike_to_spread(vectors):
    assert "After fine-tuning" in embedding_plot(Embeddings(["a"] * len(vectors), vectors, vectors))


def test_misuse(study):
    with pytest.raises(ValueError, match="'unscored' is in only one"):
        replace(study, durations={**study.durations, "unscored": 10})
    with pytest.raises(ValueError, match="same name"):
        replace(study, systems=study.systems * 2)
    with pytest.raises(ValueError, match="do not match 1 labels"):
        Embeddings(["a"], np.eye(2), np.eye(2))
