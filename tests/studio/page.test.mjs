// The studio as a person uses it, in Chromium.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { after, test } from "node:test";

import { eventually, launch, Site } from "./site.mjs";

const browser = await launch();
after(() => browser.close());

const SALES = "id,qty,note\n1,5,a\n2,7,b\n3,2,c\n4,9,d\n";
const FLOW = `penstock: 1
# Loads the sales.
tasks:
  load:
    max_rows: 2
    flow:
      read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, qty: int32, note: string}}}  # nightly
      twice: {use: derived-column, from: read, with: {columns: {total: qty * 2, next: id + 1}}}
      order: {use: sort, from: twice, with: {by: [total desc]}}
      save: {use: flat-file-destination, from: order, with: {path: out.csv, columns: [id, total]}}
`;
const LOOP = `penstock: 1
parameters: {last: {type: int32, default: 2}}
variables: {i: {type: int32}, sum: {type: int32}}
tasks:
  loop:
    for: {init: "@i = 1", while: "@i <= @last", step: "@i = @i + 1"}
    tasks:
      add: {use: expression, with: {set: "@sum = @sum + @i"}}
  tell: {after: [loop], use: raise-event, with: {event: acme/Summed, message: {expr: '"sum " + (DT_WSTR,9)@sum'}}}
`;

function withPage(name, files, work, options) {
  test(name, async (context) => {
    const site = await Site.start(files, options);
    context.after(() => site.close());
    await work(site, await site.open(browser));
  });
}

const has = (site, name, part) => eventually(() => assert.ok(site.read(name).includes(part), site.read(name)));
const shows = (site, table, rows) => eventually(async () => assert.deepEqual(await site.cells(table), rows));

withPage("a flow is built from nothing with the keyboard alone, and runs", { "in.csv": SALES }, async (site, page) => {
  const { keyboard } = page;
  const type = async (text, ...keys) => {
    await keyboard.type(text);
    for (const key of keys) await keyboard.press(key);
  };
  const tabTo = async (name) => {
    for (let presses = 0; presses < 60; presses++) {
      if ((await page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent)) === name)
        return;
      await keyboard.press("Tab");
    }
    assert.fail(`Tab does not reach ${name}`);
  };
  const add = async (component) => {
    await keyboard.press("Escape");
    await type(`/${component}`, "Enter");
    await page.getByRole("heading", { name: component }).waitFor();
    await type("", "Escape", "Enter");
  };
  await page.getByRole("alert").waitFor();
  await tabTo("New");
  await type("", "Enter");
  await type("p", "Enter");
  await page.getByRole("heading", { name: "p", exact: true }).waitFor();

  await add("flat-file-source");
  await page.locator(".badge.error").waitFor();
  await tabTo("path");
  await type("in.csv", "Enter");
  await tabTo("columns: new name");
  await type("qty", "Tab");
  await type("int32", "Enter");
  await add("derived-column");
  await tabTo("columns: new name");
  await type("total", "Tab");
  await type("qty * 2", "Enter");
  await add("flat-file-destination");
  await tabTo("path");
  await type("out.csv", "Control+Enter");

  await site.box("flow", "success").waitFor();
  assert.equal(site.read("out.csv"), "qty,total\n5,10\n7,14\n2,4\n9,18\n");
  assert.match(await site.arrow("derived-column", "flat-file-destination").textContent(), /4 rows/);
  await has(
    site,
    "p.yaml",
    "        from: flat-file-source\n        with:\n          columns:\n            total: qty * 2\n",
  );
});

withPage("a path shows its columns, order and lineage", { "p.yaml": FLOW, "in.csv": SALES }, async (site, page) => {
  await site.box("load / order", "blocking").focus();
  await page.keyboard.press("ArrowRight");
  await page.getByText("Sorted by total desc. Execution tree 2.").waitFor();
  assert.deepEqual((await site.cells("Columns")).slice(2, 4), [
    ["note", "string", "unused"],
    ["total", "int32", ""],
  ]);
  await page.getByRole("table").getByRole("button", { name: "total" }).click();
  const steps = ["total passes order", "total is made by twice", "qty is read by read"];
  assert.deepEqual(await site.input("Lineage").getByRole("listitem").allTextContents(), steps);
  await site.box("load / read", "traced").waitFor();
});

withPage(
  "edits are small, are checked as they are typed, and can be undone",
  { "p.yaml": FLOW },
  async (site, page) => {
    await site.box("load / twice").click();
    await site.input("columns total").fill("qtty * 3");
    await page.locator(".checked").getByText("did you mean").waitFor();
    assert.equal(site.read("p.yaml"), FLOW);
    await site.enter("columns total", "qty * 3");
    await site.enter("name", "thrice");
    const edited = FLOW.replace("* 2", "* 3").replaceAll("twice", "thrice");
    await has(site, "p.yaml", edited);

    await site.box("load / thrice").waitFor();
    await site.box("load / order").click();
    await page.keyboard.press("Delete");
    await site.box("load / order").waitFor({ state: "detached" });
    await site.box("load / thrice").locator(".handle").dragTo(site.box("load / save"));
    await has(site, "p.yaml", "columns: [id, total]}, from: thrice}");
    await site.box("load / thrice").click();
    for (let times = 0; times < 4; times++) await page.keyboard.press("Control+z");
    await has(site, "p.yaml", FLOW);
    await page.getByRole("button", { name: "Redo" }).click();
    await has(site, "p.yaml", "qty * 3");
  },
);

withPage("the page follows the file, and a problem shows on its box", { "p.yaml": LOOP }, async (site, page) => {
  await site.arrow("loop", "tell").focus();
  await site.input("result").selectOption("completion");
  await has(site, "p.yaml", "after: [{task: loop, result: completion}]");
  site.write("p.yaml", LOOP.replace("@sum + @i", "@sun + @i"));
  await site.box("loop/add").locator(".badge.error").waitFor();
  assert.ok(await page.getByRole("button", { name: "Undo" }).isDisabled());
  site.write("p.yaml", "penstock: 1\ntasks: [");
  await page.getByRole("tabpanel").getByText("yaml.syntax").waitFor();
  site.write("p.yaml", LOOP.replace("tell:", "say:"));
  await site.box("say").waitFor();
});

withPage(
  "a breakpoint stops at its hit, where variables are watched and changed",
  { "p.yaml": LOOP },
  async (site, page) => {
    await site.box("loop/add").click();
    await page.keyboard.press("b");
    await site.enter("OnPreExecute: condition", "@i % 2 == 0");
    await site.input("OnPreExecute: hits").selectOption("equal");
    await site.enter("OnPreExecute: count", "2");
    await site.box("tell").click();
    await site.enter("breakpoints: new event", "acme/Summed");
    await page.getByRole("button", { name: "Run" }).click();
    await site.page.getByLabel("last").fill("5");
    await page.keyboard.press("Enter");

    await site.box("loop/add", "stopped").waitFor();
    await shows(site, "Variables", [
      ["i", "int32", "4"],
      ["sum", "int32", "6"],
      ["$Package::last", "int32", "5"],
    ]);
    await site.enter("Value of sum", "many");
    await page.getByRole("alert").getByText("cannot hold").waitFor();
    await site.enter("Value of sum", "100");
    await site.enter("watches: new expression", "@sum * 2");
    await shows(site, "Watches", [["@sum * 2", "200", "DT_I4", "✕"]]);
    await page.keyboard.press("F10");
    await page.getByText("loop/add (iteration 5) is stopped at OnPreExecute").waitFor();
    await page.getByRole("button", { name: "Continue" }).click();
    await page.getByText("tell is stopped at acme/Summed: sum 109").waitFor();
    await page.getByRole("button", { name: "Continue" }).click();
    await site.status("success");

    await page.getByRole("button", { name: "Step" }).click();
    await page.getByRole("button", { name: "Start" }).click();
    await page.getByText("The package is stopped at OnPreExecute").waitFor();
    await page.getByRole("button", { name: "Cancel" }).click();
    await site.status("cancelled");
  },
);

withPage(
  "a viewer pauses, samples, plots and outlasts an edit",
  { "p.yaml": FLOW, "in.csv": SALES },
  async (site, page) => {
    await site.arrow("read", "twice").focus();
    await page.keyboard.press("b");
    await site.input("Mode").selectOption({ label: "pause at each buffer" });
    await page.keyboard.press("Control+Enter");
    await site.status("stopped");
    // Nothing else reads `note`.
    await shows(site, "Rows", [
      ["1", "5", "a"],
      ["2", "7", "b"],
    ]);
    await site.enter("Condition", "qty > 5");
    await page.keyboard.press("Control+Enter");
    await shows(site, "Rows", [["4", "9", "d"]]);
    assert.ok(!existsSync(site.path("out.csv")));
    await page.keyboard.press("Control+Enter");
    await site.status("success");

    await site.input("Mode").selectOption({ label: "sample all rows" });
    await site.input("Chart").selectOption("histogram");
    await site.input("Column for x").selectOption("note");
    site.write(
      "p.yaml",
      FLOW.replace("{id: int32, qty: int32, note: string}", "{note: string, id: int32, qty: int32}"),
    );
    await page.keyboard.press("Control+Enter");
    await page.getByRole("img", { name: /^Histogram of note: [bd]: 1, [bd]: 1$/ }).waitFor();
    await site.input("Column for x").selectOption("id");
    await site.input("Chart").selectOption("scatter");
    await page.getByRole("img", { name: "Scatter plot of qty by id: 2 points" }).waitFor();
  },
);

withPage(
  "a failure is explained, and history has it beside the run before",
  { "p.yaml": FLOW, "in.csv": SALES },
  async (site, page) => {
    await page.getByRole("button", { name: "Run" }).click();
    await site.status("success");
    site.write("in.csv", `${SALES}5,many,e\n`);
    await page.getByRole("button", { name: "Run" }).click();
    await site.box("load / read", "failure").waitFor();
    // The end of a failed run brings up its problems, whichever panel is open by then.
    await site.status("failure");
    assert.match(
      await page.getByRole("tabpanel").textContent(),
      /convert\.invalid.*in\.csv, line 6.*qty.*"many".*on_error: redirect/,
    );
    await page.keyboard.press("Alt+5");
    await eventually(async () =>
      assert.deepEqual(
        (await site.cells("Runs")).map((row) => row[1]),
        ["failure", "success"],
      ),
    );
    await eventually(async () =>
      assert.deepEqual((await site.cells("rows")).at(-1), ["load: order -> save", "0", "4", "-100%"]),
    );
    await page.locator(".bar.failure").waitFor();
  },
);

const SLOW = `penstock: 1
tasks:
  load:
    max_rows: 1
    flow:
      read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
      slow:
        use: script-transform
        from: read
        with: {script: "function processRow(row) { while (row.id > 2 && !files.go.info()) {} }", files: {go: go}}
      save: {use: flat-file-destination, from: slow, with: {path: out.csv}}
`;

withPage(
  "the component that holds a flow back is marked, and closing the tab does no harm",
  { "p.yaml": SLOW, "in.csv": SALES },
  async (site, page) => {
    await page.getByRole("button", { name: "Run" }).click();
    await site.box("load / slow", "running").getByText("holds the flow back").waitFor();
    assert.match(await page.locator(".figures").textContent(), /memory [1-9]\d* MB/);
    await page.close();
    site.write("go", "");
    await has(site, "out.csv", "id\n1\n2\n3\n4\n");
    await site.open(browser);
    await site.status("success");
  },
);

withPage(
  "a third party's component is in the toolbox, with its form and its events",
  { "p.yaml": "penstock: 1\ntasks: {}\n" },
  async (site, page) => {
    await page.getByRole("button", { name: "test/numbers" }).click();
    await site.enter("count", "3");
    await has(site, "p.yaml", "count: 3");
    await site.box("flow").focus();
    assert.equal(await page.locator('#events option[value="test/Counted"]').textContent(), "All the numbers are made");
    await site.enter("breakpoints: new event", "test/Counted");
    await page.keyboard.press("Control+Enter");
    await page.getByText("flow is stopped at test/Counted: 3").waitFor();
  },
  ["--plugins", process.env.PLUGIN],
);

const SCRIPT = `penstock: 1
tasks:
  think: {use: script-task, with: {script: "events.raise('acme/Halfway', 'so far', {})"}}
`;

withPage("a script offers its own breakpoint", { "p.yaml": SCRIPT }, async (site, page) => {
  await site.box("think").click();
  await site.enter("breakpoints: new event", await page.locator("#events option").first().getAttribute("value"));
  await page.keyboard.press("Control+Enter");
  await page.getByText("think is stopped at acme/Halfway: so far").waitFor();
});

const HOSTILE = "<img src=x onerror=alert(1)>";
const SECRETS = `penstock: 1
parameters: {key: {type: string, sensitive: true, default: open sesame}}
variables: {made: {type: string, expression: 'UPPER(@key)'}, plain: {type: string, value: shut sesame}}
connections:
  mail: {use: smtp, with: {host: mail.test, user: etl, password: shut sesame}}
  odd: {use: acme/gone, with: {token: lost sesame}}
tasks:
  "${HOSTILE}":
    flow:
      read: {use: flat-file-source, with: {path: in.csv, columns: {note: string}}}
      add: {use: derived-column, from: read, with: {columns: {key: '"key " + @key'}}}
      end: {use: multicast, from: add}
`;

withPage(
  "text stays text, and no secret reaches the page",
  { "p.yaml": SECRETS, "in.csv": `note\n${HOSTILE}\n` },
  async (site, page) => {
    await site.input("mail password").or(site.input("password")).first().waitFor();
    await page.getByRole("button", { name: "Remove connections odd" }).click();
    await has(site, "p.yaml", "password: shut sesame}}\ntasks:");
    await site.arrow("add", "end").focus();
    await page.keyboard.press("b");
    await site.input("Mode").selectOption({ label: "pause at each buffer" });
    await page.keyboard.press("Control+Enter");
    await page.getByRole("button", { name: "Start" }).click();
    await site.status("stopped");
    await shows(site, "Rows", [[HOSTILE, "key ***"]]);
    await page.keyboard.press("Alt+3");
    await site.enter("watches: new expression", "SUBSTRING(@key, 2, 20)");
    await shows(site, "Watches", [["SUBSTRING(@key, 2, 20)", "***", "DT_WSTR", "✕"]]);
    assert.equal(await page.locator("img").count(), 0);
    assert.doesNotMatch(site.answers.join(), /sesame/i);
  },
);
