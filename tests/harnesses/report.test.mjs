// The page of `report --html`, in a real browser. `CHROMIUM` names one that is not on PATH.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { createProject, REPOSITORY } from "./rig/project.mjs";

const EXAMPLES = join(REPOSITORY, "examples/sessions/shop");
const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
  process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
);
const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
assert.ok(executablePath, "this test needs Chromium on PATH, or named by CHROMIUM");
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
after(() => browser.close());

const jsonLines = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join("");
const failing = (command, output) => ({ type: "tool_result", tool: "bash", input: { command }, output, exit_code: 1 });

/** Opens the report on `path`. The test fails if the page makes a request, logs an error or opens a dialog. */
async function open(t, path, { files, ...options } = {}) {
  const project = await createProject(t, { files });
  await project.must("harness-host", ["report", path, "--html", "page.html"]);
  const [page, url, incidents] = [await browser.newPage(options), pathToFileURL(project.path("page.html")).href, []];
  page.on("request", (request) => request.url() === url || incidents.push(request.url()));
  page.on("console", (message) => incidents.push(message.text()));
  page.on("pageerror", (error) => incidents.push(error.message));
  page.on("dialog", (dialog) => incidents.push(dialog.message()) && dialog.dismiss());
  t.after(async () => {
    await page.close();
    assert.deepEqual(incidents, []);
  });
  await page.goto(url);
  return page;
}

const column = (page, at) => page.locator(`tbody:visible > tr:first-child > :nth-child(${at})`).allTextContents();

test("markup in a session stays text", async (t) => {
  const markup = `</script><img src=x onerror=alert(1)>"'><!--`;
  const events = [{ type: "before_agent_start", prompt: markup }, ...Array(5).fill(failing(`make ${markup}`, `Error: ${markup}`))];
  events.push({ type: "tool_call", tool: "<img src=y>", input: { note: markup } });
  // With the page's own security policy set aside, only the escaping stands in the way.
  const page = await open(t, ".", { files: { '"><img src=z>.jsonl': jsonLines(events) }, bypassCSP: true });
  assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 1]);
  assert.equal(await page.locator("tbody button").textContent(), markup);
  assert.equal(await page.locator(".calls code").first().textContent(), `make ${markup}`);
  assert.equal(await page.locator(".calls pre").first().textContent(), `Error: ${markup}`);
  assert.equal(await page.locator(".marks i").count(), 6);
});

test("the strip shows where a loop ran", async (t) => {
  const page = await open(t, join(EXAMPLES, "codex-order-currency.jsonl"));
  const calls = (selector) => page.locator(`.marks ${selector}`).evaluateAll((all) => all.map((call) => Number(call.title.slice(5))));
  assert.deepEqual(await calls(".failed"), [5, 8, 9, 10, 11, 12, 13]);
  assert.deepEqual(await calls(".looping"), [11, 12, 13]);
  assert.deepEqual(await calls(".edit"), [3, 7, 15]);
  assert.deepEqual((await calls(".flag")).slice(0, 2), [6, 11]);
});

test("the table sorts, filters and unfolds by keyboard", async (t) => {
  const page = await open(t, EXAMPLES);
  const tabTo = async (target) => {
    for (let presses = 0; !(await target.evaluate((it) => it === document.activeElement)); presses += 1) {
      assert.ok(presses < 40, "Tab does not reach it");
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(page.getByRole("button", { name: "safety/force-push" }));
  await page.keyboard.press("Enter");
  assert.match((await column(page, 1)).join(), /^Rebase the coupons[^,]*$/);
  await page.keyboard.press("Home");

  await tabTo(page.getByRole("button", { name: "Calls", exact: true }));
  const sorted = (await column(page, 3)).map(Number).toSorted((a, b) => b - a);
  await page.keyboard.press("Enter");
  assert.deepEqual([sorted.length, (await column(page, 3)).map(Number)], [6, sorted]);
  await page.keyboard.press("Space");
  assert.deepEqual((await column(page, 3)).map(Number), sorted.toReversed());

  const session = page.getByRole("button", { name: "Rebase the coupons" });
  const command = page.getByText("git reset --hard", { exact: true });
  assert.equal(await command.isVisible(), false);
  await tabTo(session);
  await page.keyboard.press("Enter");
  assert.deepEqual([await command.isVisible(), await session.getAttribute("aria-expanded")], [true, "true"]);

  await page.getByRole("searchbox").fill("CODEX db:migrate");
  assert.match((await column(page, 1)).join("|"), /^Add a currency column[^|]*$/);
  assert.equal(await page.getByRole("status").textContent(), "1 of 1 shown");
});

test("a long table is shown in parts", async (t) => {
  const files = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`past/${at}.jsonl`, jsonLines([failing("make", "")])]));
  const page = await open(t, "past", { files });
  assert.equal((await column(page, 1)).length, 25);
  await page.getByRole("button", { name: "Show more" }).click();
  assert.equal((await column(page, 1)).length, 30);
});

test("without scripts, every session's calls can be read", async (t) => {
  const page = await open(t, EXAMPLES, { javaScriptEnabled: false });
  assert.ok(await page.getByText("git reset --hard", { exact: true }).isVisible());
});

for (const colorScheme of ["light", "dark"]) {
  test(`it fits a phone, and its text has contrast, in ${colorScheme}`, async (t) => {
    const page = await open(t, EXAMPLES, { colorScheme, viewport: { width: 360, height: 740 } });
    for (const button of await page.locator("tbody button[aria-expanded=false]").elementHandles()) await button.click();
    const { width, brightness, leastContrast } = await page.evaluate(() => {
      const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
      // Of colours laid one over another, as WCAG defines it.
      const luminance = (colours) => {
        for (const colour of colours) Object.assign(canvas, { fillStyle: colour }).fillRect(0, 0, 1, 1);
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((it) => ((it / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
      };
      const behind = (it) => (it ? [...behind(it.parentElement), getComputedStyle(it).backgroundColor] : []);
      const contrasts = [...document.querySelectorAll("header *, main *")]
        .filter((it) => [...it.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim()))
        .map((it) => luminance([getComputedStyle(it).color]) / luminance(behind(it)))
        .map((ratio) => Math.max(ratio, 1 / ratio));
      return { width: document.documentElement.scrollWidth, brightness: luminance(behind(document.body)), leastContrast: Math.min(...contrasts) };
    });
    assert.deepEqual([width, brightness > 0.5], [360, colorScheme === "light"]);
    assert.ok(leastContrast >= 4.5, `${leastContrast}`);
  });
}
