// Every change to the bank goes through `perform`, which says what happened and offers Undo.

import { ask, checkForChanges } from "./server.js";
import { state, update } from "./store.js";

const unanswered = new Set();
// Actions run in the order in which they were asked for, however fast the keys are pressed.
let queue = Promise.resolve();

function inTurn(work) {
  queue = queue.then(work);
  return queue;
}

async function send(job, given) {
  let reply = null;
  try {
    reply = await ask(job, given);
    update({ notice: { text: reply.message, remarks: reply.remarks } });
  } catch (error) {
    const failure = job === "undo" ? "Not undone." : "Not saved.";
    update({ notice: { text: `${failure} ${error.message}`, isProblem: true } });
  }
  return reply;
}

// Returns the server's reply, with the count of `changes` from which on the views reflect it.
// Returns null if it failed, or if the same action is under way already.
export async function perform(job, given) {
  const workspace = state.place.workspace ?? "";
  const key = JSON.stringify([job, given]);
  if (unanswered.has(key)) return null;
  unanswered.add(key);
  return inTurn(async () => {
    const reply = await send(job, { workspace, ...given });
    if (reply?.undo_id) {
      const action = { id: reply.undo_id, text: reply.message, ids: reply.ids, workspace };
      update({ done: [...state.done, action], notice: { ...state.notice, undoId: action.id } });
    }
    const changes = state.changes + 1;
    await checkForChanges(true);
    unanswered.delete(key);
    return reply && { ...reply, changes };
  });
}

export const canUndo = id => state.done.some(action => action.id === id);

// Takes back the action with this id, or else the latest.
export function undo(id) {
  return inTurn(async () => {
    const action = id ? state.done.find(action => action.id === id) : state.done.at(-1);
    if (!action) return;
    const reply = await send("undo", { workspace: action.workspace, undo_id: action.id });
    if (reply) {
      const text = reply.message === "Undone." ? `Undone: ${action.text}` : reply.message;
      const done = state.done.filter(other => other !== action);
      update({ done, notice: { ...state.notice, text } });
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
