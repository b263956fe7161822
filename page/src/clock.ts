// Turns a column of any kind into instants, and back, so that conditions on it still skip files.

import { textOf } from "./api";
import { name, type Sql, sql } from "./sql";
import type { Column } from "./table";

export interface Clock {
  /** Sorts by time. */
  key: Sql;
  instantOf(key: Sql): Sql;
  /** The least key that is not before an instant. */
  keyAt(instant: string): Sql;
}

export function clockOf(column: Column): Clock {
  const own = name(column.name);
  const given = (instant: string): Sql => sql`${instant}::timestamptz`;
  switch (column.kind) {
    case "timestamp":
    case "date":
      return {
        key: own,
        instantOf: (key) => sql`(${key}::timestamp AT TIME ZONE 'UTC')`,
        keyAt: (instant) => sql`(${given(instant)} AT TIME ZONE 'UTC')`,
      };
    case "integer":
    case "number": {
      const lengths = column.sample.map((value) => textOf(value).split(".")[0]?.length ?? 0).sort((a, b) => a - b);
      const digits = lengths[lengths.length >> 1] ?? 0;
      const perSecond = 1000 ** Math.min(3, Math.max(0, Math.round((digits - 10) / 3)));
      const exact = (instant: string): Sql => sql`extract(epoch FROM ${given(instant)}) * ${perSecond}::bigint`;
      return {
        key: own,
        instantOf: (key) => sql`to_timestamp(${key} / ${perSecond}::float8)`,
        keyAt: (instant) => (column.kind === "integer" ? sql`ceil(${exact(instant)})::bigint` : exact(instant)),
      };
    }
    case "text":
      return { key: sql`try_cast(${own} AS timestamptz)`, instantOf: (key) => key, keyAt: given };
    default:
      return { key: own, instantOf: (key) => key, keyAt: given };
  }
}
