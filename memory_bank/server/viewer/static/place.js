// The address, which holds all that is shown, as in #/search?query=tea&entry=k3f9x2ab.

import { rememberScroll, scrollOnceLoaded } from "./scroll.js";
import { state, update } from "./store.js";

// These open a dialog or an editor, and leave the view as it is.
export const NOTHING_OPEN = {
  entry: "",
  collection: "",
  edit: "",
  new: "",
  replaces: "",
  private: "",
  drafts: "",
};

// As the value of `edit`, this stands for the section that has the marked line.
export const MARKED_SECTION = "marked";

// As the value of `edit`, this closes an entry's dialog together with its editor.
export const ONLY_EDITOR = "only";

export function parse(address) {
  const [, view, query] = /^(?:#\/?)?([^?]*)\??(.*)$/s.exec(address);
  return { ...Object.fromEntries(new URLSearchParams(query)), view };
}

function format({ view, ...parameters }) {
  const query = String(
    new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)),
  );
  return query ? `#/${view}?${query}` : `#/${view}`;
}

// The address of another view, in the same workspace.
export const addressOf = place => format({ workspace: state.place.workspace, ...place });

// The address of this view, with some parameters changed.
export const addressWith = changes => format({ ...state.place, ...changes });

export const addressOfEntry = (entry, collection = "") =>
  addressWith({ ...NOTHING_OPEN, entry, collection });

// Goes to an address, as a step that Back takes back.
export function visit(address) {
  const withoutOpen = place => format({ ...place, ...NOTHING_OPEN });
  const isSameView = withoutOpen(parse(address)) === withoutOpen(state.place);
  const opensOrCloses = isSameView && address !== format(state.place);
  rememberScroll();
  if (address !== location.hash) history.pushState({ scroll: scrollY }, "", address);
  if (!opensOrCloses || (state.place.entry && parse(address).at)) scrollOnceLoaded("start");
  update({ place: parse(address) });
}

// Changes parameters with no step for Back, as typing in a search does.
export function amend(changes) {
  const address = addressWith(changes);
  history.replaceState(history.state, "", address);
  update({ place: parse(address) });
}

export const closeDialog = () => visit(addressWith(NOTHING_OPEN));

function readAddress() {
  scrollOnceLoaded(history.state?.scroll ?? "start");
  update({ place: parse(location.hash) });
}

function followLink(event) {
  const link = event.target.closest('a[href^="#/"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { entry } = link.dataset;
  visit(entry ? addressOfEntry(entry) : addressOf(parse(link.getAttribute("href"))));
}

export function followAddress() {
  const wanted = sessionStorage.getItem("wanted") ?? "";
  sessionStorage.removeItem("wanted");
  history.replaceState(history.state, "", `/${location.hash || wanted}`);
  addEventListener("popstate", readAddress);
  addEventListener("click", followLink);
  readAddress();
}
