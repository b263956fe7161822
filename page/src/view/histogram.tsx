// The volume over time. A drag, a click or Enter zooms.

import type { JSX, TargetedPointerEvent } from "preact";
import { useState } from "preact/hooks";
import { compact, counted, plural } from "../format";
import { severities } from "../levels";
import { view } from "../state";
import { day, minute, second, stepFor, type Volume } from "../volume";
import { chooseRange } from "./range";

const sum = (bar: Volume["bars"][number]): number => Object.values(bar).reduce((a, b) => a + b, 0);

/** Keeps to the years that every reader of ISO 8601 takes. */
function instant(at: number): string {
  return new Date(Math.max(Date.parse("0001-01-01"), Math.min(at, Date.parse("9999-12-31")))).toISOString();
}

function label(at: number, step: number, withDate: boolean): string {
  const text = new Date(at).toLocaleString("sv", { timeZone: view.value.zone }); // Swedish writes ISO 8601
  const [date = "", time = ""] = text.split(" ");
  if (step >= day || (!withDate && time === "00:00:00" && step >= minute)) return date;
  const fraction = step < second ? new Date(at).toISOString().slice(-5, -1) : "";
  return `${withDate ? `${date} ` : ""}${step >= minute ? time.slice(0, 5) : time}${fraction}`;
}

function Ticks({ volume: { start, step, offset, bars } }: { volume: Volume }): JSX.Element {
  const span = step * bars.length;
  const apart = stepFor(span, Math.max(3, innerWidth / 170));
  const first = Math.ceil((start + offset) / apart) * apart - offset;
  const ticks = Array.from(
    { length: Math.ceil((start + span * (1 - 80 / innerWidth) - first) / apart) },
    (_, i) => first + i * apart,
  );
  return (
    <div class="ticks" aria-hidden="true">
      {ticks.map((at) => (
        <span key={at} style={{ left: `${(100 * (at - start)) / span}%` }}>
          {label(at, apart, false)}
        </span>
      ))}
    </div>
  );
}

export function Histogram({ volume }: { volume: Volume }): JSX.Element {
  const { start, step, bars } = volume;
  const [pointed, setPointed] = useState<number>();
  const [anchor, setAnchor] = useState<number>();
  const tallest = Math.max(1, ...bars.map(sum));
  const [low, high] = [Math.min(pointed ?? 0, anchor ?? pointed ?? 0), Math.max(pointed ?? 0, anchor ?? 0)];
  const within = (bar: number): number => Math.max(0, Math.min(bars.length - 1, bar));
  const leave = (): void => {
    setPointed(undefined);
    setAnchor(undefined);
  };
  const show = (from: number, to: number): void => {
    leave();
    chooseRange(instant(start + from * step), instant(start + to * step));
  };
  const barAt = ({ clientX, currentTarget }: TargetedPointerEvent<HTMLElement>): number => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return within(Math.floor(((clientX - left) / width) * bars.length));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === "Enter" && pointed !== undefined) show(low, high + 1);
    if (!move) return;
    setAnchor(event.shiftKey ? (anchor ?? pointed) : undefined);
    setPointed(within(pointed === undefined ? bars.length : pointed + move));
  };

  const described = pointed === undefined ? bars : bars.slice(low, high + 1);
  const totals = severities.map((severity) => [severity, described.reduce((n, bar) => n + (bar[severity] ?? 0), 0)] as const);
  const [from, to] = pointed === undefined ? [0, bars.length] : [low, high + 1];
  const period = `${label(start + from * step, step, true)} to ${label(start + to * step, step, true)}`;
  return (
    <figure class="histogram">
      <figcaption>
        <span class="period">{period}</span>
        {totals.map(
          ([severity, count]) =>
            count > 0 && (
              <span key={severity} class={`key ${severity}`}>
                {severity} <b>{counted(count)}</b>
              </span>
            ),
        )}
        {(view.value.last || view.value.from) && (
          <button type="button" class="link" onClick={() => show(-bars.length, 2 * bars.length)}>
            Zoom out
          </button>
        )}
      </figcaption>
      <div
        class="plot"
        role="slider"
        tabIndex={0}
        aria-label="Lines over time. Arrows choose a bar, with Shift several, and Enter zooms."
        aria-valuenow={pointed ?? 0}
        aria-valuetext={`${period}: ${plural(
          described.map(sum).reduce((a, b) => a + b, 0),
          "line",
        )}`}
        onPointerDown={(event) => {
          if (event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          setAnchor(barAt(event));
          setPointed(barAt(event));
        }}
        onPointerMove={(event) => setPointed(barAt(event))}
        onPointerUp={(event) => anchor !== undefined && show(Math.min(anchor, barAt(event)), Math.max(anchor, barAt(event)) + 1)}
        onPointerLeave={leave}
        onBlur={leave}
        onKeyDown={onKeyDown}
      >
        <span class="scale">{compact(tallest)}</span>
        {bars.map((bar, i) => (
          <div key={start + i * step} class={pointed !== undefined && i >= low && i <= high ? "bar chosen" : "bar"}>
            {severities.map(
              (severity) =>
                bar[severity] && <i key={severity} class={severity} style={{ height: `${(88 * bar[severity]) / tallest}%` }} />,
            )}
          </div>
        ))}
      </div>
      <Ticks volume={volume} />
    </figure>
  );
}
