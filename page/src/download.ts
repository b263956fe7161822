// Saves all the rows of a statement as a file.

import { type Call, type Statement, stream, textOf, type Value } from "./api";

export type Format = "csv" | "jsonl";

/** A spreadsheet runs a text that starts with one of these, so it gets an apostrophe first. */
const formula = /^\s*[=+\-@＝＋－＠]|^[\t\r\n]/;

function cell(value: Value): string {
  const text = textOf(value);
  if (typeof value === "string" && formula.test(text)) return `"'${text.replaceAll('"', '""')}"`;
  return value === "" || /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const chunkRows = 5000;

export async function download(
  statement: Statement,
  file: string,
  format: Format,
  call: Call,
  progress: (rows: number) => void,
): Promise<number> {
  // The browser can keep blobs on disk, and strings only in memory.
  const blobs: Blob[] = [];
  let [names, pending, rows]: [string[], string[], number] = [[], [], 0];
  await stream(statement, call, {
    columns(given) {
      names = given.map((name) => JSON.stringify(name));
      if (format === "csv") pending.push(`\uFEFF${given.map(cell).join(",")}\r\n`); // the mark tells Excel that it is UTF-8
    },
    row(values) {
      if (format === "csv") pending.push(`${values.map(cell).join(",")}\r\n`);
      else pending.push(`{${values.map((value, i) => `${names[i]}:${JSON.stringify(value)}`).join(",")}}\n`);
      if (++rows % chunkRows === 0) {
        blobs.push(new Blob([pending.join("")]));
        pending = [];
        progress(rows);
      }
    },
  });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(
    new Blob([...blobs, ...pending], { type: format === "csv" ? "text/csv" : "application/jsonl" }),
  );
  link.download = `${file}.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return rows;
}
