// Writes terms of search_query, for filtering by a click.

import { go, view } from "./state";

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}

export function textTerm(text: string): string {
  return /^[\p{L}\p{N}_][\p{L}\p{N}_.@/-]*$/u.test(text) && !/^(AND|OR|NOT)$/.test(text) ? text : quoted(text);
}

export function fieldPrefix(field: string): string {
  return `${/^[\p{L}_@$][\p{L}\p{N}_@$./-]*$/u.test(field) ? field : quoted(field)}:`;
}

export function valueTerm(field: string, value: string): string {
  return `${fieldPrefix(field)}=${textTerm(value)}`;
}

/** Narrows the search to the lines with a term, or to those without. */
export function filterBy(term: string, isWanted: boolean): void {
  const before = view.value.q.trim();
  const isOpen = before.split("(").length > before.split(")").length; // a word would take the closing bracket for its own
  const all = /\bOR\b/.test(before) ? `(${before}${isOpen ? " " : ""})` : before;
  go({ q: `${all} ${isWanted ? "" : "-"}${term}`.trim(), around: "" });
}

export function filterByValue(field: string, value: string | null, isWanted: boolean): void {
  if (value === null) filterBy(`${fieldPrefix(field)}*`, !isWanted);
  else filterBy(valueTerm(field, value), isWanted);
}
