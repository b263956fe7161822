// Small parts that several views use.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const drawings = {
  search: "M7 2a5 5 0 1 0 0 10A5 5 0 0 0 7 2m3.7 8.7L14 14",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  close: "M4 4l8 8m0-8-8 8",
  right: "M6 4l4 4-4 4",
  column: "M2.5 3h11v10h-11zM8 3v10",
  history: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2m0 3v3.3L10 9.5",
  sliders: "M2 5h12M2 11h12M6 3v4m4 2v4",
  download: "M8 2v8M5 7l3 3 3-3M3 13h10",
};

export function Icon({ of }: { of: keyof typeof drawings }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={drawings[of]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: keyof typeof drawings;
  label: string;
  isPressed?: boolean;
  onClick(): void;
}

export function IconButton({ icon, label, isPressed, onClick }: IconButtonProps): JSX.Element {
  return (
    <button type="button" class="bare" aria-label={label} title={label} aria-pressed={isPressed} onClick={onClick}>
      <Icon of={icon} />
    </button>
  );
}

export function FilterButtons({ what, filter }: { what: string; filter(isWanted: boolean): void }): JSX.Element {
  return (
    <span class="filters">
      <IconButton icon="plus" label={`Only ${what.slice(0, 80)}`} onClick={() => filter(true)} />
      <IconButton icon="minus" label={`Without ${what.slice(0, 80)}`} onClick={() => filter(false)} />
    </span>
  );
}

interface DialogProps {
  title: string;
  isWide?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

/** It is open for as long as it is rendered. */
export function Dialog({ title, isWide, onClose, children }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  return (
    <dialog ref={dialog} class={isWide ? "wide" : ""} aria-label={title} closedby="any" onClose={onClose}>
      <h2>{title}</h2>
      {children}
      <IconButton icon="close" label="Close" onClick={onClose} />
    </dialog>
  );
}

export function CopyButton({ label, text }: { label: string; text(): string }): JSX.Element {
  const [outcome, setOutcome] = useState("");
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text());
      setOutcome("Copied");
    } catch {
      prompt("The browser keeps its clipboard from this page. Copy from here:", text());
    }
    setTimeout(() => setOutcome(""), 1500);
  };
  return (
    <button type="button" onClick={copy}>
      {outcome || label}
    </button>
  );
}

/** Shows the part of a text around a character, which is counted from 1. */
export function Pointed({ text, position }: { text: string; position: number }): JSX.Element {
  const characters = [...text];
  const part = (from: number, to: number): string => characters.slice(Math.max(0, from), to).join("");
  return (
    <code class="pointed">
      {part(position - 61, position - 1)}
      <mark>{part(position - 1, position) || " "}</mark>
      {part(position, position + 40)}
    </code>
  );
}
