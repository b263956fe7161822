// Each test runs as a superuser, and as a role with a policy, a mask and column grants.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import {
  button,
  eventually,
  inURL,
  launch,
  messages,
  open,
  password,
  scrollThrough,
  search,
  serve,
  shows,
  texts,
} from "./harness.js";

let server;
let browser;

// Line n is at minute n / 150, so that more lines share a time than a page holds. The last 120 have no time.
const rows = `SELECT CASE WHEN n <= 1800 THEN timestamptz '2026-03-05 10:00Z' + n / 150 * interval '1 minute' END,
  CASE WHEN n % 100 = 0 THEN 'ERROR' WHEN n % 10 = 0 THEN 'WARN' ELSE 'INFO' END, (ARRAY['api', 'db', 'vault'])[1 + n % 3],
  CASE WHEN n % 100 = 0 THEN 'Connection refused by replica ' || n WHEN n BETWEEN 1500 AND 1560 THEN 'disk ' || n || ' is full'
    WHEN n % 10 = 0 AND n > 900 OR n % 100 = 50 THEN 'slow reply after ' || n || ' ms' ELSE 'served request ' || n END,
  jsonb_build_object('trace', md5(n::text), 'http', jsonb_build_object('status', 200 + n % 2 * 300), 'user', 'u' || n % 7 || '@example.com'), n, 'key' || n
FROM generate_series(1, 1920) n`;

before(async () => {
  [server, browser] = await Promise.all([serve(), launch()]);
  await server.sql(`CREATE ROLE ana LOGIN PASSWORD '${password}'`);
  await server.sql(`CREATE FUNCTION hide(f VARIANT) RETURN f - 'user'`);
  for (const table of ["logs", "tail_pgsearch", "tail_ana"]) {
    for (const statement of [
      `CREATE TABLE ${table} (event_time TIMESTAMP, level STRING, service STRING, message STRING, fields VARIANT, line BIGINT, secret STRING)`,
      `INSERT INTO ${table} ${rows}`,
      `CREATE SEARCH INDEX ${table}_idx ON ${table} (message, fields)`,
      `GRANT SELECT (event_time, level, service, message, fields, line) ON ${table} TO ana`,
      `ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY`,
      `CREATE POLICY outside ON ${table} FOR SELECT TO ana USING (service <> 'vault')`,
      `ALTER TABLE ${table} ALTER COLUMN fields SET MASK hide`,
    ]) {
      await server.sql(statement);
    }
  }
});
after(() => Promise.all([server.stop(), browser.close()]));

for (const role of ["pgsearch", "ana"]) {
  const visit = (t, search, options) => open(t, browser, server, search, { role, ...options });
  const newestFirst = async (where) =>
    (await server.sql(`SELECT message FROM logs WHERE ${where} ORDER BY event_time DESC NULLS LAST, line DESC`, role)).flat();
  const counts = async (page, where) => {
    const { length } = await newestFirst(where);
    await shows(page, ".page[aria-busy=false] .summary b", [`${length.toLocaleString("en")} line${length === 1 ? "" : "s"}`]);
  };

  describe(`as ${role}`, () => {
    test("a search marks its matches, says what it cost, and goes Back", async (t) => {
      const page = await visit(t);
      await counts(page, "true");
      await search(page, "conection~1 REPLICA -service:db");
      await shows(page, messages, await newestFirst("level = 'ERROR' AND service <> 'db'"));
      assert.deepEqual((await texts(page, ".line mark")).slice(0, 2), ["Connection", "replica"]);
      await shows(
        page,
        ".summary .cost",
        role === "ana" ? /^[\d.]+ m?sno index helped$/ : /m?sread [\d.]+% of [\d.]+ kBindex logs_idx/,
      );

      const [[trace]] = await server.sql("SELECT md5('3')");
      await search(page, trace);
      await shows(page, ".elsewhere", [`fields.trace ${trace}`]);
      await page.goBack();
      await counts(page, "level = 'ERROR' AND service <> 'db'");
      await page.reload();
      await counts(page, "level = 'ERROR' AND service <> 'db'");
      assert.equal(await page.getByRole("combobox", { name: "Search" }).inputValue(), "conection~1 REPLICA -service:db");
    });

    test("scrolling down and up loses and repeats no line, and holds few", async (t) => {
      const page = await visit(t);
      const all = await newestFirst("true");
      await shows(page, messages, /served/);
      const down = await scrollThrough(page);
      assert.deepEqual(down.met, all);
      assert.ok(down.widest <= 500, `${down.widest} lines at once`);
      assert.deepEqual((await scrollThrough(page, { up: true })).met, all);
    });

    test("the line in view stays put while pages come and go", async (t) => {
      const page = await visit(t);
      await shows(page, messages, /served/);
      await scrollThrough(page, { most: 700 });
      const moved = await page.evaluate(async () => {
        const list = document.querySelector("main .list");
        list.scrollTop = list.scrollHeight;
        const line = [...list.querySelectorAll(".line")].at(-1);
        const top = line.getBoundingClientRect().top;
        await new Promise((resolve) => new MutationObserver(resolve).observe(list, { childList: true }));
        return line.getBoundingClientRect().top - top;
      });
      assert.equal(moved, 0);
    });

    test("the histogram counts levels, a drag zooms, and all follows the zone", async (t) => {
      const page = await visit(t, { from: "2026-03-05T10:00:00Z", to: "2026-03-05T10:10:00Z" });
      const errors = await newestFirst("level = 'ERROR' AND event_time < '2026-03-05 10:10Z'");
      await shows(page, ".key.error", [`error ${errors.length}`]);
      const { x, y, width } = await page.locator(".plot").boundingBox();
      await page.mouse.move(x + width * 0.205, y + 50);
      await page.mouse.down();
      await page.mouse.move(x + width * 0.495, y + 50);
      await page.mouse.up();
      await counts(page, "event_time >= '2026-03-05 10:02Z' AND event_time < '2026-03-05 10:05Z'");

      await page.getByLabel("Time zone").selectOption("Australia/Eucla");
      await shows(page, ".line time", /^2026-03-05 18:49:00.000/);
      await shows(page, ".period", ["2026-03-05 18:47:00 to 2026-03-05 18:50:00"]);
      await page.getByLabel("Time range").selectOption("edit");
      await page.getByLabel("From").fill("half past");
      await button(page, "Apply").click();
      await shows(page, "dialog .failed", /invalid input syntax/);
      await page.getByLabel("From").fill("2026-03-05 18:49");
      await button(page, "Apply").click();
      await counts(page, "event_time = '2026-03-05 10:04Z'");
    });

    test("the box completes fields and values, and points at a mistake", async (t) => {
      const page = await visit(t);
      await counts(page, "true");
      await page.keyboard.type("served ht");
      await shows(page, "[role=option]", ["fields.http.status:"]);
      await page.keyboard.press("Tab");
      await page.keyboard.type("5");
      await shows(page, "[role=option]", ["fields.http.status:=500 "]);
      for (const key of ["ArrowDown", "Enter", "Enter"]) await page.keyboard.press(key);
      await counts(page, "message LIKE 'served%' AND line % 2 = 1");

      await search(page, "🙂 (disk OR full");
      await shows(page, ".mistake mark", ["("]);
      await shows(page, ".list .failed", /this \( is not closed, at character 3.*42601/);
    });

    test("a click on a top value, a field or a word filters for it or against it", async (t) => {
      const page = await visit(t, { q: "refused OR slow" });
      const base = "message ~ 'refused|slow'";
      await shows(page, "[aria-label='Top values of level'] .value", ["WARN", "ERROR"]);
      await shows(page, "[aria-label='Top values of service'] .value", role === "ana" ? /^(api|db),(api|db)$/ : /vault/);
      await page.locator(".values li", { hasText: "api" }).hover();
      await button(page, "Without service api").click();
      await counts(page, `${base} AND service <> 'api'`);

      await page
        .locator(".words", { hasText: "slow reply" })
        .first()
        .click({ position: { x: 55, y: 6 } });
      await button(page, "Hide lines with reply").click();
      await counts(page, "level = 'ERROR' AND service <> 'api'");
      assert.equal(inURL(page, "q"), "((refused OR slow) -service:=api) -reply");

      await search(page, "served");
      await counts(page, "message LIKE 'served%'");
      await page.locator(".opener").first().click();
      const names = await texts(page, ".details dt");
      assert.deepEqual([names.includes("secret"), names.includes("fields.user")], [role !== "ana", role !== "ana"]);
      await page.locator(".details div", { hasText: "fields.http.status" }).locator(".choice").hover();
      await button(page, /^Only fields.http.status/).click();
      const [[parity]] = await server.sql("SELECT max(line) % 2 FROM logs WHERE message LIKE 'served%' AND line < 1800", role);
      await counts(page, `message LIKE 'served%' AND line % 2 = ${parity}`);
      await button(page, "Column for fields.http.status").click();
      await shows(page, ".line .cell:nth-of-type(2)", new RegExp(`^(${200 + parity * 300},?)+$`));
    });

    test("the lines around a hit are its neighbours among equal times", async (t) => {
      const page = await visit(t, { q: '"replica 600"' });
      await page.locator(".opener").click();
      await button(page, "Lines around").click();
      const around = "dialog .message .text";
      await shows(page, around, (await newestFirst("service = 'api' AND line BETWEEN 450 AND 750")).reverse());
      await shows(page, "dialog .hit mark", ["replica 600"]);
      await page.getByLabel("Same service").uncheck();
      await page.reload();
      const all = (await newestFirst("true")).reverse();
      const at = all.indexOf("Connection refused by replica 600");
      await shows(page, around, all.slice(at - 50, at + 51));
      await page.keyboard.press("Escape");
      await eventually(() => inURL(page, "around"), null);
    });

    test("patterns are counted, the new and grown come first, and one filters", async (t) => {
      const page = await visit(t, { from: "2026-03-05T10:06:00Z", to: "2026-03-05T10:12:00Z", tab: "patterns" });
      const full = await newestFirst("message LIKE 'disk%'");
      await shows(page, ".patterns tbody button", [
        "slow reply after <*>",
        "disk <*> is full",
        "served request <*>",
        "Connection refused by replica <*>",
      ]);
      assert.match(String(await texts(page, ".patterns tr:has(.new)")), new RegExp(`^${full.length}[\\d.]+%newdisk`));
      await shows(page, ".patterns tr:has(.grew) button", ["slow reply after <*>"]);
      await button(page, "disk <*> is full").click();
      await shows(page, messages, full);
    });

    test("the tail shows late lines and bursts once each, and no rewrite", async (t) => {
      const table = `tail_${role}`;
      const page = await visit(t, { table, q: "arrival", from: "2026-03-05T10:00:00Z" });
      const add = (time, first, last) =>
        server.sql(`INSERT INTO ${table} (event_time, service, message, line)
          SELECT '${time}', s, s || ' arrival ' || n, n FROM generate_series(${first}, ${last}) n, unnest(ARRAY['api', 'vault']) s`);
      const lines = (first, last) =>
        Array.from({ length: last - first + 1 }, (_, i) =>
          [`vault arrival ${last - i}`, `api arrival ${last - i}`].slice(role === "ana" ? 1 : 0),
        ).flat();
      await shows(page, ".nothing h2", ["No line matches"]);
      await button(page, "Live").click();
      await add("2026-03-05 11:00Z", 1, 1);
      await shows(page, messages, lines(1, 1));
      await shows(page, "[aria-label='Top values of service'] .value", /^api/);
      await shows(page, ".summary b", role === "ana" ? ["1 line"] : ["2 lines"]);
      await page.locator(".opener").first().click();
      await button(page, "Lines around").click();
      await shows(page, "dialog .hit .message", lines(1, 1).slice(0, 1));
      await page.keyboard.press("Escape");
      await page.locator(".opener").first().click();
      await server.sql(`OPTIMIZE ${table}`);
      await server.sql(`DELETE FROM ${table} WHERE line = 77`);
      await add("2001-01-01 00:00Z", 2, 2);
      await shows(page, messages, lines(1, 2));
      await add("2026-03-05 11:01Z", 3, 700);
      await shows(page, messages, /arrival 700/);
      assert.deepEqual((await scrollThrough(page)).met, lines(1, 700));
      await shows(page, ".floating", /Paused/);
      await add("2026-03-05 11:02Z", 701, 701);
      await button(page, "Back to the newest").click();
      await shows(page, messages, /arrival 701,.*arrival 700/);
    });

    test("an export has all the matches", async (t) => {
      const page = await visit(t, { q: "served" });
      await button(page, "Export").click();
      const [download] = await Promise.all([page.waitForEvent("download"), button(page, "JSON Lines").click()]);
      const saved = readFileSync(await download.path(), "utf8")
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line));
      assert.deepEqual(saved.map(({ message }) => message).sort(), (await newestFirst("message LIKE 'served%'")).sort());
      assert.equal("secret" in saved[0], role !== "ana");
    });

    test("the SQL behind the view runs as it is shown, and can be edited", async (t) => {
      const page = await visit(t, { q: "refused -it's", tab: "sql" });
      await button(page, "Copy").click();
      const copied = await page.evaluate(() => navigator.clipboard.readText());
      assert.equal((await server.sql(copied, role)).length, (await newestFirst("level = 'ERROR'")).length);
      await page.getByLabel("SQL statement").fill("SELECT max(secret) FROM logs");
      await page.keyboard.press("Control+Enter");
      await (role === "ana" ? shows(page, ".sql .failed", /permission denied.*42501/) : shows(page, ".result td", ["key999"]));
      await page.getByLabel("SQL statement").fill("SELECT nope");
      await button(page, "Run").click();
      await shows(page, ".sql .pointed mark", ["n"]);
    });

    test("searches are kept in the history, and can be saved", async (t) => {
      const page = await visit(t, { q: "refused" });
      await counts(page, "level = 'ERROR'");
      await button(page, "Searches").click();
      await page.getByLabel("Name").fill("Outage");
      await button(page, "Save").click();
      await page.goto(`${server.url}/?q=disk`);
      await counts(page, "message LIKE 'disk%'");
      await button(page, "Searches").click();
      await shows(page, ".kept a", ["Outage", "disk", "refused"]);
      await page.getByRole("link", { name: "Outage" }).click();
      await counts(page, "level = 'ERROR'");
    });

    test("the keyboard is enough", async (t) => {
      const page = await visit(t);
      await counts(page, "true");
      await page.locator(".plot").focus();
      for (const key of ["ArrowLeft", "Enter"]) await page.keyboard.press(key);
      await counts(page, "line = 1800");
      await page.goBack();
      await counts(page, "true");
      await page.getByRole("region", { name: "Lines" }).focus();
      for (const key of ["j", "ArrowDown", "j", "k", "Enter"]) await page.keyboard.press(key);
      await shows(page, ".line:has(.details) .message", [(await newestFirst("true"))[1]]);
      await page.keyboard.press("/");
      await page.keyboard.type("disk\n");
      await counts(page, "message LIKE 'disk%'");
    });

    test("it fits a phone, and is dark when asked", async (t) => {
      const page = await visit(
        t,
        {},
        { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true, colorScheme: "dark" },
      );
      await counts(page, "true");
      const outside = await page.$$eval("header :is(button, select, input), nav button, .message", (all) =>
        all.filter((part) => part.getBoundingClientRect().right > 375).map((part) => part.outerHTML.slice(0, 80)),
      );
      assert.deepEqual(outside, []);
      assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(18, 21, 27)");
      await button(page, "Fields").tap();
      await button(page, "Only level WARN").tap();
      await counts(page, "level = 'WARN'");
    });
  });
}
