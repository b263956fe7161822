// The fields of lines: columns, and the keys of nested ones.

import { type Call, Digits, isObject, query, textOf, type Value } from "./api";
import { type Line, readLines } from "./lines";
import { matching, type Search, source } from "./search";
import { name, sql } from "./sql";

export interface Field {
  /** As search_query takes it. */
  name: string;
  column: string;
  keys: string[];
  value: Value;
}

export function fieldsOf(line: Line): Field[] {
  const within = (column: string, keys: string[], value: Value): Field[] =>
    isObject(value)
      ? Object.entries(value).flatMap(([key, inner]) => within(column, [...keys, key], inner))
      : [{ name: [column, ...keys].join("."), column, keys, value }];
  return [...line.values].flatMap(([column, value]) => within(column, [], value));
}

/** Every column that is not nested, and the keys that the lines have, each with the values seen. */
export function knownFields(search: Search, lines: Line[]): Map<string, Field[]> {
  const plain = search.table.columns.filter((column) => column.kind !== "nested");
  const seen = lines.flatMap(fieldsOf).filter((field) => field.value !== null);
  const all = [...plain.map(({ name }) => ({ name, column: name, keys: [], value: null })), ...seen];
  return Map.groupBy(all, (field) => field.name);
}

/** What a click can filter by: the value, or the items of an array of plain ones. */
export function choicesOf(value: Value): string[] {
  const items = Array.isArray(value) ? value : [value];
  return items.some((item) => Array.isArray(item) || isObject(item)) ? [] : items.filter((item) => item !== null).map(textOf);
}

export interface TopValue {
  value: string | null;
  count: number;
  share: number;
}

export async function topValues(search: Search, seen: Field[], call: Call): Promise<TopValue[]> {
  const { column = "", keys = [] } = seen[0] ?? {};
  const parent = keys.slice(0, -1).reduce((object, key) => sql`${object} -> ${key}::text`, name(column));
  const last = keys.at(-1);
  let value = last === undefined ? parent : sql`${parent} ->> ${last}::text`;
  if (seen.some((field) => Array.isArray(field.value))) {
    const json = last === undefined ? sql`to_jsonb(${parent})` : sql`(${parent} -> ${last}::text)`;
    value = sql`jsonb_array_elements_text(CASE jsonb_typeof(${json}) WHEN 'array' THEN ${json} ELSE jsonb_build_array(${json}) END)`;
  }
  const rows = await query<[Value, number, number]>(
    sql`SELECT value, count(*), sum(count(*)) OVER () FROM (SELECT ${value} AS value FROM ${matching(search)}) lines
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 8`.statement,
    call,
  );
  return rows.map(([value, count, total]) => ({ value: value === null ? null : textOf(value), count, share: count / total }));
}

/** The names of the numbers in the newest lines. No plain term finds those. */
export async function numberFields(search: Search, call: Call): Promise<string[]> {
  const [lines] = await readLines({ ...search, text: "", pattern: "" }, { from: source(search), skip: 0, limit: 1000 }, call);
  const isNumber = ({ value }: Field): boolean =>
    [value].flat().some((item) => typeof item === "number" || item instanceof Digits);
  return [
    ...new Set(
      lines
        .flatMap(fieldsOf)
        .filter(isNumber)
        .map((field) => field.name),
    ),
  ].slice(0, 50);
}
