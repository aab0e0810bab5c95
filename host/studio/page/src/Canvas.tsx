// The picture: boxes in boxes, and the arrows between them.
import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Figure, Point } from "./api";
import { connect, removeThing, written } from "./editing";
import { isFrame, linkId, linksOf, thingsOf, type Link } from "./figures";
import { count, short } from "./format";
import { run, stateOf, toggleMark, trafficOf, troubles, viewerOn } from "./running";
import { isStale, marks, selected, selectedId, shownId, things, traced } from "./state";

const MARGIN = 16;
const TREE_COLOURS = 4;
const SIGNS: Record<string, string> = { running: "●", stopped: "❙❙", success: "✓", failure: "✕", cancelled: "■" };
const MOVES: Record<string, number> = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };

/** The box from which an arrow is being dragged. */
const dragged = signal<Figure | null>(null);

/** Through each point, level with the direction of the layout there. */
function curve(points: Point[], isAcross: boolean): string {
  const step = ([x, y]: Point, at: number): string => {
    const [left, top] = points[at - 1] ?? [];
    if (left === undefined || top === undefined) return `M${x} ${y}`;
    const [middle, half] = [(left + x) / 2, (top + y) / 2];
    return isAcross ? `C${middle} ${top} ${middle} ${y} ${x} ${y}` : `C${left} ${half} ${x} ${half} ${x} ${y}`;
  };
  return points.map(step).join("");
}

/** What makes a box or an arrow selectable. Only the selected one is a stop for the Tab key. */
function selectable(id: string, label: string): JSX.SVGAttributes<SVGGElement> & { "data-id": string } {
  const isSelected = selected.value?.id === id;
  return {
    "data-id": id,
    role: "button",
    "aria-label": label,
    "aria-pressed": isSelected,
    tabindex: isSelected || id === shownId.value ? 0 : -1,
    onFocus: () => (selectedId.value = id),
  } as JSX.SVGAttributes<SVGGElement> & { "data-id": string };
}

function ArrowView({ holder, link }: { holder: Figure; link: Link }): JSX.Element {
  const { arrow, from, to } = link;
  const [isPath, [x, y]] = [holder.role === "flow", arrow.label_place];
  const [rows, rate] = (isPath && trafficOf(holder, link)) || [];
  const counted = rows === undefined ? "" : `${count(rows)} row${rows === 1 ? "" : "s"}`;
  const above = [arrow.label, rate ? `${short(rate)}/s` : ""].filter(Boolean).join(" ");
  const classes = [arrow.role, arrow.tree && `tree${arrow.tree % TREE_COLOURS}`, arrow.is_optional && "optional"];
  const line = curve(arrow.points, isPath);
  const label = [`${from.title} to ${to.title}`, arrow.label, counted].filter(Boolean).join(", ");
  return (
    <g class={`arrow ${classes.filter(Boolean).join(" ")}`} {...selectable(linkId(link), label)}>
      <path class="reach" d={line} />
      <path class="line" d={line} />
      <text x={x} y={y + (isPath ? -8 : 4)}>
        {above}
      </text>
      <text class={counted && "count"} x={x} y={y + 17}>
        {counted || (arrow.tree && `tree ${arrow.tree}`)}
      </text>
      {viewerOn(holder, link) && <circle class="viewer" cx={x} cy={y} r="5" />}
    </g>
  );
}

function Box({ figure, parent }: { figure: Figure; parent?: Figure }): JSX.Element {
  const [[x, y], [width, height]] = [parent ? figure.place : [0, 0], figure.size];
  const [state, own] = [stateOf(figure, parent), troubles.value.get(figure.id) ?? []];
  const level = own.some((problem) => problem.level === "error") ? "error" : "warning";
  const isSlowest = run.value?.holding_back.includes(figure.id);
  const hasBreakpoint = marks.value.breakpoints.some((breakpoint) => breakpoint.task === figure.id);
  const object = state === "running" && run.value?.tasks[figure.id]?.object;
  const facts = [
    state,
    isSlowest && "holds the flow back",
    own.length && `${level}s: ${own.length}`,
    hasBreakpoint && "breakpoint",
  ];
  const classes = [
    `box ${figure.role} ${state}`,
    figure.is_handler && "handler",
    figure.node?.is_blocking && "blocking",
    written([...figure.keys, "disabled"]) === "true" && "disabled",
    traced.value.has(figure.id) && "traced",
  ];
  return (
    <g transform={`translate(${x} ${y})`}>
      <g
        class={classes.filter(Boolean).join(" ")}
        {...selectable(figure.id, [figure.title, figure.subtitle, ...facts].filter(Boolean).join(", "))}
        onDblClick={() => isFrame(figure) && (shownId.value = figure.id)}
        onPointerUp={() => {
          const from = dragged.value;
          if (from && from !== figure) connect(from, from.node?.outputs[0]?.name ?? "", figure);
        }}
      >
        <title>{own.map((problem) => problem.message).join("\n") || object || figure.id}</title>
        <rect class="body" width={width} height={height} rx="8" />
        {figure.node?.is_blocking && <path class="dam" d={`M${width - 6} 8V${height - 8}`} />}
        <text x="14" y="21">
          <tspan class="name">{figure.title}</tspan>
          <tspan {...(isFrame(figure) ? { dx: 10 } : { x: 14, dy: 16 })}>{figure.subtitle}</tspan>
        </text>
        <text class="sign" x={width - 12} y="21">
          {SIGNS[state]}
        </text>
        {isSlowest && (
          <text class="slowest" x={width / 2} y={height + 13}>
            holds the flow back
          </text>
        )}
        {hasBreakpoint && <circle class="breakpoint" cx="1" cy="16" r="6" />}
        {own.length > 0 && (
          <g class={`badge ${level}`} transform={`translate(${width - 2} 1)`}>
            <circle r="8" />
            <text y="4">{own.length > 9 ? "!" : own.length}</text>
          </g>
        )}
        {parent && figure.role !== "destination" && (
          <circle
            class="handle"
            cx={figure.node ? width : width / 2}
            cy={figure.node ? height / 2 : height}
            r="6"
            onPointerDown={() => (dragged.value = figure)}
          />
        )}
      </g>
      {figure.children.map((child) => (
        <Box key={child.id} figure={child} parent={figure} />
      ))}
      {linksOf(figure).map((link) => (
        <ArrowView key={linkId(link)} holder={figure} link={link} />
      ))}
    </g>
  );
}

const elementOf = (id: string): SVGElement | null => document.querySelector(`[data-id="${CSS.escape(id)}"]`);

export function focusPicture(): void {
  elementOf(selected.value?.id ?? "")?.focus({ preventScroll: true });
}

function onKey(event: KeyboardEvent, shown: Figure): void {
  const [thing, move] = [selected.value, MOVES[event.key]];
  if (!thing) return;
  if (move) {
    const all = thingsOf(shown);
    elementOf(all[all.findIndex((own) => own.id === thing.id) + move]?.id ?? thing.id)?.focus();
  } else if (event.key === "Enter") document.querySelector<HTMLElement>(".inspector h2")?.focus();
  else if (event.key === "Delete") removeThing(thing);
  else if (event.key === "b") toggleMark(thing);
  else if (event.key === "f" && isFrame(thing.figure)) shownId.value = thing.figure === shown ? "" : thing.figure.id;
  else return;
  event.preventDefault();
}

export function Canvas(): JSX.Element {
  const shown = (things.value.get(shownId.value) ?? things.value.get(""))?.figure;
  const [chosenZoom, setZoom] = useState<number | null>(null);
  const [room, setRoom] = useState(1000);
  const area = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setRoom(area.current?.offsetWidth ?? 0));
    if (area.current) observer.observe(area.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    // Tasks are centred, so that is where a wide package starts.
    const own = area.current;
    own?.scrollTo(shown?.role === "flow" ? 0 : (own.scrollWidth - own.clientWidth) / 2, 0);
  }, [shown?.id]);
  useEffect(() => {
    // The focus is lost with a box that is removed or drawn anew.
    if (document.activeElement === document.body) focusPicture();
    if (selected.value && !isFrame(selected.value.figure)) {
      elementOf(selected.value.id)?.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  }, [selected.value?.id, shown?.id]);
  const [width, height] = (shown?.size ?? [0, 0]).map((length) => length + 2 * MARGIN) as Point;
  const zoom = chosenZoom ?? Math.max(0.6, Math.min(1, (room - 18) / width));
  return (
    <main>
      <div
        class={`canvas ${isStale.value ? "stale" : ""} ${dragged.value ? "dragging" : ""}`}
        ref={area}
        onPointerUp={() => (dragged.value = null)}
      >
        {shown && (
          <svg
            width={width * zoom}
            height={height * zoom}
            viewBox={`${-MARGIN} ${-MARGIN} ${width} ${height}`}
            role="group"
            aria-label="The package. Arrow keys move, Enter edits, Delete removes, B marks, F shows one container."
            onKeyDown={(event) => onKey(event, shown)}
          >
            <marker
              id="head"
              viewBox="0 0 8 8"
              refX="8"
              refY="4"
              markerWidth="8"
              markerHeight="8"
              markerUnits="userSpaceOnUse"
              orient="auto"
            >
              <path d="M0 0L8 4L0 8z" />
            </marker>
            <Box key={shown.id} figure={shown} />
          </svg>
        )}
        {shown?.children.length === 0 && <p class="hint">Choose something in the toolbox to add it here.</p>}
      </div>
      <div class="corner">
        {shown?.id && <button onClick={() => (shownId.value = "")}>Whole package</button>}
        <button aria-label="Zoom out" onClick={() => setZoom(Math.max(0.1, zoom / 1.25))}>
          −
        </button>
        <button title="Fit to the width" onClick={() => setZoom(null)}>
          {Math.round(zoom * 100)}%
        </button>
        <button aria-label="Zoom in" onClick={() => setZoom(Math.min(3, zoom * 1.25))}>
          +
        </button>
      </div>
    </main>
  );
}
