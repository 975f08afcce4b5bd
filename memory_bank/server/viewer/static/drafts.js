// What a person has typed and not yet saved. It is kept in the browser, where a stopped server
// cannot lose it.

import { addressWith } from "./place.js";
import { state, update } from "./store.js";

const prefix = () => `draft ${state.bank.drafts_key} `;

export const draftKeyOf = id => `entry ${id}`;

export function readDrafts() {
  const stored = Object.entries(localStorage).filter(([name]) => name.startsWith(prefix()));
  return Object.fromEntries(
    stored.map(([name, draft]) => [name.slice(prefix().length), JSON.parse(draft)]),
  );
}

function store(key, draft) {
  update({ drafts: { ...state.drafts, [key]: draft } });
  try {
    localStorage.setItem(prefix() + key, JSON.stringify(draft));
  } catch {
    const text = "The browser has no room for this draft, so it will not survive a reload.";
    update({ notice: { text, isProblem: true } });
  }
}

// `values` are a form's fields, and `base` is what they were before the person began to type.
// `whereabouts` finds an entry again after somebody has reworded it.
export function keepDraft(key, { label, values, base, whereabouts }) {
  store(key, { label, values, base, whereabouts, address: addressWith({}) });
}

export function dropDraft(key) {
  const { [key]: _, ...drafts } = state.drafts;
  localStorage.removeItem(prefix() + key);
  update({ drafts });
}

// For an entry whose id has changed. Call it once the address has the new id.
export function moveDraft(key, newKey) {
  const draft = state.drafts[key];
  if (!draft || state.drafts[newKey]) return;
  keepDraft(newKey, draft);
  dropDraft(key);
}
