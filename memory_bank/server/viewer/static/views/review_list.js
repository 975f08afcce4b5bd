// The rows of the review, and the answers given to them. A row that has been answered stays where
// it is, so that nothing slides under the pointer.

import { begin } from "../actions.js";
import { useView } from "../server.js";
import { useRef, useState } from "../vendor/preact-hooks.js";
import { CONTROLS } from "./review_row.js";

// Gives each item a name that stays the same from one load to the next, as its key may not.
function nameItems(items) {
  const seen = new Map();
  return items.map(item => {
    const name = item.id || `${item.file} ${item.reason}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return { ...item, name: `${name} ${seen.get(name)}` };
  });
}

// Rows keep their order, and new ones go to the end.
function merge(rows, items, answers) {
  const fresh = new Map(nameItems(items).map(item => [item.name, item]));
  const kept = rows
    .filter(row => fresh.has(row.name) || row.name in answers)
    .map(row => fresh.get(row.name) ?? { ...row, isListed: false });
  const known = new Set(kept.map(row => row.name));
  return [...kept, ...[...fresh.values()].filter(item => !known.has(item.name))];
}

export function useReviewList(limit) {
  const result = useView("review", { limit });
  const [answers, setAnswers] = useState({});
  const merged = useRef({ rows: [] }).current;
  if (result.data && merged.data !== result.data) {
    merged.rows = merge(merged.rows, result.data.items, answers);
    merged.data = result.data;
  }

  function answerOf(row) {
    const answer = answers[row.name];
    if (!answer || answer.action.isTakenBack) return null;
    // An answer that has not settled the item must not hide it.
    const isListedAgain = row.isListed !== false && answer.action.changes <= result.changes;
    return isListedAgain ? null : answer;
  }

  // The rows are shown as answered at once.
  function answer(rows, choice, content = "") {
    const keys = rows.map(row => row.key);
    const { action, reply } = begin("settle", { keys, action: choice, content });
    const given = rows.map(row => [row.name, { outcome: CONTROLS[choice].outcome, action }]);
    setAnswers(answers => ({ ...answers, ...Object.fromEntries(given) }));
    return reply;
  }

  return { ...result, rows: merged.rows.map(row => ({ ...row, answer: answerOf(row) })), answer };
}
