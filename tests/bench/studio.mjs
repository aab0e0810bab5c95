// Times how long the studio takes to draw 200 components, and how much watching slows `load`.
//
//     PENSTOCK=… node tests/bench/studio.mjs DATA [RUNS]
//
// DATA is the folder in which bench.py has made its data.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { launch, Site } from "../studio/site.mjs";

const [data, runs = 15] = [resolve(process.argv[2]), process.argv[3]];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** So many flows, in each of which every node reads one of the three before it. */
function packageOf(flows, nodes) {
  const node = (at) =>
    at === 0
      ? { use: "flat-file-source", with: { path: "in.csv", columns: { n: "int32" } } }
      : {
          use: "derived-column",
          from: `n${Math.max(0, at - 1 - (at % 3))}`,
          with: { columns: { [`c${at}`]: "n + 1" } },
        };
  const many = (count, name, make) =>
    Object.fromEntries(Array.from({ length: count }, (_, at) => [name + at, make(at)]));
  const flow = (at) => ({ after: at ? [`f${at >> 1}`] : [], flow: many(nodes, "n", node) });
  return JSON.stringify({ penstock: 1, tasks: many(flows, "f", flow) });
}

async function draw(browser, flows, nodes) {
  const times = [];
  for (let run = 0; run < 5; run++) {
    const site = await Site.start({ "p.yaml": packageOf(flows, nodes) });
    const page = await site.open(browser);
    const drawn = await page.waitForFunction(() => document.querySelectorAll(".box").length > 200);
    await drawn.dispose();
    times.push(await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => done(performance.now())))));
    await site.close();
  }
  console.log(`${flows} flows of ${nodes} components, from opening the address: ${median(times).toFixed(0)} ms`);
}

/** Without a browser, the studio is asked as the page would ask it. */
async function watch(browser) {
  const options = ["--param", `data=${data}`, "--param", "out=/dev/null"];
  const site = await Site.start({ "p.yaml": readFileSync(new URL("load.yaml", import.meta.url), "utf8") }, options);
  const page = browser && (await site.open(browser));
  const [plain, watched] = [[], []];
  for (let run = 0; run < runs; run++) {
    const command = ["run", "p.yaml", ...options, "--report", "report.json"];
    execFileSync(process.env.PENSTOCK, command, {
      cwd: site.path(""),
      stdio: "ignore",
      env: { PENSTOCK_HISTORY: "off" },
    });
    plain.push(JSON.parse(site.read("report.json")).duration_ms);
    if (page) {
      await page.getByRole("button", { name: "Run" }).click();
      await page.getByRole("button", { name: "Start" }).click();
      // Asking the page whether it is done would cost more than the page does.
      await page.waitForTimeout(2 * plain.at(-1));
      await site.status("success");
    } else {
      await site.call("run", { parameters: {}, is_step: false });
      while (!(await site.call("pulse", { seen: [0, 0] })).run.result) await sleep(250);
    }
    watched.push((await site.call("runs"))[0].duration_ms);
  }
  await site.close();
  const [alone, seen] = [plain, watched].map(median);
  console.log(
    `load, median of ${runs}: ${alone.toFixed(0)} ms alone, ${seen.toFixed(0)} ms ${page ? "in Chromium" : "without a browser"}: ${(seen / alone).toFixed(3)}`,
  );
}

const browser = await launch();
await draw(browser, 20, 10);
await draw(browser, 1, 200);
await watch(browser);
await browser.close();
await watch();
