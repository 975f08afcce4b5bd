// The rows of the review, and the answers given to them. A row that has been answered stays where
// it is, so that nothing slides under the pointer.

import { begin } from "../actions.js";
import { useView } from "../server.js";
import { useRef, useState } from "../vendor/preact-hooks.js";
import { CONTROLS } from "./review_row.js";

// Says what each item is listed as, which lasts longer than its key.
function nameItems(items) {
  const seen = new Map();
  return items.map(item => {
    const name = item.id || `${item.file} ${item.reason}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return { ...item, listedAs: `${name} ${seen.get(name)}` };
  });
}

const startOf = item => `${item.file} ${item.section} ${item.content.split("\n", 1)}`;

// Rows keep their order and their names, and new ones go to the end.
function merge(rows, items, answers) {
  const fresh = new Map(nameItems(items).map(item => [item.listedAs, item]));
  const known = new Set(rows.map(row => row.listedAs));
  const arrivals = [...fresh.values()].filter(item => !known.has(item.listedAs));
  // A hand-written entry gets another id when its twin or its sub-task is answered.
  function takeSuccessor(row) {
    if (answers[row.name] && !answers[row.name].action.isTakenBack) return null;
    const index = arrivals.findIndex(item => startOf(item) === startOf(row));
    return index >= 0 ? arrivals.splice(index, 1)[0] : null;
  }
  const kept = rows.flatMap(row => {
    const item = fresh.get(row.listedAs) ?? takeSuccessor(row);
    if (item) return { ...item, name: row.name };
    return row.name in answers ? { ...row, isListed: false } : [];
  });
  return [...kept, ...arrivals.map(item => ({ ...item, name: item.listedAs }))];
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
    const answer = { outcome: CONTROLS[choice].outcome, action, reach: rows.length };
    const given = rows.map(row => [row.name, answer]);
    setAnswers(answers => ({ ...answers, ...Object.fromEntries(given) }));
    return reply;
  }

  return { ...result, rows: merged.rows.map(row => ({ ...row, answer: answerOf(row) })), answer };
}
