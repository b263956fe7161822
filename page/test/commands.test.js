// The commands that end with the page's URL.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { folders, launch, messages, open, search, shows, start } from "./harness.js";

let browser;
before(async () => {
  browser = await launch();
});
after(() => browser.close());

test("demo", async (t) => {
  const server = await start("demo", (home) => [...folders(home), "--rows", "25000", "--web", "127.0.0.1:0"]);
  t.after(server.stop);
  assert.ok(server.printed().trimEnd().endsWith(`${server.url}/`));
  const page = await open(t, browser, server);
  await search(page, /'([0-9a-f]{32})'/.exec(server.printed())[1]);
  await shows(page, ".summary b", ["5 lines"]);
  const sizes = await page.evaluate(() =>
    performance.getEntries().flatMap((entry) => (entry.initiatorType === "fetch" ? [] : (entry.transferSize ?? []))),
  );
  assert.ok(sizes.length >= 3 && sizes.reduce((a, b) => a + b) < 200_000, String(sizes));
});

test("open", async (t) => {
  const server = await start("open", (home) => {
    writeFileSync(join(home, "app.log"), "2020-03-05T10:00:00Z INFO started\r\n2020-03-05T10:00:01Z ERROR pool is full\r\n");
    return [join(home, "app.log"), "--web", "127.0.0.1:0"];
  });
  t.after(server.stop);
  const page = await open(t, browser, server);
  await search(page, "level:error");
  await shows(page, messages, /^[^,]*pool is full$/);
});
