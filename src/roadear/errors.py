"""Faults in what a user supplied, as opposed to bugs."""


class RoadearError(Exception):
    """Its message is one line that names the input, the fault and, where there is one, the remedy."""


class AudioError(RoadearError):
    """A recording cannot be read."""


class TableError(RoadearError):
    """An annotation table or a manifest cannot be read, or is ambiguous."""


class CorpusError(RoadearError):
    """A corpus cannot be trained on."""


class ModelError(RoadearError):
    """A model file cannot be used."""


class DamageWarning(UserWarning):
    """Part of a recording could not be read, and the rest was."""
