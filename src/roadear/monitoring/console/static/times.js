// Times are shown in the browser's zone, on a 24-hour clock.

const layout = (parts) => new Intl.DateTimeFormat(undefined, parts);
const CLOCK = layout({ hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
const DAY = layout({ day: "numeric", month: "short" });
const DATE = layout({ weekday: "short", day: "numeric", month: "short", year: "numeric" });

export const clock = (time) => CLOCK.format(new Date(time));
export const date = (time) => DATE.format(new Date(time));
export const utc = (time) => `${new Date(time).toISOString().replace("T", " ").slice(0, -1)} UTC`;
export const secondsBetween = (start, end) => (new Date(end) - new Date(start)) / 1000;

/** Empty for today. */
export function day(time) {
  return new Date(time).toDateString() === new Date().toDateString() ? "" : DAY.format(new Date(time));
}

export const dayAndClock = (time) => `${day(time)} ${clock(time)}`.trim();

/** As an input of type datetime-local holds it. */
export function localInput(time) {
  const moment = new Date(time);
  return isNaN(moment) ? "" : new Date(moment - moment.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
}
