// The search box, with completion of fields and their values.

import type { JSX, TargetedKeyboardEvent } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Failure } from "../api";
import { choicesOf, type Field } from "../fields";
import { go, searchAgain, view } from "../state";
import { fieldPrefix, valueTerm } from "../terms";
import { Icon, Pointed } from "./parts";

/** The character of the query at which a failure is, or 0. */
export function mistakeIn(failure: Failure | undefined): number {
  return Number(/, at character (\d+) of the search query$/.exec(failure?.message ?? "")?.[1] ?? 0);
}

function completions(word: string, fields: Map<string, Field[]>, level: string | undefined): string[] {
  const typed = word.toLowerCase();
  const [, field, start = ""] = /^(.+?):=?"?(.*)$/.exec(typed) ?? [];
  const names = [...fields.keys()];
  const isNamed = (name: string, test: (part: string) => boolean): boolean =>
    test(name.toLowerCase()) || test(name.toLowerCase().replace(/^[^.]*\./, ""));
  if (field === undefined) {
    const levels =
      level && typed
        ? ["error", "warn"].filter((word) => word.startsWith(typed)).map((word) => `${fieldPrefix(level)}${word}* `)
        : [];
    return [...levels, ...names.filter((name) => isNamed(name, (part) => part.startsWith(typed))).map(fieldPrefix)];
  }
  const name = names.find((name) => isNamed(name, (part) => part === field)) ?? "";
  const values = new Set(fields.get(name)?.flatMap(({ value }) => choicesOf(value)));
  return [...values]
    .filter((value) => value.length < 80 && value.toLowerCase().startsWith(start))
    .map((value) => `${valueTerm(name, value)} `);
}

interface Props {
  fields(): Map<string, Field[]>;
  /** The column of levels, if it has words. */
  level: string | undefined;
  failure: Failure | undefined;
}

export function Box({ fields, level, failure }: Props): JSX.Element {
  const { q } = view.value;
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState(q);
  const [offered, setOffered] = useState<string[]>([]);
  const [chosen, setChosen] = useState(-1);
  useLayoutEffect(() => setText(q), [q]);
  useLayoutEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== "/" || (event.target instanceof Element && event.target.matches("input, textarea, select"))) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    input.current?.focus();
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  const wordAtCaret = (box: HTMLInputElement): string =>
    /[^\s(-][^\s(]*$/.exec(box.value.slice(0, box.selectionStart ?? 0).slice(-200))?.[0] ?? "";
  const offer = (list: string[]): void => {
    setOffered(list.slice(0, 10));
    setChosen(-1);
  };
  const typed = (box: HTMLInputElement): void => {
    setText(box.value);
    offer(wordAtCaret(box) ? completions(wordAtCaret(box), fields(), level) : []);
  };
  const complete = (completion: string): void => {
    const box = input.current;
    if (!box) return;
    const caret = box.selectionStart ?? 0;
    box.setRangeText(completion, caret - wordAtCaret(box).length, caret, "end");
    typed(box);
  };
  const onKeyDown = (event: TargetedKeyboardEvent<HTMLInputElement>): void => {
    const completion = offered[event.key === "Tab" && !event.shiftKey ? Math.max(chosen, 0) : chosen];
    if (event.key === "ArrowDown" && offered.length === 0) offer(completions(wordAtCaret(event.currentTarget), fields(), level));
    else if (event.key === "ArrowDown") setChosen((chosen + 1) % offered.length);
    else if (event.key === "ArrowUp") setChosen(Math.max(-1, chosen - 1));
    else if (event.key === "Escape") offer([]);
    else if ((event.key === "Enter" || event.key === "Tab") && completion) complete(completion);
    else return;
    event.preventDefault();
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    offer([]);
    const typedText = input.current?.value ?? "";
    if (typedText === q) searchAgain();
    go({ q: typedText, ...(view.value.tab === "sql" && { sql: "" }) });
  };

  const mistake = mistakeIn(failure);
  return (
    <form class="box" onSubmit={submit}>
      <Icon of="search" />
      <input
        ref={input}
        value={text}
        role="combobox"
        aria-label="Search"
        aria-autocomplete="list"
        aria-controls="completions"
        aria-expanded={offered.length > 0}
        aria-activedescendant={chosen >= 0 ? `completion-${chosen}` : undefined}
        aria-invalid={mistake > 0}
        placeholder='An id, or: timeout -healthz level:error "pool is full"'
        enterkeyhint="search"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onInput={(event) => typed(event.currentTarget)}
        onKeyDown={onKeyDown}
        onBlur={() => offer([])}
      />
      <button type="submit" class="primary">
        Search
      </button>
      <div id="completions" class="dropped" role="listbox" aria-label="Completions" hidden={offered.length === 0}>
        {offered.map((completion, i) => (
          <div
            key={completion}
            id={`completion-${i}`}
            role="option"
            tabIndex={-1}
            aria-selected={i === chosen}
            onMouseDown={(event) => {
              event.preventDefault(); // the box keeps the focus
              complete(completion);
            }}
          >
            {completion}
          </div>
        ))}
      </div>
      {mistake > 0 && text === q && (
        <div class="dropped mistake">
          <Pointed text={q} position={mistake} />
        </div>
      )}
    </form>
  );
}
