// Guesses what each column of a table is for.

import { textOf } from "./api";
import { severityOf } from "./levels";
import type { View } from "./state";
import type { Column, Kind, Table } from "./table";

export interface Layout {
  time: Column | undefined;
  level: Column | undefined;
  message: Column | undefined;
  /** Where plain terms are sought. */
  targets: Column[];
  /** What tells one writer's lines from another's. */
  origins: Column[];
}

export const timeKinds: Kind[] = ["timestamptz", "timestamp", "date", "integer", "number", "text"];
export const levelKinds: Kind[] = ["text", "integer"];
export const targetKinds: Kind[] = ["text", "nested"];

const timeNames = /^[@_]?(event_?time|timestamp|time|ts|datetime|log_?time|time_?unix_?nano)$/i;
const levelNames = /^(level|severity(_?text)?|log[_.]?level|lvl|level_?name)$/i;
const messageNames = /^_?(message|msg|body|log|raw|line|text|content)$/i;
const originNames = /^(source|service(_?name)?|app|application|host(_?name)?|pod|container|logger|stream)$/i;

function among(table: Table, kinds: Kind[]): Column[] {
  return table.columns.filter((column) => kinds.includes(column.kind));
}

function named(columns: Column[], names: RegExp): Column | undefined {
  return columns.find((column) => names.test(column.name));
}

function mostAre(column: Column, test: (text: string) => boolean): boolean {
  return column.sample.filter((value) => test(textOf(value))).length > 0.75 * column.sample.length;
}

function guessTime(table: Table): Column | undefined {
  const stamps = among(table, ["timestamptz", "timestamp"]);
  // Seconds, or thousandths of them down to nanoseconds, between 2001 and 2065.
  const isEpoch = (text: string): boolean => /^[12]\d{9}(\d{3}){0,3}(\.|$)/.test(text);
  const spelled = [
    ...among(table, ["text"]).filter((column) => mostAre(column, (text) => /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d\S*$/.test(text))),
    ...among(table, ["integer", "number"]).filter((column) => mostAre(column, isEpoch)),
  ];
  return named(stamps, timeNames) ?? stamps[0] ?? named(spelled, timeNames) ?? spelled[0] ?? among(table, ["date"])[0];
}

function guessLevel(table: Table): Column | undefined {
  const isLevel = (text: string): boolean => /^\D/.test(text) && severityOf(text) !== "other";
  return (
    named(among(table, levelKinds), levelNames) ??
    among(table, ["text"]).find((column) => mostAre(column, isLevel)) ??
    named(among(table, ["integer"]), /^(priority|status(_?code)?)$/i)
  );
}

function guessMessage(table: Table): Column | undefined {
  const texts = among(table, ["text"]);
  const words = (column: Column): number => column.sample.map(textOf).join(" ").split(" ").length;
  const wordiest = texts.toSorted((a, b) => words(b) - words(a))[0];
  return named(texts, /^_?(message|msg)$/i) ?? named(texts, messageNames) ?? wordiest ?? among(table, ["nested"])[0];
}

/** Whether values must be read for the guesses, or for the unit of a time. */
export function needsSample(table: Table, chosenTime: string | undefined): boolean {
  return !guessTime(table) || !guessLevel(table) || !named(among(table, ["text"]), messageNames) || Boolean(chosenTime);
}

export function layoutOf(table: Table, view: View): Layout {
  const chosen = (choice: string | undefined, kinds: Kind[], guess: Column | undefined): Column | undefined =>
    choice === "" ? undefined : (among(table, kinds).find((column) => column.name === choice) ?? guess);
  const message = chosen(view.message, targetKinds, guessMessage(table));
  const searchable = among(table, targetKinds);
  // One target without an index makes every search a scan.
  const usual = searchable.some((column) => column.isIndexed)
    ? searchable.filter((column) => column.isIndexed || column === message)
    : searchable;
  const picked = searchable.filter((column) => view.in?.includes(column.name));
  return {
    time: chosen(view.time, timeKinds, guessTime(table)),
    level: chosen(view.level, levelKinds, guessLevel(table)),
    message,
    targets: picked.length > 0 ? picked : usual,
    origins: among(table, ["text"]).filter((column) => originNames.test(column.name)),
  };
}
