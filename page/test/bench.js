// Measures the page on the demo's table. With a file's name, it saves a screenshot there.

import { folders, launch, open, scrollThrough, search, shows, start } from "./harness.js";

const [server, browser] = await Promise.all([start("demo", (home) => [...folders(home), "--web", "127.0.0.1:0"]), launch()]);
const cleanUps = [];
const visit = (search, options) => open({ after: (cleanUp) => cleanUps.push(cleanUp) }, browser, server, search, options);
const page = await visit();
await shows(page, ".summary b", /lines/);

const sizes = await page.evaluate(() =>
  performance
    .getEntries()
    .filter((entry) => entry.transferSize)
    .map((entry) => [entry.initiatorType, entry.transferSize]),
);
const kB = (entries) => (entries.reduce((sum, [, size]) => sum + size, 0) / 1000).toFixed(1);
console.log(`first load: ${kB(sizes.filter(([kind]) => kind !== "fetch"))} kB, and ${kB(sizes)} kB with its queries`);

const ids = await server.sql("SELECT right(message, 32) FROM logs WHERE message LIKE '%hedging%' ORDER BY md5(message) LIMIT 21");
const times = [];
for (const [id] of ids) {
  await page.evaluate((id) => {
    window.painted = new Promise((resolve) => {
      const watch = ({ timeStamp }) => {
        const check = () =>
          document.querySelector(".line mark")?.textContent === id
            ? setTimeout(() => resolve(performance.now() - timeStamp))
            : requestAnimationFrame(check);
        check();
      };
      addEventListener("keydown", watch, { once: true });
    });
  }, id);
  await search(page, id);
  times.push(await page.evaluate(() => window.painted));
  await shows(page, ".summary b", ["1 line"]);
}
times.sort((a, b) => a - b);
console.log(`Enter to the painted line of an id: median ${times[10].toFixed(0)} ms, slowest ${times[20].toFixed(0)} ms`);

await search(page, "");
await shows(page, ".summary b", /,000 lines/);
const tools = await page.context().newCDPSession(page);
for (let lines = 20_000; lines <= 100_000; lines += 20_000) {
  await scrollThrough(page, { most: 20_400, keep: false }); // it counts the 400 that are there
  await tools.send("HeapProfiler.collectGarbage");
  const [{ usedSize }, { nodes }] = [await tools.send("Runtime.getHeapUsage"), await tools.send("Memory.getDOMCounters")];
  console.log(`after ${lines} lines: ${(usedSize / 1e6).toFixed(1)} MB of heap, ${nodes} nodes`);
}

if (process.argv[2]) {
  const shown = await visit({ q: "trace= -status=202 OR level:error", last: "6 hours" }, { colorScheme: "dark" });
  await shows(shown, ".histogram .key", /error/);
  await shows(shown, ".values .value", /edge/);
  await shown.screenshot({ path: process.argv[2] });
}
for (const cleanUp of cleanUps) await cleanUp();
await Promise.all([server.stop(), browser.close()]);
