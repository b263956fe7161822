// One log line, which opens to its fields.

import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { textOf } from "../api";
import { hitOf } from "../around";
import { choicesOf, type Field, fieldsOf } from "../fields";
import { wallClock } from "../format";
import { severityOf } from "../levels";
import type { Line } from "../lines";
import type { Search } from "../search";
import { go } from "../state";
import { filterByValue } from "../terms";
import { CopyButton, FilterButtons, Icon } from "./parts";

/** Of a closed line, no more is put on the page. */
const closedCharacters = 1000;

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours start with one
const terminalColours = /\x1b\[[\d;]*m/g;

function marked(text: string, marks: string[]): ComponentChildren {
  const plain = text.replace(terminalColours, "");
  if (marks.length === 0) return plain;
  const any = marks.toSorted((a, b) => b.length - a.length).map((mark) => mark.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  return plain.split(new RegExp(`(${any.join("|")})`)).map((part, i) => (i % 2 ? <mark key={i}>{part}</mark> : part));
}

/** The start of a text, or the part with the first mark if that would be out of sight. */
function excerpt(text: string, marks: string[], sight: number, length: number): string {
  const first = Math.min(...marks.map((mark) => text.indexOf(mark)).filter((at) => at >= 0));
  const start = first > sight && first < text.length ? first - Math.floor(sight / 3) : 0;
  return (start > 0 ? "…" : "") + text.slice(start, start + length) + (text.length > start + length ? "…" : "");
}

interface Props {
  search: Search;
  line: Line;
  /** The fields that have a column. */
  shown: string[];
  isHit?: boolean;
}

export function LineRow({ search, line, shown, isHit }: Props): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const { level, message, targets } = search.layout;
  const fields = fieldsOf(line);
  const levelText = textOf(level && line.values.get(level.name));
  const text = textOf(message ? line.values.get(message.name) : Object.fromEntries(line.values));
  const hasMark = (field: Field): boolean => line.marks.some((mark) => textOf(field.value).includes(mark));
  const elsewhere = fields.filter(
    (field) =>
      field.column !== message?.name &&
      !shown.includes(field.name) &&
      targets.some(({ name }) => name === field.column) &&
      hasMark(field),
  );
  return (
    <div class={`line ${severityOf(levelText)}${isHit ? " hit" : ""}`}>
      <button
        type="button"
        class="opener"
        aria-expanded={isOpen}
        aria-label={search.clock ? undefined : "Fields"}
        onClick={() => setOpen(!isOpen)}
      >
        <Icon of="right" />
        {search.clock && <time>{wallClock(line.time) || "no time"}</time>}
        {level && <span class="level">{levelText}</span>}
      </button>
      {shown.map((name) => {
        const value = textOf(fields.find((field) => field.name === name)?.value).slice(0, closedCharacters);
        return (
          <span key={name} class="cell" title={`${name}: ${value}`}>
            <bdi>{marked(value, line.marks)}</bdi>
          </span>
        );
      })}
      <div class="message">
        {elsewhere.slice(0, 2).map((field) => (
          <span key={field.name} class="elsewhere">
            <b>{field.name}</b> {marked(excerpt(textOf(field.value), line.marks, 12, 40), line.marks)}
          </span>
        ))}
        <span class={message && targets.includes(message) ? "text words" : "text"}>
          {marked(excerpt(text, line.marks, 160, closedCharacters), line.marks)}
        </span>
      </div>
      {isOpen && <Details search={search} line={line} fields={fields} />}
    </div>
  );
}

function Details({ search, line, fields }: { search: Search; line: Line; fields: Field[] }): JSX.Element {
  const isProse = (text: string): boolean => text.length > 200 || text.includes("\n");
  return (
    <div class="details">
      <dl>
        {fields
          .filter(({ value }) => value !== null)
          .map(({ name, column, value }) => {
            const choices = choicesOf(value);
            const isSearched =
              search.layout.targets.some((target) => target.name === column) &&
              [value].flat().every((item) => typeof item === "string");
            return (
              <div key={name}>
                <dt>{name}</dt>
                <dd>
                  {choices.length === 0 && <span class="text">{marked(JSON.stringify(value, null, 2), line.marks)}</span>}
                  {choices.map((choice) => (
                    <span key={choice} class="choice">
                      <span class={isSearched ? "text words" : "text"}>{marked(choice, line.marks)}</span>
                      {!isProse(choice) && (
                        <FilterButtons what={`${name} ${choice}`} filter={(isWanted) => filterByValue(name, choice, isWanted)} />
                      )}
                    </span>
                  ))}
                </dd>
              </div>
            );
          })}
      </dl>
      <p class="actions">
        <button type="button" onClick={() => go({ around: JSON.stringify(hitOf(search, line)) })}>
          Lines around
        </button>
        <CopyButton label="Copy as JSON" text={() => JSON.stringify(Object.fromEntries(line.values))} />
      </p>
    </div>
  );
}
