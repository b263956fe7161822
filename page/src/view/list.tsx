// The lines of a search, which scroll without end, and their live tail.

import type { JSX, RefObject, TargetedKeyboardEvent } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { failureOf } from "../api";
import type { Feed, Page } from "../feed";
import type { Search } from "../search";
import { searchAgain, view } from "../state";
import { mistakeIn } from "./box";
import { LineRow } from "./line";
import { Failed, Loading } from "./request";

/** How near to an end, in pixels, the next page is read. */
const reach = 1200;
const tailInterval = 1000;

export function moveByKey(event: TargetedKeyboardEvent<HTMLElement>): void {
  const move = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
  if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  const openers = [...event.currentTarget.querySelectorAll<HTMLElement>(".opener")];
  openers[openers.findIndex((opener) => opener.parentElement?.contains(document.activeElement)) + move]?.focus();
}

function PageRows({ search, page, shown }: { search: Search; page: Page; shown: string[] }): JSX.Element {
  return useMemo(
    () => (
      <div data-page={page.id} class={page.place.added ? "arrived" : ""}>
        {page.lines.map((line, i) => (
          <LineRow key={i} search={search} line={line} shown={shown} />
        ))}
      </div>
    ),
    [page, shown.join("\n")],
  );
}

const paused = "Paused while you read. New lines wait at the top.";

/** Returns what keeps the tail from showing new lines, if anything does. */
function useTail(feed: Feed, list: RefObject<HTMLElement | null>, isLive: boolean): string {
  const [hindrance, setHindrance] = useState("");
  useLayoutEffect(() => {
    if (!isLive) return;
    const timer = setInterval(() => {
      if (feed.hasNewer || (list.current?.scrollTop ?? 0) > 40 || list.current?.querySelector(".details")) {
        setHindrance(paused);
        return;
      }
      feed.tail().then(
        () => setHindrance(""),
        (cause) => setHindrance(`The tail is held up, and keeps trying: ${failureOf(cause).message}`),
      );
    }, tailInterval);
    return () => clearInterval(timer);
  }, [feed, isLive]);
  return isLive ? hindrance : "";
}

export function List({ feed, shown, empty }: { feed: Feed; shown: string[]; empty: JSX.Element }): JSX.Element {
  const list = useRef<HTMLElement>(null);
  const [pages, failure] = [feed.pages.value, feed.failure.value];
  const hindrance = useTail(feed, list, Boolean(view.value.live));
  const fill = (): void => {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = list.current ?? {};
    if (feed.hasOlder && scrollHeight - scrollTop - clientHeight < reach) void feed.older();
    else if (feed.hasNewer && scrollTop < reach) void feed.newer();
  };

  // When pages come and go above it, a page that stays must not move on the screen.
  const stays = [...(list.current?.querySelectorAll<HTMLElement>("[data-page]") ?? [])].find((element) =>
    pages.some(({ id }) => String(id) === element.dataset.page),
  );
  const wasAt = stays ? stays.offsetTop - (list.current?.scrollTop ?? 0) : 0;
  useLayoutEffect(() => {
    if (list.current && stays && !feed.hasArrivals && stays.offsetTop - list.current.scrollTop !== wasAt) {
      list.current.scrollTop = stays.offsetTop - wasAt;
    }
    fill();
  }, [pages]);

  return (
    <>
      {(hindrance || feed.hasNewer) && (
        <p class="floating" role="status">
          {hindrance}{" "}
          <button type="button" class="link" onClick={() => (hindrance && hindrance !== paused ? searchAgain() : feed.rewind())}>
            Back to the newest
          </button>
        </p>
      )}
      <section
        ref={list}
        class={view.value.wrap ? "list wrapped" : "list"}
        aria-label="Lines"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        tabIndex={0}
        onScroll={fill}
        onKeyDown={moveByKey}
      >
        {pages.map((page) => (
          <PageRows key={page.id} search={feed.search} page={page} shown={shown} />
        ))}
        {failure && <Failed failure={failure} retry={mistakeIn(failure) ? null : searchAgain} />}
        {!failure && feed.hasOlder && (
          <Loading>
            {pages.length > 0 ? "Reading older lines…" : "Searching…"}{" "}
            <button type="button" class="link" onClick={() => feed.stop()}>
              Stop
            </button>
          </Loading>
        )}
        {!failure && !feed.hasOlder && (pages.length > 0 ? <p class="end">No older line matches.</p> : empty)}
      </section>
    </>
  );
}
