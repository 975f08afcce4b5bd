// Talking to the server, and noticing that the bank has changed. routes.py lists the jobs.

import { finishScrolling, holdPlace } from "./scroll.js";
import { state, update } from "./store.js";
import { useLayoutEffect, useRef, useState } from "./vendor/preact-hooks.js";

const POLL_MILLISECONDS = 1000;
// Requests with no sign-in have a low limit, which signing in again needs a share of.
const SIGNED_OUT_POLL_MILLISECONDS = 4000;

class Unreachable extends Error {}

export async function ask(job, given = {}) {
  let response;
  try {
    response = await fetch(`/viewer/${job}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Memory-Bank-Viewer": "1" },
      body: JSON.stringify({ workspace: state.place.workspace ?? "", ...given }),
    });
  } catch {
    throw disconnect("down", "Memory Bank does not answer.");
  }
  if (response.status === 401) throw disconnect("signed out", "You are signed out.");
  // A proxy answers for a server that is down, but not in JSON.
  const reply = await response.json().catch(() => null);
  if (!reply) throw disconnect("down", "Memory Bank does not answer.");
  if (!response.ok) throw new Error(reply.message);
  return reply;
}

function disconnect(connection, message) {
  if (state.connection !== connection) update({ connection });
  return new Unreachable(message);
}

// With `hasChanged`, all that is shown is loaded again even if the bank looks the same.
export async function checkForChanges(hasChanged = false) {
  const { workspace } = state.place;
  try {
    const bank = await ask("state");
    if (workspace !== state.place.workspace) return;
    const isNew = bank.version !== state.bank?.version || bank.drafts_key !== state.bank.drafts_key;
    if (hasChanged || isNew || state.connection !== "up" || state.problem) {
      update({ bank, problem: "", connection: "up", changes: state.changes + 1 });
    }
  } catch (error) {
    if (!(error instanceof Unreachable)) update({ problem: error.message });
  }
}

export async function watchBank() {
  addEventListener("focus", () => checkForChanges());
  for (;;) {
    if (!document.hidden || !state.bank) await checkForChanges();
    const isSignedOut = state.connection === "signed out";
    const pause = isSignedOut ? SIGNED_OUT_POLL_MILLISECONDS : POLL_MILLISECONDS;
    await new Promise(resolve => setTimeout(resolve, pause));
  }
}

// Loads a job's reply, and again whenever `query` or the bank changes. Returns its `data` or its
// `error`, the count of `changes` that it reflects, and whether it `isCurrent` for this query.
// `hints` are sent along, but changing them loads nothing.
export function useData(job, query = {}, hints = () => ({})) {
  const [result, setResult] = useState({});
  const loading = useRef({ next: null, isBusy: false }).current;
  const key = JSON.stringify(query);

  // One request at a time, so that typing or a busy assistant cannot pile them up.
  async function loadAll() {
    loading.isBusy = true;
    while (loading.next) {
      const { key, query, hints, changes } = loading.next;
      loading.next = null;
      try {
        const data = await ask(job, { ...query, ...hints() });
        setResult({ key, changes, data, restorePlace: holdPlace() });
      } catch (error) {
        if (error instanceof Unreachable) continue;
        setResult(old => ({ key, changes, error, data: old.key === key ? old.data : undefined }));
      }
    }
    loading.isBusy = false;
  }

  useLayoutEffect(() => {
    loading.next = { key, query, hints, changes: state.changes };
    if (!loading.isBusy) loadAll();
  }, [key, state.changes]);
  return { ...result, isCurrent: result.key === key };
}

// `useData` for a whole view, which also keeps the reader's place.
export function useView(job, query, hints) {
  const result = useData(job, query, hints);
  useLayoutEffect(() => result.restorePlace?.(), [result.restorePlace]);
  useLayoutEffect(() => {
    if (result.isCurrent) finishScrolling();
  });
  return result;
}
