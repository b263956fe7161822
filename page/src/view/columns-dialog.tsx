import type { JSX } from "preact";
import type { Layout } from "../layout";
import { levelKinds, targetKinds, timeKinds } from "../layout";
import { go, toggled } from "../state";
import type { Table } from "../table";
import { Dialog } from "./parts";

const roles = [
  ["time", "Time", timeKinds],
  ["level", "Level", levelKinds],
  ["message", "Message", targetKinds],
] as const;

export function ColumnsDialog({ table, layout, onClose }: { table: Table; layout: Layout; onClose(): void }): JSX.Element {
  const targets = layout.targets.map(({ name }) => name);
  return (
    <Dialog title={`Columns of ${table.label}`} onClose={onClose}>
      <div class="stack">
        {roles.map(([role, title, kinds]) => (
          <label key={role}>
            {title}
            <select
              aria-label={title}
              value={layout[role]?.name ?? ""}
              onChange={({ currentTarget }) => go({ [role]: currentTarget.value })}
            >
              <option value="">None</option>
              {table.columns.map(({ name, kind }) => kinds.includes(kind) && <option key={name}>{name}</option>)}
            </select>
          </label>
        ))}
        <fieldset>
          <legend>Search in</legend>
          {table.columns.map(
            ({ name, kind, isIndexed }) =>
              targetKinds.includes(kind) && (
                <label key={name}>
                  <input type="checkbox" checked={targets.includes(name)} onChange={() => go({ in: toggled(targets, name) })} />{" "}
                  {name} {isIndexed && <span class="badge">indexed</span>}
                </label>
              ),
          )}
        </fieldset>
      </div>
    </Dialog>
  );
}
