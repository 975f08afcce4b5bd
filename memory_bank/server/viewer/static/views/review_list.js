// The rows of the review, and the answers given to them. A row that has been answered stays where
// it is, so that nothing slides under the pointer.

import { canUndo, perform } from "../actions.js";
import { useView } from "../server.js";
import { useRef, useState } from "../vendor/preact-hooks.js";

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
    const isUndone = answer?.undoId && !canUndo(answer.undoId);
    // An edit, for one, may leave the reason for which it was listed.
    const isBack = row.isListed !== false && answer?.changes <= result.changes;
    return isUndone || isBack ? null : answer;
  }

  // Shows the rows as answered at once, and takes that back if the job fails.
  async function answer(rows, outcome, job, given) {
    const setAll = answer => {
      const changed = Object.fromEntries(rows.map(row => [row.name, answer]));
      setAnswers(answers => ({ ...answers, ...changed }));
    };
    setAll({ outcome, changes: Infinity });
    const reply = await perform(job, given);
    setAll(reply && { outcome, changes: reply.changes, undoId: reply.undo_id });
    return reply;
  }

  return { ...result, rows: merged.rows.map(row => ({ ...row, answer: answerOf(row) })), answer };
}
