// Finds the tables that the role may read, and their columns.

import { type Call, query, type Value } from "./api";
import { join, name, type Sql, sql } from "./sql";

export interface TableName {
  schema: string;
  name: string;
  /** As the picker and the URL have it. */
  label: string;
  isView: boolean;
}

export type Kind = "text" | "nested" | "array" | "integer" | "number" | "timestamptz" | "timestamp" | "date" | "other";

export interface Column {
  name: string;
  kind: Kind;
  isIndexed: boolean;
  /** Some values, if the names did not say enough. */
  sample: Value[];
}

export interface Table extends TableName {
  columns: Column[];
}

export async function listTables(call: Call): Promise<TableName[]> {
  const rows = await query<[string, string, boolean]>(
    sql`SELECT n.nspname, c.relname, c.relkind = 'v' FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'v') AND n.nspname NOT IN ('pg_catalog', 'information_schema', 'pgsearch')
  AND has_any_column_privilege(c.oid, 'SELECT') ORDER BY n.nspname <> 'public', 1, 2`.statement,
    call,
  );
  return rows.map(([schema, name, isView]) => ({
    schema,
    name,
    isView,
    label: schema === "public" ? name : `${schema}.${name}`,
  }));
}

const kinds: [Kind, RegExp][] = [
  ["array", /\[\]$/],
  ["text", /^(text|character)/],
  ["nested", /^jsonb?$/],
  ["integer", /^(smallint|integer|bigint)$/],
  ["number", /^(real|double|numeric)/],
  ["timestamptz", /^timestamp.* with time zone$/],
  ["timestamp", /^timestamp/],
  ["date", /^date$/],
];

export function tableName(table: TableName): Sql {
  return name(table.schema, table.name);
}

export function columnList(table: Table): Sql {
  return join(table.columns.map((column) => name(column.name)));
}

export async function describe(named: TableName, call: Call): Promise<Table> {
  const oid = sql`${tableName(named).spelled}::text::regclass`;
  const [listed, indexed] = await Promise.all([
    query<[string, string, number]>(
      sql`SELECT attname, format_type(atttypid, NULL), attnum FROM pg_attribute
WHERE attrelid = ${oid} AND attnum > 0 AND has_column_privilege(attrelid, attnum, 'SELECT') ORDER BY attnum`.statement,
      call,
    ),
    query<[number]>(sql`SELECT unnest(indkey) FROM pg_index WHERE indrelid = ${oid}`.statement, call),
  ]);
  const columns = listed.map(([name, type, number]) => ({
    name,
    kind: kinds.find(([, spelling]) => spelling.test(type))?.[0] ?? "other",
    isIndexed: indexed.flat().includes(number),
    sample: [],
  }));
  return { ...named, columns };
}

export async function sampled(table: Table, call: Call): Promise<Table> {
  const rows = await query(sql`SELECT ${columnList(table)} FROM ${tableName(table)} LIMIT 50`.statement, call);
  const sampleOf = (place: number): Value[] => rows.map((row) => row[place] ?? null).filter((value) => value !== null);
  return { ...table, columns: table.columns.map((column, place) => ({ ...column, sample: sampleOf(place) })) };
}

export function isAlike(a: Table, b: Table): boolean {
  const shape = (table: Table): string =>
    JSON.stringify(table.columns.map(({ name, kind, isIndexed }) => [name, kind, isIndexed]));
  return shape(a) === shape(b);
}
