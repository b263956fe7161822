export const counted = (n: number): string => n.toLocaleString("en");

export const plural = (n: number, noun: string): string => `${counted(n)} ${noun}${n === 1 ? "" : "s"}`;

export function compact(n: number): string {
  return n.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}

export function percent(share: number): string {
  if (share > 0 && share < 0.0001) return "<0.01%";
  return share.toLocaleString("en", { style: "percent", maximumSignificantDigits: share > 0.995 ? 3 : 2 });
}

export function bytes(n: number): string {
  const power = Math.min(5, Math.floor(Math.log10(Math.max(n, 1)) / 3));
  return `${Number((n / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB", "PB"][power]}`;
}

export function duration(milliseconds: number): string {
  return milliseconds < 1000 ? `${Math.ceil(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

/** The server spells an instant in the page's zone, so its wall clock is the start of its text. */
export function wallClock(instant: string | null): string {
  const [, date, time, fraction = ""] = /^(.+)T([\d:]+)(?:\.(\d+))?/.exec(instant ?? "") ?? [];
  return date ? `${date} ${time}.${fraction.padEnd(3, "0").slice(0, 3)}` : (instant ?? "");
}
