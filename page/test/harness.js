// Starts pgsearch and Chromium. PGSEARCH and CHROMIUM name them, if they are not on the path.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

export const password = "letmein";
const patience = 60_000;

/** Runs a command of pgsearch until it prints its page's URL. */
export async function start(command, flagsIn, env = {}) {
  const home = mkdtempSync(join(tmpdir(), "pgsearch-page-"));
  mkdirSync(join(home, "lake"));
  const child = spawn(process.env.PGSEARCH ?? "pgsearch", [command, ...flagsIn(home)], { env: { ...process.env, ...env } });
  let printed = "";
  const url = await new Promise((resolve, reject) => {
    const read = (chunk) => {
      printed += chunk;
      const found = /(http:\/\/127\.0\.0\.1:\d+)\D/.exec(printed);
      if (found) resolve(found[1]);
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    child.on("exit", () => reject(new Error(printed)));
  });
  const exited = once(child, "exit");
  return {
    url,
    home,
    printed: () => printed,
    async sql(sql, role = "pgsearch") {
      const headers = { Authorization: `Basic ${btoa(`${role}:${password}`)}` };
      const response = await fetch(`${url}/api/query`, { method: "POST", headers, body: JSON.stringify({ sql }) });
      const lines = (await response.text())
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
      assert.equal(lines.at(-1).error, undefined, sql);
      return lines.filter(Array.isArray);
    },
    async stop() {
      child.kill();
      await exited;
      rmSync(home, { recursive: true, force: true });
    },
  };
}

export const folders = (home) => ["--lake", join(home, "lake"), "--state", join(home, "state"), "--listen", "127.0.0.1:0"];

export function serve() {
  return start("serve", (home) => [...folders(home), "--web", "127.0.0.1:0"], { PGSEARCH_PASSWORD: password });
}

export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Opens the page for a test, which fails if the page throws, breaks its policy, or asks for anything but its own. */
export async function open(t, browser, server, search = "", { role = "pgsearch", ...options } = {}) {
  const context = await browser.newContext({
    httpCredentials: { username: role, password },
    timezoneId: "UTC",
    viewport: { width: 1360, height: 800 },
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  context.setDefaultTimeout(patience);
  const page = await context.newPage();
  const troubles = [];
  page.on("pageerror", (error) => troubles.push(error.stack));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && troubles.push(message.text()));
  page.on("request", (request) => {
    const url = new URL(request.url());
    if (url.origin !== server.url || !/^\/(|page\.(js|css)|icon\.svg|api\/query)$/.test(url.pathname)) troubles.push(url.href);
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(troubles, []);
  });
  await page.goto(`${server.url}/?${new URLSearchParams(search)}`);
  return page;
}

/** Waits for read to give a value, or a text that matches. */
export async function eventually(read, wanted) {
  for (const end = Date.now() + patience; ; await sleep(25)) {
    try {
      return wanted instanceof RegExp ? assert.match(String(await read()), wanted) : assert.deepEqual(await read(), wanted);
    } catch (difference) {
      if (Date.now() > end) throw difference;
    }
  }
}

export const texts = (page, selector) => page.locator(selector).allTextContents();
export const shows = (page, selector, wanted) => eventually(() => texts(page, selector), wanted);
export const button = (page, name) => page.getByRole("button", { name, exact: typeof name === "string" });
export const inURL = (page, key) => new URL(page.url()).searchParams.get(key);
export const messages = "main .line .message .text";

export async function search(page, text) {
  await page.getByRole("combobox", { name: "Search" }).fill(text);
  await page.keyboard.press("Enter");
}

/** Scrolls to an end of the lines, or until it has met so many, and returns the texts in the order of the list. */
export function scrollThrough(page, { most = Number.POSITIVE_INFINITY, up = false, keep = true } = {}) {
  return page.evaluate(
    async ([most, up, keep]) => {
      const list = document.querySelector("main .list");
      const [seen, met] = [new WeakSet(), []];
      let [count, widest] = [0, 0];
      while (count < most) {
        const pages = [...list.querySelectorAll("[data-page]")].filter((page) => !seen.has(page));
        for (const page of up ? pages.reverse() : pages) {
          const words = [...page.querySelectorAll(".message .text")].map((line) => line.textContent);
          seen.add(page);
          count += words.length;
          if (keep) met.splice(up ? 0 : met.length, 0, ...words);
        }
        widest = Math.max(widest, list.querySelectorAll(".line").length);
        if (up ? !document.querySelector(".floating") : list.querySelector(".end, .failed")) break;
        list.scrollTop = up ? 0 : list.scrollHeight;
        await new Promise((resolve) => {
          new MutationObserver((_, observer) => resolve(observer.disconnect())).observe(list, { childList: true });
          setTimeout(resolve, 200);
        });
      }
      return { met, widest };
    },
    [most, up, keep],
  );
}
