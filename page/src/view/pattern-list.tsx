import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { counted, percent, plural } from "../format";
import { severities } from "../levels";
import { findPatterns, hasGrown, type Pattern } from "../patterns";
import type { Search } from "../search";
import { go } from "../state";
import { chooseLast } from "./range";
import { current, Failed, Loading, useRequest } from "./request";

export function PatternText({ text }: { text: string }): JSX.Element {
  return (
    <>
      {text
        .slice(0, 1000)
        .split(/(<\*>)/)
        .map((part, i) => (i % 2 ? <var key={i}>{part}</var> : part))}
    </>
  );
}

function Change({ pattern }: { pattern: Pattern }): JSX.Element {
  const ratio = pattern.count / pattern.before;
  if (pattern.before === 0) return <span class="badge new">new</span>;
  if (hasGrown(pattern)) return <span class="badge grew">grew ×{Number(ratio.toPrecision(2))}</span>;
  return <span class="quiet">{(ratio - 1).toLocaleString("en", { style: "percent", signDisplay: "exceptZero" })}</span>;
}

export function PatternList({ search, empty }: { search: Search; empty: JSX.Element }): JSX.Element {
  const outcome = useRequest((call) => findPatterns(search, call), [search]);
  const [changesFirst, setChangesFirst] = useState(true);
  const patterns = current(outcome);
  if (outcome.failure) return <Failed failure={outcome.failure} />;
  if (!patterns) return <Loading>Grouping all the lines of this search…</Loading>;
  if (patterns.list.length === 0)
    return search.layout.message ? empty : <p class="end">Choose a message column to see patterns.</p>;

  const compares = Boolean(patterns.totalBefore);
  const hasChanged = (pattern: Pattern): boolean => compares && changesFirst && (hasGrown(pattern) || pattern.before === 0);
  const place = (pattern: Pattern): number => (hasChanged(pattern) ? severities.indexOf(pattern.severity) : severities.length);
  return (
    <section class="scrolls" aria-label="Patterns">
      <p class="note">
        {plural(patterns.different, "pattern")}
        {patterns.list.length < patterns.different && `, of which ${patterns.list.length} are listed`}.{" "}
        {compares && (
          <label>
            <input type="checkbox" checked={changesFirst} onChange={() => setChangesFirst(!changesFirst)} /> New and grown ones
            first, against as long a period just before
          </label>
        )}
        {patterns.totalBefore === 0 && "The period before has no such lines to compare with."}
        {patterns.totalBefore === undefined && search.clock && (
          <>
            To see which are new or grew, choose a range, such as the{" "}
            <button type="button" class="link" onClick={() => chooseLast("1 hour")}>
              last hour
            </button>
            .
          </>
        )}
      </p>
      <table class="patterns">
        <thead>
          <tr>
            <th>Lines</th>
            <th>Share</th>
            {compares && <th>Change</th>}
            <th>Pattern</th>
          </tr>
        </thead>
        <tbody>
          {patterns.list
            .toSorted((a, b) => place(a) - place(b))
            .map((pattern) => (
              <tr key={pattern.text} class={pattern.severity}>
                <td>{counted(pattern.count)}</td>
                <td class="quiet">{percent(pattern.count / patterns.total)}</td>
                {compares && (
                  <td title={`${plural(pattern.before, "line")} before`}>
                    <Change pattern={pattern} />
                  </td>
                )}
                <td>
                  <button type="button" disabled={!pattern.text} onClick={() => go({ pattern: pattern.text, tab: "" })}>
                    {pattern.text ? <PatternText text={pattern.text} /> : <i>empty</i>}
                  </button>
                </td>
              </tr>
            ))}
        </tbody>
      </table>
    </section>
  );
}
