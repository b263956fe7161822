// The one way to the server.

/** A number whose digits a JavaScript number would change. */
export class Digits {
  constructor(readonly text: string) {}
  toString(): string {
    return this.text;
  }
  toJSON(): unknown {
    return JSON.rawJSON(this.text);
  }
}

export type Value = null | boolean | number | Digits | string | Value[] | { [key: string]: Value };

export interface Statement {
  sql: string;
  parameters: (string | null)[];
}

/** The sizes are missing for a role that may not know them. */
export interface Scan {
  indexes: string[];
  why_no_index: string[];
  bytes_read?: number;
  table_bytes?: number;
}

export interface Done {
  tag: string;
  milliseconds: number;
  scans: Scan[];
  notices: string[];
}

export class Failure extends Error {
  sqlstate = "";
  detail = "";
  hint = "";
  position = 0;
}

export function failureOf(cause: unknown): Failure {
  return cause instanceof Failure ? cause : new Failure(String(cause));
}

/** Aborting the signal cancels the statement on the server. */
export interface Call {
  signal: AbortSignal;
  zone: string;
}

export interface Receiver {
  columns(names: string[]): void;
  row(values: Value[]): void;
}

type Message = Value[] | { columns: string[] } | { done: Done } | { error: Partial<Failure> };

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source;
  return typeof value === "number" && source && source !== String(value) ? new Digits(source) : value;
}

async function* linesOf(statement: Statement, { signal, zone }: Call): AsyncGenerator<string[]> {
  try {
    const body = JSON.stringify({ ...statement, settings: { TimeZone: zone, application_name: "search page" } });
    // A relative URL keeps a proxy's prefix. It cannot have the password that the address bar may hold.
    const url = new URL("api/query", location.origin + location.pathname);
    const response = await fetch(url, { method: "POST", body, signal });
    if (!response.body || !response.headers.get("Content-Type")?.includes("json")) {
      throw new Failure(`The server answered ${response.status}: ${await response.text()}`);
    }
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      const lines = read.value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      yield lines;
    }
  } catch (cause) {
    throw cause instanceof TypeError ? new Failure("The server cannot be reached.") : cause;
  }
}

export async function stream(statement: Statement, call: Call, receiver: Receiver): Promise<Done> {
  let done: Done | undefined;
  for await (const lines of linesOf(statement, call)) {
    for (const line of lines) {
      call.signal.throwIfAborted();
      const message: Message = JSON.parse(line, line.startsWith("[") ? keepDigits : undefined);
      if (Array.isArray(message)) receiver.row(message);
      else if ("columns" in message) receiver.columns(message.columns);
      else if ("done" in message) done = message.done;
      else throw Object.assign(new Failure(), message.error);
    }
  }
  if (!done) throw new Failure("The answer was cut short.");
  return done;
}

/** Row is what the caller knows of the statement's columns. */
export async function query<Row extends Value[]>(statement: Statement, call: Call): Promise<Row[] & { done: Done }> {
  const rows: Row[] = [];
  const done = await stream(statement, call, { columns() {}, row: (values) => rows.push(values as Row) });
  return Object.assign(rows, { done });
}

export function isObject(value: Value): value is { [key: string]: Value } {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Digits);
}

export function textOf(value: Value | undefined): string {
  if (value === null || value === undefined) return "";
  return Array.isArray(value) || isObject(value) ? JSON.stringify(value) : String(value);
}
