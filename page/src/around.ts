// Reads the lines before and after one, whether or not they match the search.

import { type Call, Failure, query, textOf } from "./api";
import { type Line, order, readLines } from "./lines";
import { type Search, source, where } from "./search";
import { join, name, type Sql, sql } from "./sql";

/** What finds a line again: its key, and its integers and the starts of its texts. It fits into a URL. */
export interface Hit {
  key: string | null;
  values: Record<string, string | null>;
}

const keptCharacters = 120;

export function hitOf(search: Search, line: Line): Hit {
  const values = search.table.columns
    .filter(({ kind }) => kind === "text" || kind === "integer")
    .map(({ name }) => [name, line.values.get(name) ?? null] as const)
    .map(([name, value]) => [name, value === null ? null : [...textOf(value)].slice(0, keptCharacters).join("")]);
  return { key: line.key, values: Object.fromEntries(values) };
}

function asInHit(hit: Hit, column: string): Sql {
  const value = hit.values[column] ?? null;
  if (value === null) return sql`${name(column)} IS NULL`;
  return [...value].length < keptCharacters ? sql`${name(column)} = ${value}` : sql`starts_with(${name(column)}, ${value})`;
}

export interface Neighbours {
  /** Oldest first. */
  lines: Line[];
  hit: Line | undefined;
  hasOlder: boolean;
  hasNewer: boolean;
}

export async function readAround(of: Search, hit: Hit, same: string[], limit: number, call: Call): Promise<Neighbours> {
  const search = { ...of, text: "", pattern: "", from: null, to: null };
  const { clock } = search;
  const also = same.map((column) => asInHit(hit, column));
  const atKey = clock ? [hit.key === null ? sql`${clock.key} IS NULL` : sql`${clock.key} = ${hit.key}`] : [];
  const isHit = join([sql`true`, ...Object.keys(hit.values).map((column) => asInHit(hit, column))], "\n  AND ");
  const ranks = await query<[number | null, number]>(
    sql`SELECT min(place) FILTER (WHERE is_hit), count(*) FROM (SELECT row_number() OVER (ORDER BY ${order(search)}) AS place, ${isHit} AS is_hit
FROM ${source(search)}${where([...atKey, ...also])}) tied`.statement,
    call,
  );
  const [place, tied = 0] = ranks[0] ?? [];
  if (!place) throw new Failure("The table no longer has this line.");
  const reading = { from: source(search), key: hit.key, also };
  const [[older], [newer]] = await Promise.all([
    readLines(search, { ...reading, skip: place - 1, limit: limit + 1 }, call, of.text),
    readLines(search, { ...reading, skip: tied - place + 1, limit, oldestFirst: true }, call, of.text),
  ]);
  return {
    lines: [...older.toReversed(), ...newer],
    hit: older[0],
    hasOlder: older.length > limit,
    hasNewer: newer.length === limit,
  };
}
