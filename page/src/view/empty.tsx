// What the page says when it has no lines to show.

import type { JSX } from "preact";
import { numberFields } from "../fields";
import { targetKinds } from "../layout";
import type { Search } from "../search";
import { go, searchAgain, view } from "../state";
import { fieldPrefix } from "../terms";
import { chooseLast } from "./range";
import { current, useRequest } from "./request";

export function Welcome(): JSX.Element {
  const base = `${location.origin}${location.pathname}ingest/logs`;
  return (
    <main class="welcome">
      <h1>No logs here yet</h1>
      <p>This server has no table that your role may read. Each of these makes the table, with its index.</p>
      <h2>Load files</h2>
      <pre>pgsearch load logs /var/log/*.log</pre>
      <h2>Send a file from anywhere</h2>
      <pre>curl --data-binary @app.log {base}</pre>
      <h2>Point a shipper here</h2>
      <p>This base URL takes OTLP, Loki's push and Elasticsearch's bulk call.</p>
      <pre>{base}</pre>
      <p class="quiet">
        Delta and Iceberg tables in the lake appear by themselves. If you expected one, ask for <code>GRANT SELECT</code> on it.
      </p>
      <button type="button" class="primary" onClick={searchAgain}>
        Look again
      </button>
    </main>
  );
}

export function NoLines({ search }: { search: Search }): JSX.Element {
  const { text, pattern, layout, table } = search;
  const hasRange = Boolean(search.clock && (search.from || search.to));
  const isOneWord = /^[\p{L}\p{N}_.-]{4,}$/u.test(text.trim());
  const number = /^\d+$/.exec(text.trim())?.[0];
  const numbers = current(useRequest((call) => (number ? numberFields(search, call) : undefined), [search])) ?? [];
  const others = table.columns.filter(({ kind }) => targetKinds.includes(kind)).map(({ name }) => name);
  return (
    <div class="nothing" role="status">
      <h2>{text.trim() || pattern || hasRange ? "No line matches" : `${table.label} has no lines`}</h2>
      {text.trim() && (
        <p>
          Searched {layout.targets.map(({ name }) => name).join(", ")} of {table.label},{" "}
          {hasRange ? "in the chosen range" : "over all time"}.
        </p>
      )}
      {number && <p>A plain term looks in text. A number in a field or a column is found by its name.</p>}
      {view.value.live && <p>Waiting for new ones.</p>}
      <p class="actions">
        {hasRange && (
          <button type="button" onClick={() => chooseLast("")}>
            Search all time
          </button>
        )}
        {numbers.length > 0 && (
          <button
            type="button"
            class="primary"
            onClick={() => go({ q: numbers.map((name) => fieldPrefix(name) + number).join(" OR ") })}
          >
            Search the numbers
          </button>
        )}
        {isOneWord && (
          <button type="button" onClick={() => go({ q: `${text.trim()}~1` })}>
            Allow one typing error
          </button>
        )}
        {text.trim() && others.length > layout.targets.length && (
          <button type="button" onClick={() => go({ in: others })}>
            Search every column
          </button>
        )}
      </p>
    </div>
  );
}
