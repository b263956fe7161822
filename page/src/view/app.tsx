// From the URL to a table, a search and its feed; and the bar at the top.

import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { type Call, Failure } from "../api";
import { Feed } from "../feed";
import { layoutOf, needsSample } from "../layout";
import { past } from "../library";
import { begin } from "../search";
import { attempt, go, linkTo, view, viewOf } from "../state";
import { describe, isAlike, listTables, sampled, type Table, type TableName } from "../table";
import { Box } from "./box";
import { ColumnsDialog } from "./columns-dialog";
import { Welcome } from "./empty";
import { LibraryDialog } from "./library-dialog";
import { Icon } from "./parts";
import { RangePicker } from "./range";
import { current, Failed, Loading, type Outcome, useRequest } from "./request";
import { Results } from "./results";

async function openTable(tables: TableName[], call: Call): Promise<Table> {
  const { table: label, time } = view.peek();
  const named = tables.find((table) => table.label === label);
  if (!named) throw new Failure(`There is no table ${label} that your role may read. Choose another above.`);
  const table = await describe(named, call);
  return needsSample(table, time) ? sampled(table, call) : table;
}

/** A request that a new search repeats only if it has failed, or has found nothing. */
function useLasting<T>(
  work: (call: Call) => Promise<T> | undefined,
  inputs: unknown[],
  isEmpty?: (value: T) => boolean,
): Outcome<T> {
  const [tries, setTries] = useState(0);
  const outcome = useRequest(work, [...inputs, tries]);
  useLayoutEffect(() => {
    if (outcome.failure || (outcome.value && isEmpty?.(outcome.value))) setTries(tries + 1);
  }, [attempt.value, view.value.q]);
  return outcome;
}

export function App(): JSX.Element {
  const shown = view.value;
  const [dialog, setDialog] = useState<"columns" | "library">();
  const [changes, setChanges] = useState(0);
  const listed = useLasting(listTables, [], (list) => list.length === 0);
  const tables = listed.value;
  useLayoutEffect(() => {
    const usual = tables?.find(({ label }) => label === "logs") ?? tables?.[0];
    if (!shown.table && usual) go({ table: usual.label }, true);
  }, [tables, shown.table]);

  const opened = useLasting(
    (call) => (tables && shown.table ? openTable(tables, call) : undefined),
    [tables, shown.table, shown.time, changes],
  );
  const table = current(opened);
  const layout = useMemo(() => table && layoutOf(table, shown), [table, shown.level, shown.message, shown.in?.join("\n")]);
  const begun = useRequest(
    (call) => table && layout && begin(table, layout, shown, call),
    [layout, shown.q, shown.last, shown.from, shown.to, shown.zone, shown.pattern, attempt.value],
  );
  const search = begun.value;
  const feed = useMemo(() => search && new Feed(search), [search]);
  const isCurrent = !begun.isLoading;
  useLayoutEffect(() => {
    if (!isCurrent) return;
    void feed?.older();
    return () => feed?.close();
  }, [feed, isCurrent]);

  const first = feed?.first.value;
  useLayoutEffect(() => {
    document.title = [shown.q, shown.table, "pgsearch"].filter(Boolean).join(" · ");
    if (first && shown.q.trim()) past.add({ title: shown.q, link: linkTo(shown) });
  }, [first]);

  // After each search, see whether the table still has the columns and indexes that it was made for.
  const reopen = (): void => setChanges((count) => count + 1);
  const ended = first ?? feed?.failure.value;
  useRequest(
    (call) => ended && search && describe(search.table, call).then((now) => isAlike(now, search.table) || reopen()),
    [ended],
  );

  const failure = listed.failure ?? opened.failure ?? begun.failure;
  const canTail = search?.version !== null;
  return (
    <>
      <header>
        <a class="brand" href="./">
          <b>pg</b>search
        </a>
        <select
          class="table"
          aria-label="Table"
          value={shown.table}
          onChange={({ currentTarget }) =>
            go({
              ...viewOf(""),
              table: currentTarget.value,
              q: shown.q,
              last: shown.last,
              from: shown.from,
              to: shown.to,
              zone: shown.zone,
            })
          }
        >
          {tables?.map(({ label }) => (
            <option key={label}>{label}</option>
          ))}
        </select>
        <Box
          level={layout?.level?.kind === "text" ? layout.level.name : undefined}
          failure={feed?.failure.value}
          fields={() => feed?.fields() ?? new Map()}
        />
        <div class="tools">
          <RangePicker search={search} />
          <button
            type="button"
            class="live"
            aria-pressed={canTail && Boolean(shown.live)}
            disabled={!canTail}
            title={canTail ? "Show lines as they are committed" : "Only Delta and Iceberg tables can be tailed"}
            onClick={() => go(shown.live ? { live: "" } : { live: "1", to: "", tab: "" })}
          >
            Live
          </button>
          <button type="button" aria-label="Searches" title="Saved searches and history" onClick={() => setDialog("library")}>
            <Icon of="history" />
          </button>
          <button
            type="button"
            aria-label="Columns"
            title="Which columns are the time, level and message"
            disabled={!layout}
            onClick={() => setDialog("columns")}
          >
            <Icon of="sliders" />
          </button>
        </div>
      </header>
      {failure && <Failed failure={failure} />}
      {!failure && tables?.length === 0 && <Welcome />}
      {!failure && tables?.length !== 0 && (!feed || !isCurrent) && (
        <Loading>{table ? "Searching…" : "Opening the table…"}</Loading>
      )}
      {!failure && feed && (
        <div class="page" aria-busy={!isCurrent}>
          <Results feed={feed} onIndexMade={reopen} />
        </div>
      )}
      {dialog === "library" && <LibraryDialog onClose={() => setDialog(undefined)} />}
      {dialog === "columns" && opened.value && (
        <ColumnsDialog table={opened.value} layout={layoutOf(opened.value, shown)} onClose={() => setDialog(undefined)} />
      )}
    </>
  );
}
