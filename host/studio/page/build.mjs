// Bundles the page into the folder that is named. The command embeds `dist`, so that building it needs no Node.
import { readFileSync } from "node:fs";

import { build } from "esbuild";

const libraries = ["preact", "@preact/signals"];
const licences = libraries.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);

await build({
  entryPoints: ["src/main.tsx", "src/style.css"],
  entryNames: "studio",
  outdir: process.argv[2],
  bundle: true,
  minify: true,
  target: "es2022",
  banner: { js: `/*! This bundle includes these libraries.\n\n${licences.join("\n")}*/` },
});
