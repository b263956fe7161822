// Groups a search's lines by their patterns, beside those of the period before.

import { type Call, query, type Value } from "./api";
import { type Severity, severityOf } from "./levels";
import { matching, messageText, type Search } from "./search";
import { name, sql } from "./sql";

/** How many are listed of the commonest, of the new ones, and of those that grew most. */
const listed = 200;

export interface Pattern {
  text: string;
  severity: Severity;
  count: number;
  before: number;
}

export interface Patterns {
  list: Pattern[];
  different: number;
  total: number;
  /** The lines of the period before, or undefined if the range has no start. */
  totalBefore: number | undefined;
}

export async function findPatterns(search: Search, call: Call): Promise<Patterns> {
  const { clock, from, layout } = search;
  const earlier = clock && from && new Date(2 * Date.parse(from) - Date.parse(search.to ?? search.now)).toISOString();
  const isCurrent = earlier ? sql`${clock.key} >= ${clock.keyAt(from)}` : sql`true`;
  const rows = await query<[string, Value, number, number, number, number, number]>(
    sql`WITH counted AS (
  SELECT log_pattern(${messageText(search)}) AS pattern, min(${layout.level ? name(layout.level.name) : sql`NULL::text`}) AS level,
    count(*) FILTER (WHERE ${isCurrent}) AS lines, count(*) FILTER (WHERE NOT ${isCurrent}) AS before
  FROM ${matching({ ...search, from: earlier || from })} GROUP BY 1
), ranked AS (
  SELECT *, count(*) FILTER (WHERE lines > 0) OVER () AS different, sum(lines) OVER () AS total, sum(before) OVER () AS total_before,
    least(row_number() OVER (ORDER BY lines DESC, pattern), row_number() OVER (ORDER BY before > 0, lines DESC, pattern),
      row_number() OVER (ORDER BY lines::float8 / (before + 1) DESC, pattern)) AS place
  FROM counted WHERE pattern IS NOT NULL
)
SELECT pattern, level, lines, before, different, total, total_before FROM ranked
WHERE lines > 0 AND place <= ${listed} ORDER BY lines DESC, pattern`.statement,
    call,
  );
  const [, , , , different = 0, total = 0, totalBefore = 0] = rows[0] ?? [];
  const list = rows.map(([text, level, count, before]) => ({ text, severity: severityOf(level), count, before }));
  return { list, different, total, totalBefore: earlier ? totalBefore : undefined };
}

/** Twice as many lines, and more of them than chance would give. */
export function hasGrown({ count, before }: Pattern): boolean {
  return before > 0 && count >= 2 * before && count - before >= 3 * Math.sqrt(count + before);
}
