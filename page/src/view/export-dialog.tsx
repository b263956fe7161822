import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { download, type Format } from "../download";
import { plural } from "../format";
import { allMatches, type Search } from "../search";
import { view } from "../state";
import { Dialog } from "./parts";
import { Failed, Loading, useRequest } from "./request";
import { approved } from "./sql-pane";

export function ExportDialog({ search, onClose }: { search: Search; onClose(): void }): JSX.Element {
  const { tab, sql } = view.value;
  const isEdited = tab === "sql" && approved.has(sql);
  const [order, setOrder] = useState<{ format: Format }>();
  const [progress, setProgress] = useState(0);
  const {
    value: rows,
    failure,
    isLoading,
  } = useRequest(
    (call) => {
      setProgress(0);
      return (
        order &&
        download(
          isEdited ? { sql, parameters: [] } : allMatches(search).statement,
          search.table.name,
          order.format,
          call,
          setProgress,
        )
      );
    },
    [order],
  );
  return (
    <Dialog title="Export" onClose={onClose}>
      <div class="stack">
        <p>{isEdited ? "All the rows of the SQL that you ran." : "All the lines that match, with all their columns."}</p>
        <p class="actions">
          <button type="button" onClick={() => setOrder({ format: "csv" })}>
            CSV
          </button>
          <button type="button" onClick={() => setOrder({ format: "jsonl" })}>
            JSON Lines
          </button>
        </p>
        {order && isLoading && <Loading>{plural(progress, "row")} so far. Closing this stops it.</Loading>}
        {failure && <Failed failure={failure} retry={null} />}
        {!isLoading && rows !== undefined && <p role="status">Saved {plural(rows, "row")}.</p>}
      </div>
    </Dialog>
  );
}
