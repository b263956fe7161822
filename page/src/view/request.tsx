// Requests that belong to a component, and what is shown while they run or when they fail.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { type Call, type Failure, failureOf } from "../api";
import { searchAgain, view } from "../state";

export interface Outcome<T> {
  /** While it is loading, that of the request before. */
  value?: T | undefined;
  failure?: Failure;
  isLoading: boolean;
}

/** Runs work whenever an input changes, and cancels it when one does again or the component goes. */
export function useRequest<T>(work: (call: Call) => Promise<T> | undefined, inputs: unknown[]): Outcome<T> {
  const [ended, setEnded] = useState<{ value?: T; failure?: Failure; inputs?: unknown[] }>({});
  useLayoutEffect(() => {
    const running = new AbortController();
    const { signal } = running;
    work({ signal, zone: view.peek().zone })?.then(
      (value) => signal.aborted || setEnded({ value, inputs }),
      (cause) => signal.aborted || setEnded({ failure: failureOf(cause), inputs }),
    );
    return () => running.abort();
  }, inputs);
  const isCurrent = inputs.every((input, i) => ended.inputs?.[i] === input);
  return isCurrent && ended.inputs ? { ...ended, isLoading: false } : { value: ended.value, isLoading: true };
}

export function current<T>({ value, isLoading }: Outcome<T>): T | undefined {
  return isLoading ? undefined : value;
}

export function Loading({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <p class="loading" role="status">
      {children}
    </p>
  );
}

export function Failed({ failure, retry = searchAgain }: { failure: Failure; retry?: (() => void) | null }): JSX.Element {
  return (
    <div class="failed" role="alert">
      <p>
        <strong>{failure.message}</strong> {failure.sqlstate && <code>{failure.sqlstate}</code>}
      </p>
      {failure.detail && <p>{failure.detail}</p>}
      {failure.hint && <p>{failure.hint}</p>}
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}
