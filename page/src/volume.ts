// Counts the lines of a whole search by time and level.

import { type Call, query, stream } from "./api";
import { type Severity, severityOf } from "./levels";
import { matching, type Search, source } from "./search";
import { name, sql } from "./sql";

export const second = 1000;
export const minute = 60 * second;
export const day = 1440 * minute;
const mostBars = 100;
const steps = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].map((n) => n * second),
  ...[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((n) => n * minute),
  ...[1, 2, 7, 14, 30, 90, 365, 3650, 36500].map((n) => n * day),
];

export function stepFor(span: number, parts: number): number {
  return steps.find((step) => span / step <= parts) ?? span;
}

export interface Volume {
  /** In milliseconds. Steps start at the zone's midnight, which is `offset` before that of UTC. */
  start: number;
  step: number;
  offset: number;
  bars: Partial<Record<Severity, number>>[];
  /** With the lines that have no time. */
  total: number;
}

async function extent(search: Search, call: Call): Promise<[string | null, string | null]> {
  const { clock, from, to } = search;
  if (!clock || (from && to)) return [from, to];
  const ends = from
    ? sql`NULL, now()`
    : sql`${clock.instantOf(sql`min(${clock.key})`)}, ${clock.instantOf(sql`max(${clock.key})`)} FROM ${source(search)}`;
  const [least, greatest] = (await query<[string | null, string | null]>(sql`SELECT ${ends}`.statement, call))[0] ?? [];
  return [from ?? least ?? null, to ?? greatest ?? null];
}

export async function countVolume(search: Search, call: Call): Promise<Volume> {
  const { clock, layout } = search;
  const [first, last] = await extent(search, call);
  const [from, to] = [Date.parse(first ?? ""), Date.parse(last ?? "") + (search.to ? 0 : 1)];
  if (!clock || !last || !(from < to)) {
    const total = (await query<[number]>(sql`SELECT count(*) FROM ${matching(search)}`.statement, call))[0]?.[0] ?? 0;
    return { start: 0, step: 0, offset: 0, bars: [], total };
  }
  const step = stepFor(to - from, mostBars);
  const offset = Date.parse(last.replace(/[+-][\d:]+$/, "Z")) - Date.parse(last);
  const start = Math.floor((from + offset) / step) * step - offset;
  const bars: Volume["bars"] = Array.from({ length: Math.ceil((to - start) / step) }, () => ({}));
  const bin = sql`date_bin(${`${step} ms`}::interval, ${clock.instantOf(clock.key)}, ${new Date(start % step).toISOString()}::timestamptz)`;
  const level = layout.level ? name(layout.level.name) : sql`NULL`;
  let total = 0;
  await stream(sql`SELECT ${bin}, ${level}, count(*) FROM ${matching(search)} GROUP BY 1, 2`.statement, call, {
    columns() {},
    row([at, level, count]) {
      total += Number(count);
      // Lines from a clock that is ahead go into the last bar.
      const bar = bars[Math.min(bars.length - 1, Math.round((Date.parse(String(at)) - start) / step))];
      const severity = severityOf(level);
      if (bar) bar[severity] = (bar[severity] ?? 0) + Number(count);
    },
  });
  return { start, step, offset, bars, total };
}
