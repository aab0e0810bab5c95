// A stopped task's variables and watches.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { Adder, Choice, Entry, Remover, Table, Value } from "../controls";
import { command, stops } from "../running";
import { mark, marks } from "../state";

export function Debug(): JSX.Element {
  const [chosen, choose] = useState("");
  const stop = stops.value.find((own) => String(own.id) === chosen) ?? stops.value[0];
  const { watches } = marks.value;
  if (!stop)
    return <p class="hint">No task is stopped. Select one and press B for a breakpoint, or start with Step.</p>;
  const title = (own: typeof stop): string =>
    `${own.task || "The package"}${own.item ? ` (${own.item})` : ""} is stopped at ${own.reason}`;
  return (
    <>
      {stops.value.length > 1 ? (
        <Choice
          label="Stopped task"
          value={String(stop.id)}
          options={stops.value.map((own) => [String(own.id), title(own)])}
          onChoose={choose}
        />
      ) : (
        <h3>{title(stop)}</h3>
      )}
      <div class="halves">
        <Table label="Variables" titles={["variable", "type", "value"]}>
          {stop.variables.map(({ name, type_name, text, is_writable }) => (
            <tr key={name}>
              <td>{name}</td>
              <td>{type_name}</td>
              <td>
                {is_writable ? (
                  <Entry
                    label={`Value of ${name}`}
                    value={text ?? ""}
                    placeholder={text === null ? "NULL" : ""}
                    onDone={(own) => command("assign", { stop: stop.id, name, text: own })}
                  />
                ) : (
                  <Value text={text} />
                )}
              </td>
            </tr>
          ))}
        </Table>
        <div>
          <Table label="Watches" titles={["expression", "value", "type", ""]}>
            {stop.watches.map(({ expression, text, type_name, problem }) => (
              <tr key={expression}>
                <td>{expression}</td>
                <td class={problem && "error"}>{problem ?? <Value text={text} />}</td>
                <td>{type_name}</td>
                <td>
                  <Remover
                    label={`the watch ${expression}`}
                    onClick={() => mark({ watches: watches.filter((own) => own !== expression) })}
                  />
                </td>
              </tr>
            ))}
          </Table>
          <Adder
            label="watches"
            inputs={[["expression"]]}
            onAdd={(texts) => mark({ watches: [...new Set([...watches, ...texts])] })}
          />
        </div>
      </div>
    </>
  );
}
