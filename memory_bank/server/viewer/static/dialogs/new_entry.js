// The form for a new entry, which shows the entries that it may supersede.

import { perform } from "../actions.js";
import { Text, Where } from "../cards.js";
import { Dialog } from "../dialog.js";
import { dropDraft, keepDraft } from "../drafts.js";
import { TextArea, isSubmitKey, useSaving } from "../editor.js";
import { Select, html } from "../parts.js";
import { closeDialog } from "../place.js";
import { useData } from "../server.js";
import { state } from "../store.js";
import { useState } from "../vendor/preact-hooks.js";

export function NewEntryDialog() {
  const { new: kind, replaces = "" } = state.place;
  const draftKey = `new ${replaces}`;
  const [blank] = useState({
    kind,
    content: "",
    tags: "",
    private: state.place.private === "yes",
    supersedes: replaces ? [replaces] : [],
    // So that a second try, after a reply was lost, saves one entry.
    request_id: `${Date.now()} ${Math.random()}`,
  });
  const draft = state.drafts[draftKey];
  const values = draft?.values ?? blank;
  const set = changes =>
    keepDraft(draftKey, { label: "New entry", values: { ...values, ...changes } });
  const type = ({ target }) => set({ [target.name]: target.value });
  const { data: similar } = useData("similar", {
    kind: values.kind,
    content: values.content,
    replaces: values.supersedes,
  });

  function discard() {
    dropDraft(draftKey);
    closeDialog();
  }
  function send() {
    // Only what is shown may be superseded.
    const isShown = id => !similar || similar.cards.some(entry => entry.id === id);
    const supersedes = values.supersedes.filter(isShown);
    return perform("save", { ...values, supersedes });
  }
  const [isSaving, save] = useSaving(draftKey, send, closeDialog);
  const bind = name => ({ name, value: values[name], readOnly: isSaving, onInput: type });
  function submit(event) {
    event.preventDefault();
    save();
  }
  function toggle(id, isChosen) {
    const others = values.supersedes.filter(other => other !== id);
    set({ supersedes: isChosen ? [...others, id] : others });
  }

  const kinds = state.bank.new_kinds;
  const saveLabel = values.supersedes.length > 0 ? "Save and supersede" : "Save";
  return html`
    <${Dialog} title=${replaces ? "Supersede an entry" : "Add an entry"}>
      <form
        class="editor"
        onSubmit=${submit}
        onKeyDown=${event => isSubmitKey(event) && event.currentTarget.requestSubmit()}
      >
        <label>
          Kind
          <${Select} name="kind" choices=${kinds} value=${values.kind} onChange=${type} />
        </label>
        <label>Text <${TextArea} required ...${bind("content")} /></label>
        <label>Tags <input placeholder="auth, billing" ...${bind("tags")} /></label>
        <label class="choice" hidden=${!state.bank.has_private}>
          <input
            type="checkbox"
            checked=${values.private}
            onChange=${({ target }) => set({ private: target.checked })}
          />
          Private: only for you, and never in git
        </label>
        <div class="actions">
          <button class="primary">${saveLabel}</button>
          <button type="button" onClick=${discard}>${draft ? "Discard" : "Cancel"}</button>
          <span class="quiet keys">Ctrl+Enter saves. Esc keeps a draft.</span>
        </div>
        ${
          similar?.cards.length > 0 &&
          html`
          <h3>Does it replace one of these?</h3>
          <ul class="rows card similar">
            ${similar.cards.map(
              entry => html`
                <li key=${entry.id} class="entry">
                  <${Where} entry=${entry} />
                  <${Text} entry=${entry} />
                  <label class="choice">
                    <input
                      type="checkbox"
                      checked=${values.supersedes.includes(entry.id)}
                      onChange=${({ target }) => toggle(entry.id, target.checked)}
                    />
                    Supersede it
                  </label>
                </li>
              `,
            )}
          </ul>
        `
        }
      </form>
    <//>
  `;
}
