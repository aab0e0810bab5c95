// A scratch project with a studio, and Chromium on its page. PENSTOCK names the command.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

const tool = (name) =>
  execFileSync(fileURLToPath(new URL("../tool", import.meta.url)), [name], { encoding: "utf8" }).trim();

export function launch() {
  const { chromium } = createRequire(import.meta.url)(tool("playwright"));
  return chromium.launch({
    executablePath: tool("chromium"),
    chromiumSandbox: process.getuid() !== 0 && !process.env.CI,
    args: ["--disable-gpu", "--disable-quic"],
  });
}

/** Tries a check until it passes. */
export async function eventually(check) {
  for (const end = Date.now() + PATIENCE_MS; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

export class Site {
  root = mkdtempSync(join(tmpdir(), "studio-"));
  /** Every answer that a page has had, and every error in one. */
  answers = [];
  faults = [];

  static async start(files, options = []) {
    const site = new Site();
    mkdirSync(site.path(""));
    Object.entries(files).forEach(([name, text]) => site.write(name, text));
    const env = { ...process.env, PENSTOCK_HISTORY: join(site.root, "history") };
    site.server = spawn(process.env.PENSTOCK, ["studio", ...options], {
      cwd: site.path(""),
      env,
      stdio: ["ignore", "pipe", "ignore"],
    });
    site.ended = once(site.server, "exit");
    site.address = new URL(String((await once(site.server.stdout, "data"))[0]));
    return site;
  }

  path(name) {
    return join(this.root, "project", name);
  }

  write(name, text) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), text);
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }

  async call(call, rest = {}) {
    const body = JSON.stringify({ call, package: "p.yaml", ...rest });
    const response = await fetch(new URL(`api${this.address.search}`, this.address), { method: "POST", body });
    if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
    return response.json();
  }

  async open(browser, options = {}) {
    const page = (this.page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options }));
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => this.faults.push(error));
    page.on("dialog", (dialog) => this.faults.push(dialog.message()));
    page.on("response", (response) =>
      response.text().then(
        (text) => this.answers.push(text),
        () => {},
      ),
    );
    await page.goto(this.address.href);
    return page;
  }

  /** A box by its path, which waits for a state if one is given. */
  box(id, state = "") {
    return this.page.locator(`.box${state && `.${state}`}[data-id=${JSON.stringify(id)}]`);
  }

  arrow(from, to) {
    return this.page.locator(`.arrow[aria-label^=${JSON.stringify(`${from} to ${to}`)}]`);
  }

  input(label) {
    return this.page.getByLabel(label, { exact: true });
  }

  async enter(label, text) {
    await this.input(label).fill(text);
    await this.page.keyboard.press("Enter");
  }

  status(text) {
    return this.page.getByRole("status").filter({ hasText: text }).waitFor();
  }

  cells(table) {
    const rows = this.page.getByRole("table", { name: table, exact: true }).locator("tbody tr");
    return rows.evaluateAll((all) =>
      all.map((row) => [...row.cells].map((cell) => cell.querySelector("input")?.value ?? cell.textContent)),
    );
  }

  async close() {
    await this.page?.close();
    this.server.kill();
    await this.ended;
    rmSync(this.root, { recursive: true });
    if (this.faults.length) throw new Error(this.faults.join("\n"));
  }
}
