// All that the views share. `update` changes it and draws the page again.

export const state = {
  // The address, as an object: the view and its parameters.
  place: {},
  // What /viewer/state last said.
  bank: null,
  // "up", "down" or "signed out".
  connection: "up",
  // Why the server, though it answers, cannot say how the bank is.
  problem: "",
  // Counts the changes to the bank. Whatever is shown is loaded again when it grows.
  changes: 0,
  // What the last action did, or why it failed.
  notice: null,
  // The actions that can be undone, oldest first.
  done: [],
  drafts: {},
};

let draw = () => {};

export function update(changes) {
  Object.assign(state, changes);
  draw();
}

export function drawWith(callback) {
  draw = callback;
}

// Says whether the server lets this person do a job of its table, such as "edit".
export const can = job => state.bank.can.includes(job);
