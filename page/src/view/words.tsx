// A click on a word of a line, or a selection in it, offers to filter by that.

import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { filterBy, textTerm } from "../terms";

/** Ids, addresses and dotted names are one word. */
const words = /[\p{L}\p{N}_]+(?:[.@-][\p{L}\p{N}_]+)*/gu;

function textAt({ target, clientX, clientY }: MouseEvent): string | undefined {
  const holder = target instanceof Element && target.closest(".words");
  const selection = getSelection();
  if (!holder || !selection) return undefined;
  if (!selection.isCollapsed)
    return holder.contains(selection.anchorNode) ? selection.toString().trim().slice(0, 500) : undefined;
  const caret = document.caretPositionFromPoint(clientX, clientY);
  if (!caret || !holder.contains(caret.offsetNode)) return undefined;
  const before = new Range(); // a mark may cut the word in two
  before.setStart(holder, 0);
  before.setEnd(caret.offsetNode, caret.offset);
  const at = before.toString().length;
  return [...holder.textContent.matchAll(words)].find((word) => word.index <= at && at <= word.index + word[0].length)?.[0];
}

export function WordMenu(): JSX.Element {
  const menu = useRef<HTMLDivElement>(null);
  const [clicked, setClicked] = useState({ text: "", x: 0, y: 0 });
  useLayoutEffect(() => {
    const parent = menu.current?.parentElement;
    const open = (event: MouseEvent): void => {
      const text = textAt(event);
      if (!text) return;
      event.stopPropagation(); // a dialog has a menu of its own
      setClicked({
        text,
        x: Math.max(8, Math.min(event.clientX - 20, innerWidth - 290)),
        y: Math.min(event.clientY + 12, innerHeight - 90),
      });
    };
    parent?.addEventListener("click", open);
    return () => parent?.removeEventListener("click", open);
  }, []);
  useLayoutEffect(() => {
    menu.current?.togglePopover(clicked.text !== "");
  }, [clicked]);
  const choose = (isWanted: boolean): void => {
    menu.current?.hidePopover();
    filterBy(textTerm(clicked.text), isWanted);
  };
  return (
    <div ref={menu} class="menu" popover="auto" style={{ left: `${clicked.x}px`, top: `${clicked.y}px` }}>
      <button type="button" onClick={() => choose(true)}>
        Only lines with <code>{clicked.text}</code>
      </button>
      <button type="button" onClick={() => choose(false)}>
        Hide lines with <code>{clicked.text}</code>
      </button>
    </div>
  );
}
