// Reads the lines before and after one, whether or not they match the search.

import { type Call, Failure, query } from "./api";
import { digest, type Line, order, readLines } from "./lines";
import { type Search, source, where } from "./search";
import { name, type Sql, sql } from "./sql";

/** What finds a line again, and its neighbours. It fits into a URL. */
export interface Hit {
  key: string | null;
  digest: string;
  origins: Record<string, string | null>;
}

export function hitOf(search: Search, { key, digest, values }: Line): Hit {
  return {
    key,
    digest,
    origins: Object.fromEntries(search.layout.origins.map(({ name }) => [name, values.get(name) as string | null])),
  };
}

export function parseHit(text: string): Hit {
  try {
    const { key = null, digest = "", origins = {} } = JSON.parse(text);
    return { key, digest, origins };
  } catch {
    throw new Failure("The link is cut short, and names no line.");
  }
}

export interface Neighbours {
  /** Oldest first. */
  lines: Line[];
  hit: Line | undefined;
  hasOlder: boolean;
  hasNewer: boolean;
}

function sameAs(subject: Sql, value: string | null): Sql {
  return value === null ? sql`${subject} IS NULL` : sql`${subject} = ${value}`;
}

export async function readAround(of: Search, hit: Hit, same: string[], limit: number, call: Call): Promise<Neighbours> {
  const search = { ...of, text: "", pattern: "", from: null, to: null };
  const { clock } = search;
  const also = same.map((column) => sameAs(name(column), hit.origins[column] ?? null));
  const atKey = clock ? [sameAs(clock.key, hit.key)] : [];
  const isHit = sql`${digest(search)} = ${hit.digest}`;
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
