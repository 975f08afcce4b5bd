// The form in which an entry, a section or a candidate is corrected.

import { dropDraft, keepDraft } from "./drafts.js";
import { html, isEscape } from "./parts.js";
import { state } from "./store.js";
import { useLayoutEffect, useRef, useState } from "./vendor/preact-hooks.js";

const changedFields = (values, base) =>
  Object.keys(values).filter(name => values[name] !== base[name]);

export const isSubmitKey = event => event.key === "Enter" && (event.ctrlKey || event.metaKey);

// The caret starts on `line`, counted from 0, or else at the end.
export function TextArea({ line, ...attributes }) {
  const field = useRef();
  useLayoutEffect(() => {
    const above = attributes.value.split("\n", line);
    const offset = above.reduce((sum, text) => sum + text.length + 1, 0);
    field.current.setSelectionRange(offset, offset);
    field.current.focus();
  }, []);
  return html`<textarea ref=${field} rows="5" ...${attributes} />`;
}

// Saves a form with `send`, which returns whether that worked. Meanwhile its fields should be
// read-only, since what is typed then would go with the draft.
export function useSaving(draftKey, send, close) {
  const [isSaving, setIsSaving] = useState(false);
  async function save() {
    const address = location.hash;
    setIsSaving(true);
    const isSaved = await send();
    setIsSaving(false);
    if (!isSaved) return;
    dropDraft(draftKey);
    // The person may have opened something else by now.
    if (location.hash === address) close();
  }
  return [isSaving, save];
}

// `current` is what the bank has now: a `content`, and perhaps a `title` and `tags`. `onSave` gets
// the fields that the person has changed, and returns whether they were saved.
export function Editor(props) {
  const { draftKey, label, current, whereabouts, line, saveLabel = "Save" } = props;
  const { onSave, onClose } = props;
  const draft = state.drafts[draftKey];
  const base = draft?.base ?? current;
  const typed = draft ? changedFields(draft.values, base) : [];
  const changes = Object.fromEntries(typed.map(name => [name, draft.values[name]]));
  const values = { ...current, ...changes };
  const clashes = typed.filter(name => ![base[name], values[name]].includes(current[name]));
  const [isSaving, save] = useSaving(draftKey, () => onSave(changes), onClose);

  function type({ target }) {
    const newValues = { ...values, [target.name]: target.value };
    // A field that the person had left alone is edited from what the bank has now.
    const newBase = { ...current, ...Object.fromEntries(typed.map(name => [name, base[name]])) };
    if (changedFields(newValues, newBase).length === 0) dropDraft(draftKey);
    else keepDraft(draftKey, { label, values: newValues, base: newBase, whereabouts });
  }
  function discard() {
    dropDraft(draftKey);
    onClose();
  }
  function submit(event) {
    event.preventDefault();
    if (clashes.length === 0) save();
  }
  function onKeyDown(event) {
    if (isSubmitKey(event)) submit(event);
    if (!isEscape(event)) return;
    // Or the dialog around it would close too.
    event.preventDefault();
    onClose();
  }

  const bind = name => ({ name, value: values[name], readOnly: isSaving, onInput: type });
  const field = (name, text) =>
    name in current && html`<label>${text} <input ...${bind(name)} /></label>`;
  return html`
    <form class="editor" onSubmit=${submit} onKeyDown=${onKeyDown}>
      ${field("title", "Title")}
      <${TextArea} aria-label="Text" line=${line} ...${bind("content")} />
      ${field("tags", "Tags")}
      ${
        clashes.length > 0 &&
        html`
        <div class="clash" role="alert">
          <strong>Someone changed this while you were editing. It now reads:</strong>
          ${clashes.map(name => html`<pre>${current[name]}</pre>`)}
          <p class="quiet">Your text is above. Copy into it what you want to keep of theirs.</p>
          <button type="button" onClick=${save}>Replace theirs with mine</button>
        </div>
      `
      }
      <div class="actions">
        <button class="primary" disabled=${clashes.length > 0}>${saveLabel}</button>
        <button type="button" onClick=${discard}>${draft ? "Discard my changes" : "Cancel"}</button>
        <span class="quiet keys">Ctrl+Enter saves. Esc keeps a draft.</span>
      </div>
    </form>
  `;
}

// A draft whose entry or section is gone, so that its text can still be copied.
export function LostDraft({ draftKey }) {
  const element = useRef();
  useLayoutEffect(() => void element.current?.scrollIntoView({ block: "nearest" }), []);
  if (!state.drafts[draftKey]) return null;
  return html`
    <div ref=${element} class="clash" role="alert">
      <strong>What you were editing has been changed or removed. This is your draft:</strong>
      <pre>${state.drafts[draftKey].values.content}</pre>
      <button onClick=${() => dropDraft(draftKey)}>Discard</button>
    </div>
  `;
}
