import pytest

from roadear.annotations.labels import Vocabulary, canonical_label
from roadear.events import LABELS


@pytest.mark.parametrize(
    ("text", "label"),
    [
        *zip(LABELS, LABELS, strict=True),
        ("Glass break", "glass_break"),
        ("Glassbreaking", "glass_break"),
        (" tyre skid ", "tire_skid"),
        ("Tire-Skidding", "tire_skid"),
        ("gun_shot", "gunshot"),
        ("Gunshot, gunfire", "gunshot"),
        ("CRASH", "car_crash"),
        ("Screaming", "scream"),
        ("Alarm_bell_ringing", "Alarm_bell_ringing"),
        ("crash cymbal", "crash cymbal"),
        ("", ""),
    ],
)
def test_canonical_label(text, label):
    assert canonical_label(text) == label


def test_an_unknown_label_keeps_its_first_spelling():
    vocabulary = Vocabulary()
    texts = ["Running_water", "running water", "RUNNING-WATER", "कार", "कर"]
    assert [vocabulary.label(text) for text in texts] == ["Running_water"] * 3 + ["कार", "कर"]
