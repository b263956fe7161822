// All that is below the search box.

import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Feed } from "../feed";
import { plural } from "../format";
import type { Search } from "../search";
import { go, view } from "../state";
import { countVolume, type Volume } from "../volume";
import { AroundDialog } from "./around-dialog";
import { Cost, IndexOffer, Remarks } from "./cost";
import { NoLines } from "./empty";
import { ExportDialog } from "./export-dialog";
import { Histogram } from "./histogram";
import { List } from "./list";
import { Icon, IconButton } from "./parts";
import { PatternList, PatternText } from "./pattern-list";
import { Failed, Loading, type Outcome, useRequest } from "./request";
import { Sidebar } from "./sidebar";
import { SqlPane } from "./sql-pane";
import { WordMenu } from "./words";

const tabs = { "": "Lines", patterns: "Patterns", sql: "SQL" };
/** The tail's lines are counted in again after so many times as long as the last count took. */
const recountFactor = 5;

/** Counts once the first lines are there, and follows the tail. It also returns the search that it counts. */
function useVolume(feed: Feed): [Outcome<Volume & { feed: Feed }>, Search] {
  const [followed, setFollowed] = useState({ feed, search: feed.search });
  const search = followed.feed === feed ? followed.search : feed.search;
  const isDue = feed.first.value !== undefined;
  const outcome = useRequest(
    (call) => {
      const start = performance.now();
      return isDue
        ? countVolume(search, call).then((volume) => ({ ...volume, feed, took: performance.now() - start }))
        : undefined;
    },
    [search, isDue],
  );
  const isBehind = !outcome.isLoading && feed.latest.value !== search;
  useLayoutEffect(() => {
    if (!isBehind) return;
    const timer = setTimeout(
      () => setFollowed({ feed, search: feed.latest.value }),
      recountFactor * (outcome.value?.took ?? 1000),
    );
    return () => clearTimeout(timer);
  }, [feed, isBehind]);
  return [outcome, search];
}

export function Results({ feed, onIndexMade }: { feed: Feed; onIndexMade(): void }): JSX.Element {
  const search = feed.latest.value;
  const { layout } = search;
  const { tab, pattern, wrap, around } = view.value;
  const [isExporting, setExporting] = useState(false);
  const [showsFields, setShowsFields] = useState(false);
  const first = feed.first.value;
  const hasFailed = Boolean(feed.failure.value && !first);
  const [volume, counted] = useVolume(feed);
  const isCounted = volume.value?.feed === feed;
  const fields = useMemo(() => feed.fields(), [feed, first, volume.value]);
  const shown = view.value.show ?? layout.origins.slice(0, 1).map(({ name }) => name);
  const open = view.value.open ?? [layout.level, layout.origins[0]].flatMap((column) => column?.name ?? []);
  const empty = <NoLines search={search} />;
  return (
    <div class={showsFields ? "results with-fields" : "results"}>
      <Sidebar search={first && counted} fields={fields} shown={shown} open={hasFailed ? [] : open} />
      <main>
        {search.clock && !hasFailed && (
          <div class="volume" aria-busy={!isCounted}>
            {volume.failure && <Failed failure={volume.failure} />}
            {volume.value && volume.value.bars.length > 0 && <Histogram volume={volume.value} />}
            {!volume.value && !volume.failure && <Loading>Counting lines over time…</Loading>}
          </div>
        )}
        <nav aria-label="Views">
          {Object.entries(tabs).map(([key, title]) => (
            <button
              key={key}
              type="button"
              class="tab"
              aria-pressed={key === (tab in tabs ? tab : "")}
              onClick={() => go({ tab: key })}
            >
              {title}
            </button>
          ))}
          <p class="summary" role="status">
            {isCounted && volume.value && <b>{plural(volume.value.total, "line")}</b>}
            {first && <Cost {...first} />}
            <span class="narrow-only quiet"> · {search.zone}</span>
          </p>
          <button type="button" class="narrow-only" aria-pressed={showsFields} onClick={() => setShowsFields(!showsFields)}>
            Fields
          </button>
          <button
            type="button"
            class="wide-only"
            aria-pressed={Boolean(wrap)}
            onClick={() => go({ wrap: wrap ? "" : "1" }, true)}
          >
            Wrap
          </button>
          <button type="button" aria-label="Export" onClick={() => setExporting(true)}>
            <Icon of="download" /> <span class="wide-only">Export</span>
          </button>
        </nav>
        {pattern && (
          <p class="chip">
            <span>Pattern</span>
            <code>
              <PatternText text={pattern} />
            </code>
            <IconButton icon="close" label="Remove the pattern" onClick={() => go({ pattern: "" })} />
          </p>
        )}
        {search.text.trim() && <IndexOffer key={search.table.label} search={search} onMade={onIndexMade} />}
        {first && layout.targets.every(({ isIndexed }) => isIndexed) && <Remarks done={first.done} />}
        {tab === "patterns" && <PatternList search={search} empty={empty} />}
        {tab === "sql" && <SqlPane search={search} />}
        {tab !== "patterns" && tab !== "sql" && <List key={feed} feed={feed} shown={shown} empty={empty} />}
        <WordMenu />
      </main>
      {around && <AroundDialog key={around} search={search} shown={shown} />}
      {isExporting && <ExportDialog search={search} onClose={() => setExporting(false)} />}
    </div>
  );
}
