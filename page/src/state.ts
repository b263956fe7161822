// What the page shows. All of it is in the URL.

import { signal } from "@preact/signals";

const texts = ["table", "q", "last", "from", "to", "zone", "tab", "pattern", "sql", "around", "live", "wrap"] as const;
/** Missing means the guess, and empty means none. */
const choices = ["time", "level", "message"] as const;
const lists = ["in", "show", "open", "same"] as const;

export type View = Record<(typeof texts)[number], string> &
  Record<(typeof choices)[number], string | undefined> &
  Record<(typeof lists)[number], string[] | undefined>;

export const localZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Browsers list some zones under other names than they take. An offset is no zone, since the server reads its sign as POSIX does. */
function isZone(name: string): boolean {
  try {
    return /^[a-z]/i.test(name) && Boolean(Intl.DateTimeFormat("en", { timeZone: name }));
  } catch {
    return false;
  }
}

export function viewOf(search: string): View {
  const given = new URLSearchParams(search);
  const read: View = Object.fromEntries([
    ...texts.map((key) => [key, given.get(key) ?? ""]),
    ...choices.map((key) => [key, given.get(key) ?? undefined]),
    ...lists.map((key) => [key, given.has(key) ? given.getAll(key).filter(Boolean) : undefined]),
  ]);
  return { ...read, zone: isZone(read.zone) ? read.zone : localZone };
}

export function linkTo(shown: View): string {
  const link = new URLSearchParams();
  for (const key of texts) if (shown[key]) link.set(key, shown[key]);
  for (const key of [...choices, ...lists]) {
    const values = [shown[key] ?? []].flat();
    for (const value of shown[key]?.length === 0 ? [""] : values) link.append(key, value);
  }
  return `?${link}`;
}

export const view = signal(viewOf(location.search));
/** Counts the requests to search again. */
export const attempt = signal(0);

addEventListener("popstate", () => {
  view.value = viewOf(location.search);
});

/** Changes the view. A slight change adds no step for Back. */
export function go(change: Partial<View>, isSlight = false): void {
  const next = { ...view.value, ...change };
  const isSame = linkTo(next) === linkTo(view.value);
  history[isSlight || isSame ? "replaceState" : "pushState"](null, "", linkTo(next));
  view.value = next;
}

export function searchAgain(): void {
  attempt.value++;
}

export function toggled(list: string[], item: string): string[] {
  return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}
