// The frame round the views, and the start of the page.
//
// store.js holds the state, place.js the address, server.js the reading and actions.js the writing.
// The views and dialogs are Preact components, written with htm so that nothing has to be built.

import { ignoreSecondClicks, readDone, undo } from "./actions.js";
import { Notice } from "./dialog.js";
import { DraftsDialog } from "./dialogs/drafts.js";
import { EntryDialog } from "./dialogs/entry.js";
import { NewEntryDialog } from "./dialogs/new_entry.js";
import { readDrafts } from "./drafts.js";
import { Message, Select, capitalize, html, isEscape, isNoShortcut } from "./parts.js";
import { NOTHING_OPEN, addressOf, addressWith, amend, followAddress, visit } from "./place.js";
import { ask, checkForChanges, watchBank } from "./server.js";
import { can, drawWith, state, update } from "./store.js";
import { useLayoutEffect, useMemo, useReducer } from "./vendor/preact-hooks.js";
import { render } from "./vendor/preact.js";
import { Brief } from "./views/brief.js";
import { Files } from "./views/files.js";
import { Graph } from "./views/graph.js";
import { Review } from "./views/review.js";
import { Search } from "./views/search.js";
import { Tasks } from "./views/tasks.js";
import { Timeline } from "./views/timeline.js";

// Each view, and the job that it needs of the server.
const VIEWS = {
  brief: { View: Brief, job: "brief" },
  search: { View: Search, job: "search" },
  review: { View: Review, job: "review" },
  tasks: { View: Tasks, job: "board" },
  files: { View: Files, job: "file" },
  timeline: { View: Timeline, job: "timeline" },
  graph: { View: Graph, job: "graph" },
};

const addEntry = () => visit(addressWith({ ...NOTHING_OPEN, new: "decision" }));

function App() {
  const [, redraw] = useReducer(count => count + 1, 0);
  drawWith(redraw);
  const { bank, place } = state;
  useLayoutEffect(() => void checkForChanges(), [place.workspace]);
  useLayoutEffect(() => update({ notice: null }), [place.view]);
  useMemo(() => bank && Object.assign(state, { drafts: readDrafts() }), [bank?.drafts_key]);
  if (!bank) return html`<main><${Trouble} /></main>`;

  const names = Object.keys(VIEWS).filter(name => can(VIEWS[name].job));
  const name = names.includes(place.view) ? place.view : names[0];
  const workspace = place.workspace || bank.workspaces[0];
  const OpenDialog = chooseDialog();
  document.title = `${capitalize(name)} · ${workspace} · Memory Bank`;
  return html`
    <${Header} names=${names} current=${name} workspace=${workspace} />
    <main class="view-${name}">
      <${Trouble} />
      <h1>${capitalize(name)}</h1>
      <${VIEWS[name].View} key=${workspace} />
    </main>
    ${OpenDialog ? html`<${OpenDialog} />` : html`<${Notice} />`}
  `;
}

function chooseDialog() {
  if (state.place.entry) return EntryDialog;
  if (state.place.new && can("save")) return NewEntryDialog;
  return state.place.drafts ? DraftsDialog : null;
}

function Header({ names, current, workspace }) {
  const { bank } = state;
  const draftCount = Object.keys(state.drafts).length;
  const signOut = () =>
    ask("sign-out").then(
      () => location.reload(),
      () => {},
    );
  return html`
    <header>
      <strong class="brand">Memory Bank</strong>
      ${
        bank.workspaces.length > 1
          ? html`<${Select}
            aria-label="Workspace"
            choices=${bank.workspaces.map(name => [name, name])}
            value=${workspace}
            onChange=${({ target }) => visit(addressOf({ view: current, workspace: target.value }))}
          />`
          : html`<span class="workspace quiet">${workspace}</span>`
      }
      <nav aria-label="Views">
        ${names.map(
          name => html`
            <a href=${addressOf({ view: name })} aria-current=${name === current ? "page" : null}>
              ${capitalize(name)}
              ${
                name === "review" &&
                bank.candidates > 0 &&
                html`<span class="count" title="Captured lessons">${bank.candidates}</span>`
              }
            </a>
          `,
        )}
        ${
          draftCount > 0 &&
          html`
          <a href=${addressWith({ ...NOTHING_OPEN, drafts: "yes" })}>
            Drafts <span class="count">${draftCount}</span>
          </a>
        `
        }
      </nav>
      ${can("save") && html`<button class="primary" onClick=${addEntry}>Add entry</button>`}
      <footer>
        <span>${bank.person}${bank.read_only && " (read-only)"}</span>
        <button class="plain" onClick=${signOut}>Sign out</button>
      </footer>
    </header>
  `;
}

// Says what is wrong with the connection, and what will mend it.
function Trouble() {
  const takesTokens = state.bank?.takes_tokens;
  const meanwhile = "Until then nothing loads or saves, but your drafts are kept.";
  let text = state.problem;
  if (state.connection === "down" && takesTokens) {
    text = `The server does not answer. This page goes on when it is back. ${meanwhile}`;
  } else if (state.connection === "down") {
    text = `Memory Bank has stopped. Run \`memory-bank ui\` again. ${meanwhile}`;
  } else if (state.connection === "signed out" && takesTokens) {
    text = "You are signed out. Your drafts are kept.";
  } else if (state.connection === "signed out") {
    text = `You are signed out. Run \`memory-bank ui\`, and open its link. ${meanwhile}`;
  }
  const canSignIn = state.connection === "signed out" && takesTokens;
  return (
    text &&
    html`
      <div class="trouble" role="alert">
        <p><${Message} text=${text} /></p>
        ${canSignIn && html`<button onClick=${() => location.reload()}>Sign in</button>`}
      </div>
    `
  );
}

function onKeyDown(event) {
  if (isEscape(event) && state.place.edit && !event.defaultPrevented) amend({ edit: "" });
  if (!state.bank || isNoShortcut(event) || event.repeat || event.target.closest("form")) return;
  const isInDialog = event.target.closest("dialog");
  if (event.key === "u") {
    undo();
  } else if (event.key === "n" && !isInDialog && can("save")) {
    addEntry();
  } else if (event.key === "/" && !isInDialog) {
    if (state.place.view !== "search") visit(addressOf({ view: "search" }));
    document.querySelector("[name=query]")?.focus();
  } else {
    return;
  }
  event.preventDefault();
}

update({ done: readDone() });
ignoreSecondClicks();
followAddress();
addEventListener("keydown", onKeyDown);
// Another tab has changed a draft.
addEventListener("storage", () => state.bank && update({ drafts: readDrafts() }));
render(html`<${App} />`, document.getElementById("app"));
watchBank();
