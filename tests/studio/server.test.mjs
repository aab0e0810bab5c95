// What the studio's server refuses, and how it ends.
import assert from "node:assert/strict";
import { existsSync, symlinkSync } from "node:fs";
import { request } from "node:http";
import { test } from "node:test";

import { eventually, Site } from "./site.mjs";

const WAIT = "penstock: 1\ntasks:\n  wait: {use: wait, with: {time: 1h}}\n";

async function start(context) {
  const site = await Site.start({ "p.yaml": WAIT, "data.csv": "a\n", "../outside.yaml": WAIT });
  context.after(() => site.close());
  return site;
}

test("it answers only its own page, with the token", async (context) => {
  const { address } = await start(context);
  const status = (path, headers = {}, body) =>
    new Promise((resolve, reject) => {
      const method = body === undefined ? "GET" : "POST";
      request(new URL(path, address), { method, headers, agent: false }, (answer) =>
        resolve(answer.resume().statusCode),
      )
        .on("error", reject)
        .end(body);
    });
  const [api, packages] = [`/api${address.search}`, '{"call": "packages"}'];
  assert.equal(address.hostname, "127.0.0.1");
  assert.equal(await status(api, { Origin: address.origin }, packages), 200);
  for (const path of ["/", "/studio.js", "/?token=", `/${address.search.slice(0, -1)}`])
    assert.equal(await status(path), 401);
  assert.equal(await status("/api", {}, packages), 401);
  assert.equal(await status(api, { Host: `other.test:${address.port}` }, packages), 403);
  for (const Origin of ["http://other.test", "null", "http://127.0.0.1:1"])
    assert.equal(await status(api, { Origin }, packages), 403);
  assert.equal(await status(api, {}, "{"), 400);
  assert.equal(await status(api, { "Content-Length": 10 ** 15 }, "{"), 413);
  assert.equal(await status(`/p.yaml${address.search}`), 404);
});

test("it touches no file but the project's packages", async (context) => {
  const site = await start(context);
  symlinkSync(site.path("../outside.yaml"), site.path("link.yaml"));
  symlinkSync(site.path(".."), site.path("up"));
  for (const name of [
    "../outside.yaml",
    site.path("../outside.yaml"),
    "link.yaml",
    "up/outside.yaml",
    "up/new.yaml",
    "data.csv",
  ]) {
    await assert.rejects(site.call("view", { package: name, is_online: false }), /403/);
    await assert.rejects(site.call("create", { package: name }), /403/);
  }
  await assert.rejects(site.call("create"), /exists/);
  assert.deepEqual((await site.call("packages")).names, ["p.yaml"]);
  assert.ok(!existsSync(site.path("../new.yaml")));
});

test("an edit or an undo never overwrites a change made elsewhere", async (context) => {
  const site = await start(context);
  const edits = [{ action: "set", keys: ["name"], value: "mine" }];
  const version = await site.call("edit", { version: (await site.call("view", { is_online: false })).version, edits });
  site.write("p.yaml", `${WAIT}name: theirs\n`);
  await assert.rejects(site.call("edit", { version, edits }), /409/);
  await assert.rejects(site.call("undo"), /409/);
  assert.equal(site.read("p.yaml"), `${WAIT}name: theirs\n`);
});

test("a signal cancels its run, and then ends it", async (context) => {
  const site = await start(context);
  await site.call("run", { parameters: {}, is_step: false });
  await assert.rejects(site.call("run", { parameters: {}, is_step: false }), /already/);
  await eventually(async () => assert.equal((await site.call("pulse", { seen: [0, 0] })).run.tasks.wait.running, 1));
  site.server.kill("SIGINT");
  assert.deepEqual(await site.ended, [0, null]);
  assert.ok(existsSync(site.path("../history")));
});
