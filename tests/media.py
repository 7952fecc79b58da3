"""Writes generated audio into real containers and codecs.

Audio is a float array with full scale at 1, shaped (samples,) or (channels, samples).
"""

import struct
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

RATE = 16_000
FPS = 10

DEFAULT_CODECS = {
    ".wav": "pcm_s16le",
    ".flac": "flac",
    ".mp3": "libmp3lame",
    ".ogg": "libopus",
    ".opus": "libopus",
    ".aac": "aac",
    ".m4a": "aac",
    ".mp4": "aac",
    ".mkv": "flac",
    ".avi": "pcm_s16le",
    ".ts": "aac",
}


def resample(audio, from_rate, to_rate):
    """Ideal band-limited resampling, independent of the resampler under test."""
    if from_rate == to_rate:
        return audio
    count = round(audio.shape[-1] * to_rate / from_rate)
    return np.fft.irfft(np.fft.rfft(audio), count) * (count / audio.shape[-1])


def write(
    path,
    audio,
    *,
    rate=RATE,
    codec=None,
    video=None,
    retime=None,
    packet_samples=1024,
    format=None,
    options=None,
):
    """Encode 16 kHz `audio` at `rate`, and return the path. The suffix chooses the container and codec.

    `audio` may be None, for video alone. `video` names an encoder: "libx264" or "mpeg4". The picture runs
    from zero. `retime` maps each audio packet's time in seconds to the timestamp it gets, or to None to
    drop it: `lambda t: t + 2` starts the sound late, and `lambda t: None if 3 <= t < 5 else t` is a gap.
    `options` go to the muxer.
    """
    path = Path(path)
    with av.open(f"file:{path}", "w", format, container_options=options) as container:
        packets = []
        if audio is not None:
            stream = container.add_stream(
                codec or DEFAULT_CODECS[path.suffix.lower()], rate, layout=_layout(audio)
            )
            stream.codec_context.bit_rate = min(4 * rate, 64_000) * stream.codec_context.channels
            stream.codec_context.options = {"strict": "experimental"}
            stream.codec_context.time_base = Fraction(1, rate)
            packets = _encode_audio(stream, resample(audio, RATE, rate), packet_samples)
        if retime:
            packets = _retimed(packets, retime)
        if video:
            seconds = float(packets[-1].pts * packets[-1].time_base) if packets else 1
            packets += _encode_video(container.add_stream(video, FPS), seconds)
            packets.sort(key=lambda packet: packet.dts * packet.time_base)
        container.mux(packets)
    return path


def write_dav(path, audio, *, rate=RATE, codec="pcm_s16le", video=True, retime=None, start=1609124514.7):
    """Write a Dahua recording, and return the path. `codec` is pcm_s16le, pcm_alaw, pcm_mulaw or aac.

    Each chunk carries the date to a whole second and a 16-bit millisecond counter, so the timestamps that
    a reader derives jump a little each second. `start` is the camera's clock, in Unix time.
    """
    encoder = av.CodecContext.create(codec, "w")
    encoder.sample_rate, encoder.layout, encoder.time_base = rate, "mono", Fraction(1, rate)
    encoder.format = encoder.codec.audio_formats[0]
    encoder.bit_rate = 4 * rate
    packets = _encode_audio(encoder, resample(audio, RATE, rate), packet_samples=rate * 48 // 1000)
    if retime:
        packets = _retimed(packets, retime)
    codec_id = {"pcm_s16le": 0x10, "pcm_alaw": 0x0E, "pcm_mulaw": 0x0A, "aac": 0x1A}[codec]
    description = bytes([0x83, 1, codec_id, {8000: 2, 16000: 4, 32000: 7, 44100: 8, 48000: 9}[rate]])
    chunks = [
        (
            max(packet.pts, 0) / rate,
            0xF0,
            description,
            _adts(packet, rate) if codec == "aac" else bytes(packet),
        )
        for packet in packets
    ]
    if video:
        description = bytes([0x80, 0, 64 // 8, 48 // 8, 0x81, 0, 0x08, FPS])
        camera = av.CodecContext.create("libx264", "w")
        chunks += [
            (packet.pts / FPS, 0xFD if packet.is_keyframe else 0xFC, description, bytes(packet))
            for packet in _encode_video(camera, chunks[-1][0])
        ]
        chunks.sort(key=lambda chunk: chunk[0])
    path = Path(path)
    path.write_bytes(b"".join(_dhav(n, start + time, *rest) for n, (time, *rest) in enumerate(chunks)))
    return path


def _layout(audio):
    channels = len(np.atleast_2d(audio))
    return {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}.get(channels, f"{channels} channels")


def _encode_audio(encoder, audio, packet_samples):
    interleaved = np.ascontiguousarray(np.atleast_2d(audio).T, np.float32)
    packets, rate = [], getattr(encoder, "codec_context", encoder).rate
    for start in range(0, len(interleaved), packet_samples):
        part = interleaved[start : start + packet_samples].reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(part, "flt", _layout(audio))
        frame.rate, frame.pts, frame.time_base = rate, start, Fraction(1, rate)
        packets += encoder.encode(frame)
    return packets + encoder.encode(None)


def _encode_video(encoder, seconds):
    context = getattr(encoder, "codec_context", encoder)
    context.width, context.height, context.pix_fmt, context.thread_count = 64, 48, "yuv420p", 1
    encoder.time_base = Fraction(1, FPS)
    context.options = {"g": str(FPS)} | ({"preset": "ultrafast"} if context.name == "libx264" else {})
    packets = []
    for index in range(round(seconds * FPS)):
        frame = av.VideoFrame.from_ndarray(np.full((72, 64), index % 200, np.uint8), "yuv420p")
        frame.pts, frame.time_base = index, Fraction(1, FPS)
        packets += encoder.encode(frame)
    return packets + encoder.encode(None)


def _retimed(packets, retime):
    kept = []
    for packet in packets:
        if packet.pts is not None and (time := retime(float(packet.pts * packet.time_base))) is not None:
            packet.pts = packet.dts = round(time / float(packet.time_base))
            kept.append(packet)
    return kept


def _adts(packet, rate):
    """Prefix raw AAC-LC mono with its 7-byte header."""
    rate_index = {48000: 3, 44100: 4, 32000: 5, 16000: 8, 8000: 11}[rate]
    header = 0xFFF1 << 40 | 1 << 38 | rate_index << 34 | 1 << 30 | (packet.size + 7) << 13 | 0x7FF << 2
    return header.to_bytes(7) + bytes(packet)


def _dhav(number, time, kind, description, payload):
    at = datetime.fromtimestamp(time, UTC)
    date = (at.year - 2000) << 26 | at.month << 22 | at.day << 17 | at.hour << 12 | at.minute << 6 | at.second
    length = 24 + len(description) + len(payload) + 8
    counter = round(time * 1000) % 65536
    header = struct.pack("<4sB3xIIIHBx", b"DHAV", kind, number, length, date, counter, len(description))
    return header + description + payload + struct.pack("<4sI", b"dhav", length)
