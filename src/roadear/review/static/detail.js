// The selected event. Its sound is decoded only now.

const player = new ClipPlayer($("player"), drawSpectrogram);

/** `event` may be undefined. */
async function showDetail(event, listed) {
  $("detail").hidden = !event;
  URL.revokeObjectURL($("save").href);
  if (!event) return player.clear("");
  const { label, onset, offset, time, recording, sound, fault, clip, excerpt } = event;
  const [start, end] = excerpt;
  coloured($("detail-name"), label).textContent = eventTitle(event);
  $("detail-when").textContent =
    (time ? `${wallText(time.wall, 0, 21)} ${time.zone} · ` : "") +
    `${positionText(onset, 1)} into the file · ${(offset - onset).toFixed(1)} s long`;
  $("detail-recording").replaceChildren(recordingRow("div", recording, listed, event));
  $("detail-note").textContent =
    (end < offset ? "The event goes on after this excerpt. " : "") + (clip ? `Clip: ${clip}` : "");
  $("save").hidden = !sound;
  if (!sound) return player.clear(fault ?? `Its sound is beyond this report's limit of ${about.audio_mb} MB.`);

  const bytes = Uint8Array.from(atob(sound.textContent), (letter) => letter.charCodeAt(0));
  $("save").href = URL.createObjectURL(new Blob([bytes], { type: "audio/mpeg" }));
  $("save").download = `${recording.name.split("/").pop()} ${onset.toFixed(1)} s ${label}.mp3`;
  const others = recording.events.filter((other) => other !== event && other.onset < end && other.offset > start);
  const marks = [event, ...others].map((each) => ({
    start: Math.max(each.onset, start) - start,
    end: Math.min(each.offset, end) - start,
    name: labelName(each.label),
    colour: each === event ? labelColour(label) : "var(--dim)",
  }));
  await player.load(bytes.buffer, marks);
  if ($("autoplay").checked) player.play();
}
