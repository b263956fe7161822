import { textOf, type Value } from "./api";

/** From the bottom of a bar up. */
export const severities = ["error", "warn", "info", "debug", "other"] as const;
export type Severity = (typeof severities)[number];

// The numbers are those of syslog, of pino and bunyan, and HTTP's statuses.
const spellings: [Severity, RegExp][] = [
  ["error", /^(e|f|err.*|fatal|crit.*|alert|emerg.*|panic|severe|[0-3]|[56]0|5\d\d)$/i],
  ["warn", /^(w|warn.*|4|40|4\d\d)$/i],
  ["info", /^(i|info.*|notice|log|[56]|30|[1-3]\d\d)$/i],
  ["debug", /^(d|t|v|debug\d?|trace|verbose|fine.*|7|[12]0)$/i],
];

export function severityOf(level: Value | undefined): Severity {
  const text = textOf(level).trim();
  return spellings.find(([, spelling]) => spelling.test(text))?.[0] ?? "other";
}
