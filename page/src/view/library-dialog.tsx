import type { JSX, TargetedSubmitEvent } from "preact";
import { past, saved } from "../library";
import { go, linkTo, view, viewOf } from "../state";
import { Dialog, IconButton } from "./parts";

function Listed({ shelf, none, onChosen }: { shelf: typeof past; none: string; onChosen(): void }): JSX.Element {
  const open = (event: MouseEvent, link: string): void => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    go(viewOf(link));
    onChosen();
  };
  return (
    <ul class="kept">
      {shelf.items.value.length === 0 && <li class="quiet">{none}</li>}
      {shelf.items.value.map((item) => (
        <li key={item.title}>
          <a href={item.link} onClick={(event) => open(event, item.link)}>
            {item.title}
          </a>
          <span class="quiet">{viewOf(item.link).table}</span>
          <IconButton icon="close" label={`Forget ${item.title}`} onClick={() => shelf.remove(item)} />
        </li>
      ))}
    </ul>
  );
}

export function LibraryDialog({ onClose }: { onClose(): void }): JSX.Element {
  const save = (event: TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    saved.add({ title: String(new FormData(event.currentTarget).get("title")), link: linkTo(view.value) });
  };
  return (
    <Dialog title="Searches" onClose={onClose}>
      <form class="actions" onSubmit={save}>
        <input name="title" aria-label="Name" placeholder="A name for this search" required defaultValue={view.value.q} />
        <button type="submit" class="primary">
          Save
        </button>
      </form>
      <h3>Saved</h3>
      <Listed shelf={saved} none="None yet. They stay in this browser; to share one, send its link." onChosen={onClose} />
      <h3>History</h3>
      <Listed shelf={past} none="None yet." onChosen={onClose} />
    </Dialog>
  );
}
