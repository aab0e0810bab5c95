// A path's columns and their lineage, and a constraint's settings.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { Edit, Figure, Output } from "../api";
import { Choice, Table } from "../controls";
import { referenceOf, remove, set, written } from "../editing";
import { isMap, lineage, nameOf, type Link } from "../figures";
import { edit, traced } from "../state";
import { CheckedEntry } from "./Form";

export function Columns({ flow, node, output }: { flow: Figure; node: Figure; output?: Output }): JSX.Element {
  const [chosen, choose] = useState<string | null>(null);
  const steps = output && chosen !== null ? lineage(flow, [nameOf(node), output.name, chosen]) : [];
  useEffect(() => {
    traced.value = new Set(steps.map((step) => step.node.id));
    return () => (traced.value = new Set());
  }, [chosen, flow]);
  if (!output) return <p class="hint">Its columns are not known yet. Mend the problems before it, or press Online.</p>;
  return (
    <section>
      <p>
        {output.sorted_by ? `Sorted by ${output.sorted_by}` : "In no known order"}
        {output.tree && `. Execution tree ${output.tree}`}.
      </p>
      <Table label="Columns" titles={["column", "type", ""]}>
        {output.columns.map(({ name, type_name, is_pruned }) => (
          <tr key={name}>
            <td>
              <button class="link" aria-pressed={name === chosen} onClick={() => choose(name === chosen ? null : name)}>
                {name}
              </button>
            </td>
            <td>{type_name}</td>
            <td>
              <small>{is_pruned && "unused"}</small>
            </td>
          </tr>
        ))}
      </Table>
      {steps.length > 0 && (
        <>
          <h3>Lineage of {chosen}</h3>
          <ol aria-label="Lineage">
            {steps.map((step, at) => (
              <li key={at}>
                <b>{step.column}</b>{" "}
                {step.is_made ? (step.node.role === "source" ? "is read by" : "is made by") : "passes"}{" "}
                {step.node.title}
              </li>
            ))}
          </ol>
        </>
      )}
    </section>
  );
}

export function Constraint({ link }: { link: Link }): JSX.Element | null {
  const keys = referenceOf(link)?.keys;
  if (!keys) return null;
  const edits = (key: string, text: string): Edit[] => {
    if (isMap(written(keys))) return [text ? set([...keys, key], text) : remove([...keys, key])];
    return text ? [set(keys, { task: nameOf(link.from), [key]: text })] : [];
  };
  return (
    <section>
      <div class="field">
        <span>result</span>
        <Choice
          label="result"
          value={link.arrow.role}
          options={["success", "failure", "completion"]}
          onChoose={(result) => edit(edits("result", result))}
        />
      </div>
      {Object.entries({
        when: "An expression that must also hold.",
        or_when: "An expression that is enough alone.",
      }).map(([key, help]) => (
        <div key={key} class="field">
          <span>{key}</span>
          <CheckedEntry keys={[...keys, key]} label={key} edits={(text) => edits(key, text)} />
          <small class="help">{help}</small>
        </div>
      ))}
    </section>
  );
}
