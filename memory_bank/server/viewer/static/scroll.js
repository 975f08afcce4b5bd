// Keeps the reader's place: across Back and a reload, and while the text around it changes.

const ANCHORS = "main :is([data-line], [data-key])";
const MOST_ANCHORS = 8;

// Where to scroll when the view has its data: an offset, "start", or null for nowhere.
let pending = null;
let timer;

history.scrollRestoration = "manual";
addEventListener("beforeunload", rememberScroll);
addEventListener("scroll", () => {
  clearTimeout(timer);
  timer = setTimeout(rememberScroll, 100);
});

export function rememberScroll() {
  if (pending === null) history.replaceState({ scroll: scrollY }, "");
}

export function scrollOnceLoaded(target) {
  pending = target;
}

export function finishScrolling() {
  if (pending === null) return;
  const marked = document.querySelector("main .marked");
  if (pending !== "start") scrollTo(0, pending);
  else if (marked) marked.scrollIntoView();
  else scrollTo(0, 0);
  pending = null;
}

const signature = element => element.dataset.key ?? `${element.tagName} ${element.textContent}`;
const topOf = element => element.getBoundingClientRect().top;

// Notes what is at the top of the window. Returns a function that scrolls it back there, after the
// page has been drawn again. The browser cannot do this itself for text that is replaced.
export function holdPlace() {
  if (scrollY === 0) return () => {};
  const visible = [...document.querySelectorAll(ANCHORS)]
    .map(element => ({ element, top: topOf(element) }))
    .filter(({ top }) => top >= 0 && top < innerHeight)
    .slice(0, MOST_ANCHORS)
    .map(({ element, top }) => ({ name: signature(element), top }));
  return () => {
    const bySignature = Map.groupBy(document.querySelectorAll(ANCHORS), signature);
    // A line that stands only once is the surer sign.
    const anchor =
      visible.find(({ name }) => bySignature.get(name)?.length === 1) ??
      visible.find(({ name }) => bySignature.has(name));
    if (!anchor) return;
    const shifts = bySignature.get(anchor.name).map(element => topOf(element) - anchor.top);
    scrollBy(0, shifts.sort((one, other) => Math.abs(one) - Math.abs(other))[0]);
  };
}
