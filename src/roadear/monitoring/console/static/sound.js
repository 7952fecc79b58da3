// Two signals that cannot be mistaken for each other: a rising alarm, and a falling sign of trouble.

import { $ } from "./dom.js";

const TUNES = {
  alarm: { wave: "triangle", note_s: 0.16, pitches_hz: [880, 1175, 1568, 0, 880, 1175, 1568] },
  trouble: { wave: "sine", note_s: 0.3, pitches_hz: [587, 440, 330] },
};

const context = new AudioContext();
const busyUntil = { alarm: 0, trouble: 0 };

context.onstatechange = () => ($("no-sound").hidden = context.state === "running");
context.onstatechange();
for (const gesture of ["click", "keydown"]) addEventListener(gesture, () => context.resume(), true);

/** Many at once, as when a switch takes all cameras down, sound as one. */
export function sound(kind) {
  if (context.state !== "running" || context.currentTime < busyUntil[kind]) return;
  const { wave, note_s, pitches_hz } = TUNES[kind];
  let start = context.currentTime + 0.02;
  for (const frequency of pitches_hz) {
    if (frequency) {
      const tone = new OscillatorNode(context, { type: wave, frequency });
      const volume = new GainNode(context, { gain: 0 });
      volume.gain.setTargetAtTime(0.45, start, 0.005).setTargetAtTime(0, start + 0.7 * note_s, 0.03);
      tone.connect(volume).connect(context.destination);
      tone.start(start);
      tone.stop(start + note_s + 0.15);
    }
    start += note_s;
  }
  busyUntil[kind] = start;
}
