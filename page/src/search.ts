// One search of one version of a table, and the parts that its statements share.

import { type Call, type Digits, Failure, query } from "./api";
import { type Clock, clockOf } from "./clock";
import type { Layout } from "./layout";
import { constant, join, name, type Sql, sql } from "./sql";
import type { View } from "./state";
import { columnList, type Table, tableName } from "./table";

export interface Search {
  table: Table;
  layout: Layout;
  clock: Clock | undefined;
  text: string;
  pattern: string;
  zone: string;
  /** Instants, spelled in the zone. */
  from: string | null;
  to: string | null;
  now: string;
  /** Null for a table that keeps none. */
  version: string | null;
  startedAt: number;
}

export function newestVersion(table: Table): Sql {
  return sql`pgsearch.table_version(${tableName(table).spelled})`;
}

/** Settles the version and the range, so that all parts of the page show the same lines. */
export async function begin(table: Table, layout: Layout, view: View, call: Call): Promise<Search> {
  const startedAt = performance.now();
  const start = view.last ? sql`now() - ${view.last}::interval` : sql`${view.from || null}::timestamptz`;
  const rows = await query<[number | Digits | null, string | null, string | null, string]>(
    sql`SELECT ${newestVersion(table)}, ${start}, ${view.to || null}::timestamptz, now()`.statement,
    call,
  );
  const [version = null, from = null, to = null, now = ""] = rows[0] ?? [];
  if (view.q.trim() && layout.targets.length === 0) throw new Failure(`${table.label} has no column of text to search.`);
  const clock = layout.time && clockOf(layout.time);
  const search = { table, layout, clock, text: view.q, pattern: view.pattern, zone: view.zone, from, to, now, startedAt };
  return { ...search, version: version === null ? null : String(version) };
}

export function source({ table, version }: Search): Sql {
  return version === null || version === "-1" ? tableName(table) : sql`${tableName(table)} VERSION AS OF ${version}`;
}

export function appended({ table }: Search, after: string, until: string): Sql {
  return sql`pgsearch.appended(${constant(tableName(table).spelled)}, ${after}, ${until})`;
}

export function targetList({ layout }: Search): Sql {
  return join(layout.targets.map((target) => name(target.name)));
}

export function messageText({ layout }: Search): Sql {
  if (!layout.message) return sql`NULL::text`;
  return layout.message.kind === "text" ? name(layout.message.name) : sql`${name(layout.message.name)}::text`;
}

export function conditions(search: Search): Sql[] {
  const { clock, from, to, text, pattern } = search;
  const all: Sql[] = [];
  if (text.trim()) all.push(sql`search_query(${targetList(search)}, ${text})`);
  if (pattern) {
    // Every line of a pattern has its words, and the index can look for those.
    const longest = pattern.match(/\p{L}+/gu)?.toSorted((a, b) => b.length - a.length)[0];
    if (longest) all.push(sql`search(${messageText(search)}, ${longest})`);
    all.push(sql`log_pattern(${messageText(search)}) = ${pattern}`);
  }
  if (clock && from) all.push(sql`${clock.key} >= ${clock.keyAt(from)}`);
  if (clock && to) all.push(sql`${clock.key} < ${clock.keyAt(to)}`);
  return all;
}

export function where(all: Sql[]): Sql {
  return all.length > 0 ? sql`\nWHERE ${join(all, "\n  AND ")}` : sql``;
}

export function matching(search: Search): Sql {
  return sql`${source(search)}${where(conditions(search))}`;
}

/** What the page shows, as one would write it. */
export function allMatches(search: Search): Sql {
  const order = search.clock ? sql`\nORDER BY ${search.clock.key} DESC NULLS LAST` : sql``;
  return sql`SELECT ${columnList(search.table)}\nFROM ${matching(search)}${order}`;
}
