// A window on all the lines of a search. Pages that leave it are forgotten but for where they start, and are read
// again when they come back. What the table gains goes on top, whatever its times are.

import { batch, type Signal, signal } from "@preact/signals";
import { type Call, type Done, Failure, failureOf, query } from "./api";
import { type Field, knownFields } from "./fields";
import { after, type Line, readLines, type Start } from "./lines";
import { appended, newestVersion, type Search, source } from "./search";
import { sql } from "./sql";

const pageLines = 100;
const keptLines = 400;

interface Place extends Start {
  /** The versions between which the lines were added, if that was after the search began. */
  added?: [string, string];
  /** The next page has been noted, or there is none. */
  isFollowed?: boolean;
}

export interface Page {
  id: number;
  place: Place;
  lines: Line[];
}

export class Feed {
  readonly pages = signal<Page[]>([]);
  readonly first = signal<{ done: Done; milliseconds: number } | undefined>(undefined);
  readonly failure = signal<Failure | undefined>(undefined);
  /** The last change put lines that have just arrived on top. */
  hasArrivals = false;
  /** The search as of the last lines that arrived. */
  readonly latest: Signal<Search>;

  /** The nearest of each is last. */
  private readonly above: Place[] = [];
  private readonly below: Place[] = [{ skip: 0 }];
  private readonly running = new AbortController();
  private readonly call: Call;
  /** The newest version that the tail has seen. */
  private version: string | null;
  private isBusy = false;
  private lastID = 0;

  constructor(readonly search: Search) {
    this.version = search.version;
    this.latest = signal(search);
    this.call = { signal: this.running.signal, zone: search.zone };
  }

  get hasOlder(): boolean {
    return this.below.length > 0;
  }

  get hasNewer(): boolean {
    return this.above.length > 0;
  }

  /** Those of the lines in the window. */
  fields(): Map<string, Field[]> {
    const lines = this.pages.peek().flatMap((page) => page.lines);
    return knownFields(this.search, lines);
  }

  close(): void {
    this.running.abort();
  }

  stop(): void {
    this.close();
    this.failure.value = new Failure("The search was stopped.");
  }

  older(): Promise<void> {
    return this.step(async () => {
      const place = this.below.at(-1);
      if (!place) return;
      const [page, done] = await this.read(place);
      this.below.pop();
      this.follow(page);
      const pages = [...this.pages.value, page].filter(({ lines }) => lines.length > 0);
      while (count(pages.slice(1)) >= keptLines) this.above.push(...pages.splice(0, 1).map(placeOf));
      return () => {
        this.show(pages, false);
        this.first.value ??= { done, milliseconds: performance.now() - this.search.startedAt };
      };
    });
  }

  newer(): Promise<void> {
    return this.step(async () => {
      const place = this.above.at(-1);
      if (!place) return;
      const [page] = await this.read(place);
      this.above.pop();
      return () => this.show(this.withFirst(page), false);
    });
  }

  rewind(): Promise<void> {
    return this.step(async () => () => {
      this.below.push(...this.pages.value.map(placeOf).reverse(), ...this.above.splice(0).reverse());
      this.show([], false);
    });
  }

  /** Takes in what has been committed since the last call. A failure leaves it to the next. */
  async tail(): Promise<void> {
    const since = this.version;
    if (this.isBusy || this.hasNewer || since === null) return;
    this.isBusy = true;
    try {
      const until = String((await query(sql`SELECT ${newestVersion(this.search.table)}`.statement, this.call))[0]?.[0]);
      if (until === since) return;
      const [page] = await this.read({ added: [since, until], skip: 0 });
      this.version = until;
      if (page.lines.length > 0) this.latest.value = { ...this.search, version: until };
      if (page.lines.length === pageLines) {
        // The rest of these lines must come between them and the window's.
        this.below.push(...this.pages.value.map(placeOf).reverse());
        this.follow(page);
        this.show([page], true);
      } else if (page.lines.length > 0) {
        this.show(this.withFirst(page), true);
      }
    } finally {
      this.isBusy = false;
      this.pages.value = [...this.pages.value]; // the list may have asked for a page meanwhile
    }
  }

  private async step(work: () => Promise<(() => void) | undefined>): Promise<void> {
    if (this.isBusy || this.failure.value) return;
    this.isBusy = true;
    try {
      const show = await work();
      this.isBusy = false;
      if (show) batch(show);
    } catch (cause) {
      this.isBusy = false;
      if (!this.call.signal.aborted) this.failure.value = failureOf(cause);
    }
  }

  private async read(place: Place): Promise<[Page, Done]> {
    const search = place.added ? { ...this.search, from: null, to: null } : this.search;
    const from = place.added ? appended(search, ...place.added) : source(search);
    const [lines, done] = await readLines(search, { ...place, from, limit: pageLines }, this.call);
    return [{ id: ++this.lastID, place, lines }, done];
  }

  private follow({ place, lines }: Page): void {
    if (lines.length === pageLines && !place.isFollowed) this.below.push({ ...place, ...after(place, lines) });
    place.isFollowed = true;
  }

  private withFirst(page: Page): Page[] {
    const pages = [page, ...this.pages.value];
    while (count(pages.slice(0, -1)) >= keptLines) this.below.push(...pages.splice(-1).map(placeOf));
    return pages;
  }

  private show(pages: Page[], hasArrivals: boolean): void {
    this.hasArrivals = hasArrivals;
    this.pages.value = pages;
  }
}

function count(pages: Page[]): number {
  return pages.reduce((sum, page) => sum + page.lines.length, 0);
}

function placeOf(page: Page): Place {
  return page.place;
}
