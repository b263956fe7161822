// Past and saved searches, which the browser keeps.

import { type Signal, signal } from "@preact/signals";

export interface Kept {
  title: string;
  link: string;
}

const mostPast = 50;

class Shelf {
  readonly items: Signal<Kept[]>;

  constructor(
    private readonly key: string,
    private readonly limit: number,
  ) {
    this.items = signal(this.read());
  }

  /** It takes the place of one with the same title. */
  add(item: Kept): void {
    this.write([item, ...this.without(item)].slice(0, this.limit));
  }

  remove(item: Kept): void {
    this.write(this.without(item));
  }

  /** Reads again, since another tab may have added some. */
  private without(item: Kept): Kept[] {
    return this.read().filter(({ title }) => title !== item.title);
  }

  private read(): Kept[] {
    try {
      return JSON.parse(localStorage.getItem(this.key) ?? "[]");
    } catch {
      return this.items?.value ?? []; // storage is turned off, so they last as long as the page
    }
  }

  private write(items: Kept[]): void {
    this.items.value = items;
    try {
      localStorage.setItem(this.key, JSON.stringify(items));
    } catch {
      // As in read.
    }
  }
}

export const past = new Shelf("pgsearch.history.1", mostPast);
export const saved = new Shelf("pgsearch.saved.1", Number.POSITIVE_INFINITY);
