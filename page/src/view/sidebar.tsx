// The fields, each of which opens to its top values among all the lines of the search.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Field, topValues } from "../fields";
import { counted, percent } from "../format";
import type { Search } from "../search";
import { go, toggled, view } from "../state";
import { filterByValue } from "../terms";
import { FilterButtons, Icon, IconButton } from "./parts";
import { Failed, Loading, useRequest } from "./request";

const mostFields = 200;

function Values({ search, name, seen }: { search: Search | undefined; name: string; seen: Field[] }): JSX.Element {
  const { value: values, failure, isLoading } = useRequest((call) => search && topValues(search, seen, call), [search]);
  if (failure) return <Failed failure={failure} />;
  if (!values) return <Loading>Counting…</Loading>;
  return (
    <ul class="values" aria-label={`Top values of ${name}`} aria-busy={isLoading}>
      {values.length === 0 && <li class="quiet">No line matches.</li>}
      {values.map(({ value, count, share }) => (
        <li key={value} style={{ "--share": `${share * 100}%` }}>
          <button
            type="button"
            class={value?.startsWith("/") ? "value path" : "value"}
            title={`${value?.slice(0, 500) ?? "None"}: ${counted(count)}`}
            onClick={() => filterByValue(name, value, true)}
          >
            {value ? <bdi>{value.slice(0, 200)}</bdi> : <i>{value === null ? "none" : "empty"}</i>}
          </button>
          <span class="share">{percent(share)}</span>
          <FilterButtons what={`${name} ${value ?? "none"}`} filter={(isWanted) => filterByValue(name, value, isWanted)} />
        </li>
      ))}
    </ul>
  );
}

interface Props {
  /** Missing until its first lines are there, which nothing should hold up. */
  search: Search | undefined;
  fields: Map<string, Field[]>;
  shown: string[];
  open: string[];
}

export function Sidebar({ search, fields, shown, open }: Props): JSX.Element {
  const [wanted, setWanted] = useState("");
  const names = [...fields.keys()].filter((name) => name.toLowerCase().includes(wanted.toLowerCase()));
  return (
    <aside aria-label="Fields">
      <input
        type="search"
        aria-label="Find a field"
        placeholder="Find a field"
        onInput={({ currentTarget }) => setWanted(currentTarget.value)}
      />
      {names.slice(0, mostFields).map((name) => (
        <div key={name} class="field">
          <button
            type="button"
            class="name"
            aria-expanded={open.includes(name)}
            onClick={() => go({ open: toggled(open, name) }, true)}
          >
            <Icon of="right" />
            <span>{name}</span>
          </button>
          <IconButton
            icon="column"
            label={`Column for ${name}`}
            isPressed={shown.includes(name)}
            onClick={() => go({ show: toggled(shown, name) }, true)}
          />
          {open.includes(name) && <Values key={view.value.table} search={search} name={name} seen={fields.get(name) ?? []} />}
        </div>
      ))}
      {names.length > mostFields && <p class="quiet">{counted(names.length - mostFields)} more. Type a part of the name.</p>}
    </aside>
  );
}
