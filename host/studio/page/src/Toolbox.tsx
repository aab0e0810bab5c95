// All that can be added to a package.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { add, type Tool } from "./editing";
import { components } from "./state";

const CONTAINERS: Tool[] = [
  { name: "flow", kind: "container", description: "A data flow", entry: { flow: {} } },
  { name: "sequence", kind: "container", description: "A group of tasks", entry: { tasks: {} } },
  {
    name: "for",
    kind: "container",
    description: "A loop with a condition",
    entry: { for: { while: "FALSE" }, tasks: {} },
  },
  {
    name: "foreach",
    kind: "container",
    description: "A loop over items",
    entry: { foreach: { use: "files" }, tasks: {} },
  },
];
const GROUPS = {
  container: "Containers",
  source: "Sources",
  transform: "Transforms",
  destination: "Destinations",
  task: "Tasks",
};

export function Toolbox(): JSX.Element {
  const [search, setSearch] = useState("");
  const wanted = search.trim().toLowerCase();
  const all: Tool[] = [...CONTAINERS, ...components.value.map((own) => ({ ...own, entry: { use: own.name } }))];
  const found = all.filter(
    (tool) => tool.kind in GROUPS && `${tool.name} ${tool.description}`.toLowerCase().includes(wanted),
  );
  const addBest = (event: Event): void => {
    event.preventDefault();
    const best =
      found.find((tool) => tool.name === wanted) ?? found.find((tool) => tool.name.includes(wanted)) ?? found[0];
    if (best && wanted) add(best);
    setSearch("");
  };
  return (
    <nav class="toolbox" aria-label="Toolbox">
      <form onSubmit={addBest}>
        <input
          id="search"
          type="search"
          aria-label="Find a component"
          placeholder="Add a component  /"
          autocomplete="off"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      </form>
      <div class="scroll">
        {Object.entries(GROUPS).map(([kind, title]) => {
          const tools = found.filter((tool) => tool.kind === kind);
          return (
            tools.length > 0 && (
              <details key={kind} open>
                <summary>{title}</summary>
                {tools.map((tool) => (
                  <button key={tool.name} class={`tool ${kind}`} title={tool.description} onClick={() => add(tool)}>
                    {tool.name}
                  </button>
                ))}
              </details>
            )
          );
        })}
      </div>
    </nav>
  );
}
