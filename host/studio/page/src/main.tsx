// The page as a whole, and the keys that work anywhere in it.
import { render, type JSX } from "preact";

import { Canvas, focusPicture } from "./Canvas";
import { Inspector } from "./inspector/Inspector";
import { Debug } from "./panels/Debug";
import { History } from "./panels/History";
import { Log, Problems } from "./panels/Messages";
import { Viewers } from "./panels/Viewers";
import { follow, isConnected, troubles } from "./running";
import { goBack, inTurn, isStale, listPackages, notice, open, tab } from "./state";
import { proceed, Toolbar } from "./Toolbar";
import { Toolbox } from "./Toolbox";

const PANELS: Record<string, () => JSX.Element> = { Problems, Log, Debug, Viewers, History };

function Panels(): JSX.Element {
  const [Panel, problems] = [PANELS[tab.value] ?? Problems, [...troubles.value.values()].flat().length];
  return (
    <footer>
      <div role="tablist">
        {Object.keys(PANELS).map((name, at) => (
          <button
            key={name}
            role="tab"
            title={`Alt+${at + 1}`}
            aria-selected={name === tab.value}
            onClick={() => (tab.value = name)}
          >
            {name} {name === "Problems" && problems > 0 && <small>{problems}</small>}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-label={tab.value} tabindex={0} class="scroll">
        <Panel />
      </div>
    </footer>
  );
}

function Notice(): JSX.Element | null {
  const standing = !isConnected.value
    ? "The studio does not answer. If it has been started again, open the address that it printed."
    : isStale.value && "The file cannot be read as it is now; Problems says why.";
  if (!notice.value && !standing) return null;
  return (
    <div class="notice" role="alert">
      {standing || notice.value}
      {!standing && (
        <button class="quiet" aria-label="Dismiss" onClick={() => (notice.value = "")}>
          ✕
        </button>
      )}
    </div>
  );
}

function onKey(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  const [isTyping, hasControl, key] = [
    target.matches("input, textarea, select"),
    event.ctrlKey || event.metaKey,
    event.key.toLowerCase(),
  ];
  const panel = event.altKey && !hasControl && Object.keys(PANELS)[Number(event.code.replace("Digit", "")) - 1];
  if (target.closest("dialog")) return;
  if (key === "escape" || key === "f10" || (hasControl && key === "enter")) {
    // Leaving an input saves it first.
    focusPicture();
    if (key === "escape") notice.value = "";
    else proceed(key === "f10");
  } else if (panel) {
    tab.value = panel;
    document.querySelector<HTMLElement>("[role=tabpanel]")?.focus();
  } else if (isTyping) return;
  else if (hasControl && (key === "z" || key === "y")) goBack(key === "y" || event.shiftKey ? "redo" : "undo");
  else if (key === "/") document.getElementById("search")?.focus();
  else return;
  event.preventDefault();
}

render(
  <>
    <Toolbar />
    <Canvas />
    <Inspector />
    <Panels />
    <Toolbox />
    <Notice />
  </>,
  document.body,
);
document.addEventListener("keydown", onKey);
void inTurn(async () => {
  const first = await listPackages();
  if (first) await open(first);
  else notice.value = "This folder has no package. Press New to make one.";
}).then(follow);
