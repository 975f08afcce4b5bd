// Every change to the bank goes through here, which says what happened and offers Undo.

import { ask, checkForChanges } from "./server.js";
import { state, update } from "./store.js";

const MOST_KEPT = 100;

// Actions run in the order in which they were asked for, however fast the keys are pressed.
let queue = Promise.resolve();

function inTurn(work) {
  queue = queue.then(work);
  return queue;
}

// What can be undone lasts as long as the tab, through any reload.
export const readDone = () => JSON.parse(sessionStorage.getItem("done")) ?? [];

function setDone(done) {
  update({ done });
  const saved = done.filter(action => action.undoId).slice(-MOST_KEPT);
  sessionStorage.setItem("done", JSON.stringify(saved.map(action => ({ ...action, key: "" }))));
}

const forget = action => setDone(state.done.filter(other => other !== action));

async function send(job, given) {
  try {
    return await ask(job, given);
  } catch (error) {
    const failure = job === "undo" ? "Not undone" : "Not saved";
    // The server may have done it, and only its reply was lost.
    const doubt = state.connection === "down" ? ", as far as this page can tell" : "";
    update({ notice: { text: `${failure}${doubt}. ${error.message}`, isProblem: true } });
    return null;
  }
}

// Returns the `action`, which can be undone at once, and a promise of the server's `reply`. That is
// null if it fails, or is under way already. A view may show the action as done unless it
// `isTakenBack`. From its count of `changes` on, what is loaded reflects it.
export function begin(job, given) {
  const workspace = state.place.workspace ?? "";
  const key = JSON.stringify([job, given]);
  const twin = state.done.find(other => other.key === key && other.changes === Infinity);
  if (twin) return { action: twin, reply: Promise.resolve(null) };

  const action = { key, workspace, ids: [], changes: Infinity };
  setDone([...state.done, action]);
  const reply = inTurn(async () => {
    const reply = await send(job, { workspace, ...given });
    if (reply) {
      Object.assign(action, { text: reply.message, undoId: reply.undo_id, ids: reply.ids });
      update({ notice: { text: reply.message, remarks: reply.remarks, action } });
    } else {
      action.isTakenBack = true;
    }
    setDone(state.done.filter(other => other !== action || action.undoId));
    const changes = state.changes + 1;
    await checkForChanges(true);
    action.changes = changes;
    update({});
    return reply;
  });
  return { action, reply };
}

export const perform = (job, given) => begin(job, given).reply;

export const canUndo = action => Boolean(action?.undoId) && state.done.includes(action);

// Takes back an action, by default the latest.
export function undo(action = state.done.at(-1)) {
  if (!action) return update({ notice: { text: "There is nothing to undo." } });
  action.isTakenBack = true;
  forget(action);
  inTurn(async () => {
    if (!action.undoId) return;
    const reply = await send("undo", { workspace: action.workspace, undo_id: action.undoId });
    if (reply) {
      const text = reply.message === "Undone." ? `Undone: ${action.text}` : reply.message;
      update({ notice: { text, remarks: reply.remarks } });
    } else {
      action.isTakenBack = false;
      setDone([...state.done, action]);
    }
    await checkForChanges(true);
  });
}

// The first half of a double click may put another button, or a link, under the pointer.
export function ignoreSecondClicks() {
  const ignore = event => {
    if (event.detail < 2 || !event.target.closest("button, a")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", ignore, { capture: true });
}
