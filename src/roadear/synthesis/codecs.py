"""Sound as it comes out of a camera's real codec."""

import io
from typing import NamedTuple

import av

from roadear.audio import load_audio
from roadear.audio.timebase import SAMPLE_RATE, Samples


class Codec(NamedTuple):
    container: str
    name: str
    rate: int
    bit_rate: int
    options: dict[str, str] | None = None

    def round_trip(self, samples: Samples) -> Samples:
        """Encoded and decoded, at the same times. The samples must lie between -1 and 1."""
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.rate, frame.pts, file = SAMPLE_RATE, 0, io.BytesIO()
        with av.open(file, "w", self.container) as output:
            stream = output.add_stream(
                self.name, self.rate, self.options, layout="mono", bit_rate=self.bit_rate
            )
            assert isinstance(stream, av.AudioStream)
            output.mux([*stream.encode(frame), *stream.encode(None)])
        file.seek(0)
        return load_audio(file)[: len(samples)]
