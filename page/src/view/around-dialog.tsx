import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { parseHit, readAround } from "../around";
import type { Search } from "../search";
import { go, toggled, view } from "../state";
import { LineRow } from "./line";
import { moveByKey } from "./list";
import { Dialog } from "./parts";
import { Failed, Loading, useRequest } from "./request";
import { WordMenu } from "./words";

const moreLines = 50;

export function AroundDialog({ search: latest, shown }: { search: Search; shown: string[] }): JSX.Element {
  const search = useMemo(() => latest, [latest.startedAt]); // the tail must not move what is being read
  const { around } = view.value;
  const origins = search.layout.origins.map(({ name }) => name);
  const same = view.value.same?.filter((name) => origins.includes(name)) ?? origins.slice(0, 1);
  const [limit, setLimit] = useState(moreLines);
  const list = useRef<HTMLElement>(null);
  const { value, failure } = useRequest(
    async (call) => {
      const hit = parseHit(around);
      return { values: hit.origins, neighbours: await readAround(search, hit, same, limit, call) };
    },
    [search, around, same.join("\n"), limit],
  );
  useLayoutEffect(() => {
    if (limit === moreLines) list.current?.querySelector(".hit")?.scrollIntoView({ block: "center" });
  }, [value]);
  const more = (
    <button type="button" class="link more" onClick={() => setLimit(limit + moreLines)}>
      More lines
    </button>
  );
  const { lines = [], hit, hasOlder, hasNewer } = value?.neighbours ?? {};
  return (
    <Dialog title="Lines around" isWide onClose={() => go({ around: "" })}>
      <p class="note">
        Oldest first, whether or not they match.
        {origins.map((name) => (
          <label key={name}>
            <input type="checkbox" checked={same.includes(name)} onChange={() => go({ same: toggled(same, name) }, true)} /> Same{" "}
            {name} <code>{value?.values[name]}</code>
          </label>
        ))}
      </p>
      <section ref={list} class="list wrapped" aria-label="Lines around the hit" onKeyDown={moveByKey}>
        {failure ? <Failed failure={failure} /> : !value && <Loading>Reading…</Loading>}
        {hasOlder && more}
        {lines.map((line, i) => (
          <LineRow
            key={i - lines.indexOf(hit ?? line)}
            search={search}
            line={line}
            shown={shown.filter((name) => !same.includes(name))}
            isHit={line === hit}
          />
        ))}
        {hasNewer && more}
      </section>
      <WordMenu />
    </Dialog>
  );
}
