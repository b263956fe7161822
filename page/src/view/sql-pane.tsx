// The SQL behind the view, to copy or to edit and run.

import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { type Call, type Done, stream, textOf, type Value } from "../api";
import { counted, plural } from "../format";
import { allMatches, type Search } from "../search";
import { attempt, go, searchAgain, view } from "../state";
import { Cost } from "./cost";
import { CopyButton, Pointed } from "./parts";
import { Failed, Loading, useRequest } from "./request";

const mostRows = 1000;

/**
 * The texts that the user has run since the page was loaded. Any site can link here with SQL of its own, so no other runs
 * without a click. One that may have changed something is not run again by Back or Export.
 */
export const approved = new Set<string>();

/** Rows alone do not tell: INSERT with RETURNING, OPTIMIZE and VACUUM give some too. */
const startOfReading = /^(?:[\s(]|--.*\n)*(?:select|with|table|values|explain|show|describe)\b/i;

interface Result {
  columns: string[];
  rows: Value[][];
  /** Missing if there were too many rows. */
  done?: Done;
}

async function run(text: string, call: Call): Promise<Result> {
  const result: Result = { columns: [], rows: [] };
  const enough = new AbortController();
  approved.delete(text);
  try {
    result.done = await stream(
      { sql: text, parameters: [] },
      { ...call, signal: AbortSignal.any([call.signal, enough.signal]) },
      {
        columns: (columns) => Object.assign(result, { columns, rows: [] }),
        row: (values) => (result.rows.length < mostRows ? result.rows.push(values) : enough.abort()),
      },
    );
  } catch (cause) {
    if (!enough.signal.aborted) throw cause;
  }
  if (result.columns.length > 0 && startOfReading.test(text) && !/;\s*\S/.test(text)) approved.add(text);
  return result;
}

export function SqlPane({ search }: { search: Search }): JSX.Element {
  const { sql, zone } = view.value;
  const behind = `${allMatches({ ...search, version: null }).spelled}\nLIMIT 100`;
  const [text, setText] = useState(sql || behind);
  useLayoutEffect(() => setText(sql || behind), [sql || behind]);
  const { value, failure, isLoading } = useRequest(
    (call) => (approved.has(sql) ? run(sql, call) : Promise.resolve(null)),
    [sql, zone, attempt.value],
  );
  const submit = (event: Event): void => {
    event.preventDefault();
    approved.add(text);
    go({ sql: text });
    searchAgain();
  };
  return (
    <section class="scrolls sql" aria-label="SQL">
      <form onSubmit={submit}>
        <textarea
          aria-label="SQL statement"
          rows={7}
          spellcheck={false}
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(event)}
        />
        <p class="actions">
          <button type="submit" class="primary" title="Ctrl+Enter">
            Run
          </button>
          <CopyButton label="Copy" text={() => text} />
          {sql && (
            <button type="button" onClick={() => go({ sql: "" })}>
              Back to the search's SQL
            </button>
          )}
          {sql && value === null && <span class="quiet">This SQL has not been run. If it came with a link, read it first.</span>}
        </p>
      </form>
      {failure && <Failed failure={failure} retry={null} />}
      {failure && failure.position > 0 && <Pointed text={sql} position={failure.position} />}
      {sql && isLoading ? <Loading>Running…</Loading> : value && <Rows result={value} />}
    </section>
  );
}

function Rows({ result: { columns, rows, done } }: { result: Result }): JSX.Element {
  return (
    <>
      <p class="note" role="status">
        {!done && `The first ${counted(mostRows)} rows. Export has all.`}
        {done && (columns.length > 0 ? plural(rows.length, "row") : done.tag)}
        {done && <Cost done={done} milliseconds={done.milliseconds} />}
      </p>
      <table class="result">
        <thead>
          <tr>
            {columns.map((column, i) => (
              <th key={i}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, i) => (
            <tr key={i}>
              {row.map((cell, k) => (
                <td key={k}>{cell === null ? <i>NULL</i> : textOf(cell)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
