// Reads lines a page at a time. They are sorted by all their columns, so those of equal times have one order
// too, and a count of them says exactly where a page ends.

import { type Call, type Done, query, textOf, type Value } from "./api";
import { conditions, type Search, targetList, where } from "./search";
import { join, name, type Sql, sql } from "./sql";
import { type Column, columnList } from "./table";

export interface Line {
  key: string | null;
  time: string | null;
  /** The texts that matched. */
  marks: string[];
  /** Tells it from the other lines of its time. */
  digest: string;
  values: Map<string, Value>;
}

/** Starts at a key, or without one at the very first line, and leaves out some lines from there. */
export interface Start {
  key?: string | null;
  skip: number;
}

export interface Reading extends Start {
  from: Sql;
  also?: Sql[];
  limit: number;
  oldestFirst?: boolean;
}

export function order(search: Search, oldestFirst = false): Sql {
  const counts = (column: Column): number => Number(column.kind === "integer" && /line|seq|offset|^id$/i.test(column.name));
  const keys = search.table.columns
    .toSorted((a, b) => counts(b) - counts(a))
    .map(({ name: own, kind }) => (["nested", "array", "other"].includes(kind) ? sql`${name(own)}::text` : name(own)));
  if (search.clock) keys.unshift(search.clock.key);
  return join(keys.map((key) => (oldestFirst ? sql`${key} NULLS FIRST` : sql`${key} DESC NULLS LAST`)));
}

export function digest({ table }: Search): Sql {
  const zoneless = table.columns.filter(({ kind }) => kind !== "timestamptz");
  return sql`md5(ROW(${join([sql`0`, ...zoneless.map((column) => name(column.name))])})::text)`;
}

function fromKey({ clock }: Search, { key, oldestFirst }: Reading): Sql[] {
  if (!clock || key === undefined) return [];
  if (key === null) return oldestFirst ? [] : [sql`${clock.key} IS NULL`];
  return [oldestFirst ? sql`${clock.key} >= ${key}` : sql`(${clock.key} <= ${key} OR ${clock.key} IS NULL)`];
}

/** Marks what `marked` searches for, which need not be what the lines are chosen by. */
export async function readLines(search: Search, reading: Reading, call: Call, marked = search.text): Promise<[Line[], Done]> {
  const { clock, table } = search;
  const sorted = order(search, reading.oldestFirst);
  const marks = marked.trim() ? sql`search_query_matches(${targetList(search)}, ${marked})` : sql`NULL`;
  const chosen = where([...conditions(search), ...fromKey(search, reading), ...(reading.also ?? [])]);
  const rows = await query<[Value, string | null, string[] | null, string, ...Value[]]>(
    sql`SELECT ${clock?.key ?? sql`NULL`} AS "sort key", ${clock?.instantOf(clock.key) ?? sql`NULL`} AS "shown time",
  ${marks} AS "matched texts", ${digest(search)} AS "line digest", *
FROM (SELECT ${columnList(table)} FROM ${reading.from}${chosen}
ORDER BY ${sorted} LIMIT ${reading.limit} OFFSET ${reading.skip}) page ORDER BY ${sorted}`.statement,
    call,
  );
  const lines = rows.map(([key, time, marks, digest, ...values]) => ({
    key: key === null ? null : textOf(key),
    time,
    marks: marks ?? [],
    digest,
    values: new Map(table.columns.map((column, place) => [column.name, values[place] ?? null])),
  }));
  return [lines, rows.done];
}

/** Where the page after some lines starts. */
export function after(start: Start, lines: Line[]): Start {
  const key = lines.at(-1)?.key ?? null;
  return { key, skip: lines.filter((line) => line.key === key).length + (start.key === key ? start.skip : 0) };
}
