// Tables of other shapes, hostile text, and what goes wrong.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { button, eventually, launch, messages, open, password, scrollThrough, search, serve, shows, texts } from "./harness.js";

let server;
let browser;
const visit = (t, search, options) => open(t, browser, server, search, options);

before(async () => {
  [server, browser] = await Promise.all([serve(), launch()]);
});
after(() => Promise.all([server.stop(), browser.close()]));

test("a first visit says how to get logs in, and a role sees only its tables", async (t) => {
  const page = await visit(t);
  await shows(page, ".welcome pre", new RegExp(`pgsearch load.*${server.url}/ingest/logs`));
  await server.sql("CREATE TABLE logs AS SELECT now() AS at, 'first words' AS message");
  await button(page, "Look again").click();
  await shows(page, messages, ["first words"]);

  await server.sql(`CREATE ROLE guest LOGIN PASSWORD '${password}'`);
  await shows(await visit(t, {}, { role: "guest" }), ".welcome h1", ["No logs here yet"]);
  await shows(await visit(t, { table: "logs" }, { role: "guest" }), ".failed", /no table logs that your role may read/);
});

const stamp = "timestamptz '2026-03-05 10:00Z' + n * interval '1 second'";
for (const [kind, time] of Object.entries({
  wall: `(${stamp}) AT TIME ZONE 'UTC'`,
  spelled: `CASE n WHEN 1 THEN '' ELSE to_char(${stamp}, 'YYYY-MM-DD"T"HH24:MI:SS"Z"') END`,
  nanos: `least(n - 1, 1) * (extract(epoch FROM ${stamp})::bigint * 1000000000 + 1)`,
  seconds: `extract(epoch FROM ${stamp})::float8`,
})) {
  test(`columns of any names are guessed, with the time as ${kind}`, async (t) => {
    await server.sql(
      `CREATE TABLE ${kind} AS SELECT 'n' || n AS wo, ${time} AS wann, 'warning' AS stufe, 'es war ' || n AS was FROM generate_series(1, 250) n`,
    );
    const page = await visit(t, { table: kind, zone: "Europe/Berlin", from: "2026-03-05T10:00:10Z", to: "2026-03-05T10:04:00Z" });
    await shows(page, ".line.warn time", /^2026-03-05 11:03:59.000/);
    await shows(page, ".key.warn", ["warn 230"]);
    assert.deepEqual(
      (await scrollThrough(page)).met,
      Array.from({ length: 230 }, (_, i) => `es war ${239 - i}`),
    );
  });
}

test("the guesses can be changed, and a view without a time is read whole, equal rows too", async (t) => {
  await server.sql(`CREATE SCHEMA other`);
  await server.sql(
    `CREATE VIEW other."it's ""odd""" AS SELECT 'row ' || n / 2 AS "a b", 'same' AS "x""y" FROM generate_series(0, 249) n`,
  );
  const page = await visit(t, { table: "logs" });
  await page.getByLabel("Table", { exact: true }).selectOption(`other.it's "odd"`);
  await shows(page, messages, /^row 99,row 99,/);
  assert.deepEqual((await scrollThrough(page)).met.sort(), Array.from({ length: 250 }, (_, n) => `row ${n >> 1}`).sort());
  assert.ok(await button(page, "Live").isDisabled());
  await button(page, "Columns").click();
  await page.getByLabel("Message").selectOption('x"y');
  await page.reload();
  await shows(page, messages, /^same,same/);
});

test("text stays text, and large numbers keep their digits", async (t) => {
  const hostile = [
    `<img src=x onerror="document.title='ran'"><script>alert(1)</script>`,
    '=HYPERLINK("x")',
    "-2+3",
    " @SUM(A1)",
    "');--",
  ];
  const trace = `Boom\n${"\tat some.Frame(File.kt:1)\n".repeat(200)}Caused by: needle`;
  await server.sql("CREATE TABLE hostile (ts TIMESTAMP, line BIGINT, message STRING, big BIGINT, fields VARIANT)");
  for (const [i, message] of [...hostile, trace, "\x1b[31mred\x1b[0m"].entries()) {
    await server.sql(
      `INSERT INTO hostile VALUES ('2026-03-05', ${-i}, $$${message}$$, 9007199254740993, '{"<b>": 12345678901234567890.10}')`,
    );
  }
  const page = await visit(t, { table: "hostile" });
  await eventually(async () => (await texts(page, messages)).toSpliced(5, 1), [...hostile, "red"]);
  assert.equal(await page.locator("main img, main script").count(), 0);
  assert.match((await page.reload()).headers()["content-security-policy"], /default-src 'none'; script-src 'self';/);

  await button(page, "Export").click();
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "CSV").click()]);
  const csv = readFileSync(await download.path(), "utf8");
  assert.ok(csv.startsWith("\uFEFFts,line,message,big,fields\r\n"));
  for (const cells of [
    `-1,"'=HYPERLINK(""x"")",9007199254740993,"{""<b>"":12345678901234567890.10}"\r\n`,
    `"'-2+3"`,
    `"' @SUM(A1)"`,
  ]) {
    assert.ok(csv.includes(cells), cells);
  }
  await page.keyboard.press("Escape");

  const sent = [];
  page.on("request", (request) => sent.push(request.postDataJSON()?.sql ?? ""));
  await search(page, `"');--"`);
  await shows(page, messages, ["');--"]);
  assert.ok(sent.length > 0 && sent.every((sql) => !sql.includes("--")));

  await search(page, "needle");
  await shows(page, `${messages} mark`, ["needle"]);
  await page.locator(".opener").click();
  await shows(page, ".details .text", ["2026-03-05T00:00:00+00:00", "-5", trace, "9007199254740993", "12345678901234567890.10"]);
});

test("SQL in a link does not run by itself", async (t) => {
  await server.sql("CREATE TABLE precious AS SELECT 'kept' AS message");
  const page = await visit(t, { table: "precious", tab: "sql", sql: "DELETE FROM precious" });
  await shows(page, ".sql .quiet", /has not been run/);
  assert.deepEqual(await server.sql("TABLE precious"), [["kept"]]);
  await button(page, "Run").click();
  await shows(page, ".sql .note", /^DELETE 1/);
});

test("SQL that changes a table runs once, also if it gives rows", async (t) => {
  await server.sql("CREATE TABLE once AS SELECT 'first' AS message");
  const page = await visit(t, { table: "once", tab: "sql", sql: "INSERT INTO once VALUES ('second') RETURNING message" });
  await button(page, "Run").click();
  await shows(page, ".result td", ["second"]);
  await button(page, "Lines").click();
  await page.goBack();
  await shows(page, ".sql .quiet", /has not been run/);
  assert.deepEqual(await server.sql("SELECT count(*) FROM once"), [[2]]);
});

test("a missing index is offered, and no match says what to try", async (t) => {
  await server.sql("CREATE TABLE bare AS SELECT timestamptz '2020-01-01' AS ts, 'connection lost' AS message");
  const page = await visit(t, { table: "bare", q: "conection", last: "1 hour" });
  await button(page, "Search all time").click();
  await button(page, "Allow one typing error").click();
  await shows(page, messages, ["connection lost"]);
  await shows(page, ".offer code", ['CREATE SEARCH INDEX "bare_message_search" ON "public"."bare" ("message")']);
  await button(page, "Create the index").click();
  await shows(page, ".offer", []);
  assert.deepEqual(await server.sql("SELECT columns FROM pgsearch.indexes WHERE table_name = 'bare'"), [["message"]]);
});

test("lines come before the histogram, and a lost server is said to be", async (t) => {
  const page = await visit(t, { table: "logs", tab: "sql" });
  await shows(page, ".summary b", ["1 line"]);
  await page.route("**/api/query", (route) => route.request().postData().includes("date_bin") || route.continue());
  await page.goto(`${server.url}/?table=logs`);
  await shows(page, messages, ["first words"]);
  await shows(page, ".volume .loading", /Counting/);

  await page.unroute("**/api/query");
  await page.context().setOffline(true);
  await search(page, "first");
  await shows(page, "body > .failed", /cannot be reached/);
  await page.context().setOffline(false);
  await button(page, "Try again").click();
  await shows(page, `${messages} mark`, ["first"]);
});

test("a new search, Stop, and leaving each cancel the old one on the server", async (t) => {
  await server.sql(
    `CREATE VIEW endless AS SELECT now() AS ts, 'INFO' AS level, 'n' || n AS message FROM generate_series(1, 1000000000000) n`,
  );
  const running = async () =>
    (
      await server.sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'search page' AND query LIKE '%\"sort key\"%'")
    ).flat();
  const anotherThan = async (pid) => {
    await eventually(async () => (await running()).map((other) => other !== pid), [true]);
    return (await running())[0];
  };
  const page = await visit(t, { table: "endless" });
  const first = await anotherThan();
  await search(page, "other");
  const second = await anotherThan(first);
  await button(page, "Stop").click();
  await eventually(running, []);
  await button(page, "Try again").click();
  await anotherThan(second);
  await page.close();
  await eventually(running, []);
});

test("lines that differ only within a field, a number, the year 1, and a new column", async (t) => {
  await server.sql(`CREATE TABLE alike AS SELECT CASE n WHEN 1 THEN timestamptz '0001-01-01' ELSE '2026-03-05' END AS ts, 'same' AS message,
    jsonb_build_object('id', 'req' || n, 'order', 98765000 + n) AS fields FROM generate_series(1, 300) n`);
  const page = await visit(t, { table: "alike" });
  await shows(page, ".summary b", ["300 lines"]);
  await search(page, "98765150");
  await button(page, "Search the numbers").click();
  await shows(page, ".summary b", ["1 line"]);
  await page.locator(".opener").click();
  await button(page, "Lines around").click();
  await page.locator("dialog .hit .opener").click();
  await shows(page, "dialog .details .words", ["same", "req150"]);
  await page.keyboard.press("Escape");

  await server.sql("ALTER TABLE alike ADD COLUMN trace STRING");
  await server.sql("INSERT INTO alike (message, trace) VALUES ('traced', 'abc123')");
  await search(page, "abc123");
  await shows(page, messages, ["traced"]);
});
