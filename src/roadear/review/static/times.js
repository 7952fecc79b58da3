// Clock times are shown as they were written, never in the zone of whoever opens the page.

/** From ISO 8601. `wall` is the clock's reading in ms, as if in UTC; `instant` orders times across zones. */
function parseTime(iso) {
  if (!iso) return null;
  const [reading, offset] = [iso.slice(0, 23), iso.slice(23)];
  const zone = offset ? `UTC${offset === "+00:00" ? "" : offset}` : "camera time";
  return { wall: Date.parse(`${reading}Z`), instant: Date.parse(reading + (offset || "Z")), zone };
}

/** `from` and `to` cut it from "2024-03-05 14:30:15.250". */
const wallText = (wall, from = 0, to = 19) => new Date(wall).toISOString().replace("T", " ").slice(from, to);

/** As a player shows it: 1:02:03.4. */
function positionText(seconds, decimals = 0) {
  const ms = Math.round(seconds * 10 ** decimals) * 10 ** (3 - decimals);
  return `${Math.floor(ms / 3_600_000)}:${wallText(ms, 14, decimals ? 20 + decimals : 19)}`;
}

function lengthText(seconds) {
  const [size, unit] = seconds >= 7200 ? [3600, "hour"] : seconds >= 120 ? [60, "minute"] : [1, "second"];
  return plural(Math.round(seconds / size), unit);
}

const TICK_STEPS_S = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 14400, 21600, 43200, 86400];

/** Round times along a recording, as {seconds, text}: on its clock if it has one. */
function ticksOf({ start, duration }) {
  const step = TICK_STEPS_S.find((seconds) => duration / seconds <= 8) ?? 86400 * Math.ceil(duration / 691_200);
  const zero = (start?.wall ?? 0) / 1000;
  const cut = step >= 14400 ? [5, 16] : step >= 60 ? [11, 16] : [11, 19];
  const ticks = [];
  for (let time = Math.ceil(zero / step) * step; time - zero < 0.95 * duration; time += step) {
    ticks.push({ seconds: time - zero, text: start ? wallText(time * 1000, ...cut) : positionText(time) });
  }
  return ticks;
}
