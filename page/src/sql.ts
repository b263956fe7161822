import type { Statement } from "./api";

type Part = string | { value: string | null };

/** SQL whose values are kept apart from its text. */
export class Sql {
  constructor(readonly parts: Part[]) {}

  get statement(): Statement {
    const parameters: (string | null)[] = [];
    const texts = this.parts.map((part) => (typeof part === "string" ? part : `$${parameters.push(part.value)}`));
    return { sql: texts.join(""), parameters };
  }

  /** The same with literals, for people to read and copy. */
  get spelled(): string {
    return this.parts.map((part) => (typeof part === "string" ? part : literal(part.value))).join("");
  }
}

function literal(value: string | null): string {
  return value === null ? "NULL" : `'${value.replaceAll("'", "''")}'`;
}

/** Whatever is put into the template becomes a parameter, unless it is Sql itself. */
export function sql(texts: TemplateStringsArray, ...values: (Sql | string | number | null)[]): Sql {
  return new Sql(
    texts.flatMap((text, i): Part[] => {
      const value = values[i];
      if (value === undefined) return [text];
      return value instanceof Sql ? [text, ...value.parts] : [text, { value: value === null ? null : String(value) }];
    }),
  );
}

export function name(...parts: string[]): Sql {
  return new Sql([parts.map((part) => `"${part.replaceAll('"', '""')}"`).join(".")]);
}

/** For where the server takes no parameter. */
export function constant(value: string): Sql {
  return new Sql([literal(value)]);
}

export function join(items: Sql[], separator: ", " | "\n  AND " = ", "): Sql {
  return new Sql(items.flatMap((item, i) => (i > 0 ? [separator, ...item.parts] : item.parts)));
}
