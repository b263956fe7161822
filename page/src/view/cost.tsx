// What a search cost, and the index that would make it cheap.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Done, query } from "../api";
import { bytes, duration, percent } from "../format";
import type { Search } from "../search";
import { join, name, sql } from "../sql";
import { tableName } from "../table";
import { Failed, Loading, useRequest } from "./request";

export function Cost({ done, milliseconds }: { done: Done; milliseconds: number }): JSX.Element {
  const { bytes_read: read, table_bytes: size, indexes = [], why_no_index: reasons = [] } = done.scans[0] ?? {};
  return (
    <span class="cost" title={[...reasons, ...done.notices].join("\n")}>
      <span>{duration(milliseconds)}</span>
      {read !== undefined && size ? (
        <span>
          read {percent(Math.min(1, read / size))} of {bytes(size)}
        </span>
      ) : null}
      {indexes.length > 0 && <span>index {indexes.join(", ")}</span>}
      {indexes.length === 0 && reasons.length > 0 && <span>no index helped</span>}
    </span>
  );
}

/** From this many milliseconds, the reasons for a scan are worth their room. */
const slow = 500;

export function Remarks({ done }: { done: Done }): JSX.Element | null {
  const reasons = done.scans.flatMap((scan) => (scan.indexes.length === 0 && done.milliseconds >= slow ? scan.why_no_index : []));
  const remarks = [...done.notices, ...reasons];
  return remarks.length > 0 ? <p class="offer">This search was slow: {remarks.join("; ")}.</p> : null;
}

export function IndexOffer({ search: { table, layout }, onMade }: { search: Search; onMade(): void }): JSX.Element | null {
  const missing = layout.targets.filter((target) => !target.isIndexed).map((target) => target.name);
  const indexName = `${table.name.slice(0, 20)}_${missing[0]?.slice(0, 20)}_search`;
  const create = sql`CREATE SEARCH INDEX ${name(indexName)} ON ${tableName(table)} (${join(missing.map((column) => name(column)))})`;
  const [clicks, setClicks] = useState(0);
  const { failure, isLoading } = useRequest(
    (call) => (clicks > 0 ? query(create.statement, call).then(onMade) : undefined),
    [clicks],
  );
  if (missing.length === 0 || table.isView) return null;
  return (
    <div class="offer">
      <p>
        No index covers {missing.join(", ")}, so each search scans. <code>{create.spelled}</code>
      </p>
      {clicks > 0 && isLoading ? (
        <Loading>Building the index…</Loading>
      ) : (
        <button type="button" onClick={() => setClicks(clicks + 1)}>
          Create the index
        </button>
      )}
      {failure && <Failed failure={failure} retry={null} />}
    </div>
  );
}
