// The files as they are, with an editor for each section.

import { perform } from "../actions.js";
import { moveDraft } from "../drafts.js";
import { Editor, LostDraft } from "../editor.js";
import { EmptyBank, Prose, Unloaded, html } from "../parts.js";
import { MARKED_SECTION, addressOf, amend } from "../place.js";
import { useView } from "../server.js";
import { can, state } from "../store.js";
import { useLayoutEffect, useRef } from "../vendor/preact-hooks.js";

const MOST_HEADINGS = 500;

const hasMark = (file, section) =>
  Boolean(file.marked) && section.line <= file.marked[0] && file.marked[0] < section.end;
const draftKeyOfSection = (file, key) => `section ${file} ${key}`;
const rankAmongTwins = key => key.split(" ").at(-1);

export function Files() {
  const { files } = state.bank;
  const name = state.place.file || files.find(name => /^activeContext/i.test(name)) || files[0];
  // Or a new file could take its place, under an open editor.
  useLayoutEffect(() => void (name && !state.place.file && amend({ file: name })));
  return name ? html`<${OpenFile} name=${name} />` : html`<${EmptyBank} />`;
}

function OpenFile({ name }) {
  const { heading = "", at = "" } = state.place;
  const [line, part] = [Number(state.place.line) || 0, Number(state.place.part) || 0];
  const { data, error } = useView("file", { name, heading, line, at, part });
  const file = error ? null : data;
  return html`
    <div class="split">
      <nav class="side" aria-label="Files">
        ${state.bank.files.map(
          other => html`
            <a
              key=${other}
              href=${addressOf({ view: "files", file: other })}
              aria-current=${other === name ? "page" : null}
            >
              ${other}
            </a>
            ${other === file?.name && html`<${Outline} file=${file} />`}
          `,
        )}
      </nav>
      <div>
        ${file ? html`<${Page} file=${file} />` : html`<${Unloaded} error=${error} />`}
        ${error && html`<${LostDraft} draftKey=${draftKeyOfSection(name, state.place.edit)} />`}
      </div>
    </div>
  `;
}

const Outline = ({ file }) => html`
  <div class="outline">
    ${file.outline.slice(0, MOST_HEADINGS).map(
      heading => html`
        <a
          class="level-${heading.level}"
          href=${addressOf({ view: "files", file: file.name, heading: heading.slug })}
        >
          ${heading.title}
        </a>
      `,
    )}
  </div>
`;

function Page({ file }) {
  const { edit } = state.place;
  useLayoutEffect(() => {
    if (edit !== MARKED_SECTION) return;
    amend({ edit: file.sections.find(section => hasMark(file, section))?.key });
  }, [edit]);
  const draftKey = draftKeyOfSection(file.name, edit);
  const isGone = edit && !file.sections.some(section => section.key === edit);
  // A section gets another key when its heading begins or ceases to be repeated.
  const isSame = ({ key, text }) =>
    text === state.drafts[draftKey]?.base.content && rankAmongTwins(key) === rankAmongTwins(edit);
  const renamed = isGone && file.sections.find(isSame);
  useLayoutEffect(() => {
    if (!renamed) return;
    amend({ edit: renamed.key });
    moveDraft(draftKey, draftKeyOfSection(file.name, renamed.key));
  }, [renamed]);
  return html`
    ${isGone && !renamed && html`<${LostDraft} draftKey=${draftKey} />`}
    <${Parts} file=${file} />
    <div class="card page">
      ${file.sections.map(
        section => html`<${Section} key=${section.key} file=${file} section=${section} />`,
      )}
    </div>
    <${Parts} file=${file} />
  `;
}

function Parts({ file }) {
  function link(part, label) {
    if (part < 1 || part > file.parts) return null;
    const address = addressOf({ view: "files", file: file.name, part });
    return html`<a class="button" href=${address}>${label}</a>`;
  }
  return (
    file.parts > 1 &&
    html`
      <div class="actions parts">
        ${link(file.part - 1, "Previous part")}
        <span class="quiet">Part ${file.part} of ${file.parts}</span>
        ${link(file.part + 1, "Next part")}
      </div>
    `
  );
}

function Section({ file, section }) {
  const element = useRef();
  const draftKey = draftKeyOfSection(file.name, section.key);
  const title = section.title || file.name;
  const isEditing = state.place.edit === section.key && !state.place.entry && can("rewrite");
  const [start, end] = file.marked ?? [0, 0];
  useLayoutEffect(
    () => (hasMark(file, section) ? mark(element.current, start, end) : undefined),
    [section.html, start, end, isEditing],
  );
  const save = ({ content = section.text }) =>
    perform("rewrite", { file: file.name, key: section.key, old_text: section.text, content });

  if (isEditing) {
    return html`
      <section ref=${element}>
        <${Editor}
          draftKey=${draftKey}
          label=${title}
          line=${hasMark(file, section) ? start - section.line : undefined}
          current=${{ content: section.text }}
          onSave=${save}
          onClose=${() => amend({ edit: "" })}
        />
      </section>
    `;
  }
  return html`
    <section ref=${element}>
      ${
        can("rewrite") &&
        html`
        <button
          class="small"
          aria-label=${`Edit ${title}`}
          onClick=${() => amend({ edit: section.key })}
        >
          ${state.drafts[draftKey] ? "Edit your draft" : "Edit"}
        </button>
      `
      }
      <${Prose} markup=${section.html} />
    </section>
  `;
}

// Marks the blocks that start on these lines, or else the block that holds them. Returns a function
// that takes the marks away.
function mark(section, start, end) {
  const blocks = [...section.querySelectorAll("[data-line]:not(ul, ol, table, thead, tbody)")];
  const lineOf = block => Number(block.dataset.line);
  let marked = blocks.filter(block => start <= lineOf(block) && lineOf(block) < end);
  if (marked.length === 0) marked = [blocks.findLast(block => lineOf(block) < start) ?? section];
  marked.forEach(block => block.classList.add("marked"));
  return () => marked.forEach(block => block.classList.remove("marked"));
}
