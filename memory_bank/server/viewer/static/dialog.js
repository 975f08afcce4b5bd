// The dialog that lies above a view, and the notice of what the last action did.

import { canUndo, undo } from "./actions.js";
import { Message, classes, html } from "./parts.js";
import { closeDialog } from "./place.js";
import { can, state, update } from "./store.js";
import { useLayoutEffect, useRef } from "./vendor/preact-hooks.js";

// A failure or a remark stays until it is dismissed.
const NOTICE_MILLISECONDS = 30_000;

export function Notice() {
  const { notice } = state;
  useLayoutEffect(() => {
    if (!notice || notice.isProblem || notice.remarks?.length) return;
    const timer = setTimeout(() => update({ notice: null }), NOTICE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [notice]);
  return html`
    <div id="notice" role="status" class=${classes({ shown: notice, problem: notice?.isProblem })}>
      ${
        notice &&
        html`
        <p><${Message} text=${[notice.text, ...(notice.remarks ?? [])].join(" ")} /></p>
        ${
          canUndo(notice.action) &&
          can("undo") &&
          html`<button onClick=${() => undo(notice.action)}>Undo</button>`
        }
        <button class="plain" aria-label="Dismiss" onClick=${() => update({ notice: null })}>
          ×
        </button>
      `
      }
    </div>
  `;
}

export function Dialog({ title, children }) {
  const dialog = useRef();
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement];
    element.showModal();
    element.querySelector("textarea")?.focus();
    return () => {
      element.close();
      opener?.focus({ preventScroll: true });
    };
  }, []);
  const onCancel = event => {
    event.preventDefault();
    closeDialog();
  };
  // Its content fills it, so only a press beside it reaches the dialog itself.
  const onMouseDown = event => event.target === dialog.current && event.detail < 2 && closeDialog();
  return html`
    <dialog
      ref=${dialog}
      aria-labelledby="dialog-title"
      onCancel=${onCancel}
      onMouseDown=${onMouseDown}
    >
      <div class="sheet">
        <div class="bar">
          <h2 id="dialog-title">${title}</h2>
          <button class="plain" onClick=${closeDialog}>Close</button>
        </div>
        ${children}
      </div>
      <${Notice} />
    </dialog>
  `;
}
