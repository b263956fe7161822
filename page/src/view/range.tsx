// The time range, and the zone that everything follows.

import type { JSX, TargetedSubmitEvent } from "preact";
import { useMemo, useState } from "preact/hooks";
import { query } from "../api";
import { wallClock } from "../format";
import type { Search } from "../search";
import { sql } from "../sql";
import { go, localZone, view } from "../state";
import { Dialog } from "./parts";
import { Failed, useRequest } from "./request";

const lengths = ["5 minutes", "15 minutes", "1 hour", "6 hours", "24 hours", "7 days", "30 days"];

export function chooseLast(last: string): void {
  go({ last, from: "", to: "" });
}

export function chooseRange(from: string, to: string): void {
  go({ last: "", from, to, live: "" });
}

function shown(instant: string | null | undefined): string {
  return wallClock(instant ?? null).replace(/\.000$/, "");
}

function title(search: Search | undefined): string {
  if (!search) return "…";
  const [from, to] = [shown(search.from), shown(search.to)];
  return `${from || "Start"} to ${(from.slice(0, 10) === to.slice(0, 10) ? to.slice(11) : to) || "now"}`;
}

export function RangePicker({ search }: { search: Search | undefined }): JSX.Element {
  const { last, from, to, zone } = view.value;
  const [isEditing, setEditing] = useState(false);
  const zones = useMemo(
    () =>
      [...new Set([localZone, "UTC", zone, ...Intl.supportedValuesOf("timeZone")])].map((name) => (
        <option key={name}>{name}</option>
      )),
    [zone],
  );
  const isFixed = !last && Boolean(from || to);
  return (
    <>
      <select
        aria-label="Time range"
        value={isFixed ? "fixed" : last}
        disabled={search && !search.clock}
        onChange={({ currentTarget: { value } }) => (value === "edit" ? setEditing(true) : chooseLast(value))}
      >
        {isFixed && <option value="fixed">{title(search)}</option>}
        <option value="">All time</option>
        {[...new Set([...lengths, last])].filter(Boolean).map((length) => (
          <option key={length} value={length}>
            Last {length.replace(/^1 /, "")}
          </option>
        ))}
        <option value="edit">From and to…</option>
      </select>
      <select
        class="zone"
        aria-label="Time zone"
        value={zone}
        onChange={({ currentTarget }) => go({ zone: currentTarget.value })}
      >
        {zones}
      </select>
      {isEditing && <RangeDialog search={search} onClose={() => setEditing(false)} />}
    </>
  );
}

function RangeDialog({ search, onClose }: { search: Search | undefined; onClose(): void }): JSX.Element {
  const [typed, setTyped] = useState<FormData>();
  // The server reads the times, so that one can be pasted from anywhere. The URL gets instants, which no zone changes.
  const { failure } = useRequest(
    async (call) => {
      if (!typed) return;
      const instant = (key: string) => sql`${String(typed.get(key)).trim() || null}::timestamptz`;
      const [from, to] =
        (await query<[string | null, string | null]>(sql`SELECT ${instant("from")}, ${instant("to")}`.statement, call))[0] ?? [];
      if (from && to && Date.parse(from) > Date.parse(to)) chooseRange(to, from);
      else chooseRange(from ?? "", to ?? "");
      onClose();
    },
    [typed],
  );
  const submit = (event: TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    setTyped(new FormData(event.currentTarget));
  };
  return (
    <Dialog title="Time range" onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        <label>
          From <input name="from" defaultValue={shown(search?.from)} placeholder="2026-03-05 10:00" />
        </label>
        <label>
          To <input name="to" defaultValue={shown(search?.to)} placeholder="now" />
        </label>
        <p class="quiet">A time without an offset is in {view.value.zone}. Either can be left empty.</p>
        {failure && <Failed failure={failure} retry={null} />}
        <button type="submit" class="primary">
          Apply
        </button>
      </form>
    </Dialog>
  );
}
