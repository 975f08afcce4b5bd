"""Map who calls a symbol and what it calls, with the notes on them."""

from dataclasses import dataclass, field

from memory_bank import limits
from memory_bank.audience import if_offered
from memory_bank.errors import BankError, clip
from memory_bank.markdown.revision import Revision
from memory_bank.memory import inputs
from memory_bank.memory.entries import editing, homes, saving, sessions
from memory_bank.memory.entries.catalog import Catalog, normalize_name
from memory_bank.memory.entries.saving import NewEntry
from memory_bank.memory.results import StoredEntry
from memory_bank.memory.scope import Scope, operation
from memory_bank.sources.code import anchors, maps
from memory_bank.sources.code.graph import CodeGraph, Edge, Node
from memory_bank.sources.code.index import CodeSnapshot
from memory_bank.sources.code.languages.supported import language_of
from memory_bank.sources.code.maps import CodeMap
from memory_bank.storage import names
from memory_bank.storage.draft import Draft

_MOST_FILES_NAMED = 10


@dataclass(frozen=True, slots=True)
class MappedNode:
    """A symbol or a file, where it is defined, and how many edges it is from the start."""

    node: Node
    # Such as "function", "class" or "file".
    kind: str
    line: int
    depth: int


@dataclass(frozen=True, slots=True)
class CodeNote:
    """An entry that is about a symbol or a file."""

    entry: StoredEntry
    node: Node

    @property
    def text(self) -> str:
        """Return what the note says. A trace is given by its name, as its text is another map."""
        if self.entry.kind == "trace" and self.entry.title:
            return self.entry.title
        return self.entry.title_and_content


@dataclass(slots=True)
class CodeReport:
    """A map of some code, nearest nodes first."""

    nodes: list[MappedNode] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    notes: list[CodeNote] = field(default_factory=list)
    # Whether a higher `max_nodes`, or a higher `depth`, would give more.
    is_cut: bool = False
    goes_deeper: bool = False
    # Calls by the symbol's name on values whose type is not known.
    unresolved_calls: int = 0
    # Says how many files were still being read when the caller's patience ended, if any were.
    backlog: str = ""
    trace_id: str = ""
    warnings: list[str] = field(default_factory=list)


@operation
def query_code(
    scope: Scope,
    symbol: str = "",
    *,
    file: str = "",
    direction: str = "both",
    depth: int = 1,
    max_nodes: int | None = None,
    save_as: str = "",
) -> CodeReport:
    """Map the code around a symbol, or list a file's symbols. `save_as` stores it as a trace."""
    inputs.check_text(inputs.NAME, symbol=symbol, file=file, save_as=save_as)
    if not symbol.strip() and not file.strip():
        message = "Give symbol, such as Queue.claim, or file for a file's symbols."
        raise BankError("invalid_argument", message)
    if depth > limits.CODE_DEPTH or (max_nodes or 0) > limits.CODE_NODES:
        raise BankError(
            "invalid_argument",
            if_offered(
                f"depth is at most {limits.CODE_DEPTH}, and max_nodes at most {limits.CODE_NODES}."
            ),
        )
    snapshot = scope.read_code()
    graph = CodeGraph(snapshot)
    report = CodeReport(backlog=_describe_backlog(snapshot))
    if report.backlog and save_as:
        raise BankError("busy", f"No trace was saved: {report.backlog}", retryable=True)
    try:
        start = _find_start(graph, snapshot, symbol, file)
    except BankError as error:
        if report.backlog and error.code == "not_found":
            return report  # It may be in a file that has not been read yet.
        raise

    if start.name:
        most = max_nodes or limits.DEFAULT_CODE_NODES
        code_map = maps.around(graph, start, direction, depth, most)
    else:
        code_map = maps.of_file(graph, start.file, direction, max_nodes or limits.CODE_NODES)
    if save_as:
        report.trace_id = _save_trace(scope, graph, start, code_map, inputs.one_line(save_as))
    report.nodes = [_describe_node(graph, node, steps) for node, steps in code_map.nodes.items()]
    report.edges = code_map.edges
    report.notes = _find_notes(scope, start, code_map)
    report.is_cut = code_map.is_cut
    report.goes_deeper = code_map.goes_deeper
    if start.name and direction != "callees":
        report.unresolved_calls = graph.unresolved_calls(start)
    if graph.files[start.file].has_errors:
        warning = f"{clip(start.file)} has syntax errors, so some of it may be missing."
        report.warnings.append(warning)
    return report


def _describe_backlog(snapshot: CodeSnapshot) -> str:
    if not snapshot.waiting:
        return ""
    total = snapshot.waiting + len(snapshot.files)
    return (
        f"{snapshot.waiting:,} of {total:,} files are still being read in the background, "
        "so this may lack some. Ask again in a while."
    )


def _find_start(graph: CodeGraph, snapshot: CodeSnapshot, symbol: str, file: str) -> Node:
    # "queue.py::claim" starts with a file, but "Queue::claim" does not.
    prefix, _, rest = symbol.strip().partition("::")
    if language_of(prefix) and (rest or "/" in prefix or prefix in graph.files):
        file, symbol = prefix, rest
    path = names.in_project(file, snapshot.project) if file else ""
    if path in snapshot.skipped:
        raise BankError(
            "not_found",
            f"{clip(path)} is generated, minified, unreadable or over "
            f"{limits.describe(limits.SOURCE_FILE)}, so it is not in the graph.",
        )
    if symbol:
        return maps.find_symbol(graph, symbol, path)
    files = maps.find_files(graph, path)
    if len(files) > 1:
        listed = ", ".join(files[:_MOST_FILES_NAMED])
        raise BankError("ambiguous", f'"{clip(path)}" names {len(files)} files: {listed}.')
    return Node(files[0])


def _describe_node(graph: CodeGraph, node: Node, depth: int) -> MappedNode:
    if not node.name:
        return MappedNode(node, "file", 1, depth)
    symbol = graph.symbol(node)
    return MappedNode(node, symbol.kind, symbol.line, depth)


def _find_notes(scope: Scope, start: Node, code_map: CodeMap) -> list[CodeNote]:
    # The notes on a whole file are wanted only for the file that was asked about.
    symbols = [node for node in code_map.nodes if node.name]
    if not start.name:
        symbols = [node for node in symbols if node.file == start.file]
    catalog = scope.catalog()
    with scope.bank.searchable(catalog.documents).index() as index:
        nodes_by_entry = anchors.notes_on(index, scope.bank.location.project, [start, *symbols])
    zone = scope.zone()
    notes = [
        CodeNote(StoredEntry.of(entry, zone, catalog.line(entry)), node)
        for entry, node in nodes_by_entry.items()
    ]
    return sorted(notes, key=lambda note: code_map.nodes.get(note.node, 0))


def _save_trace(scope: Scope, graph: CodeGraph, start: Node, code_map: CodeMap, name: str) -> str:
    """Save the map, and return its id. One of the same name is replaced, and keeps its links."""
    content, marks = anchors.as_trace(graph, code_map)
    key = str(start)
    advice = if_offered("Lower depth or max_nodes.")
    limits.check("The trace", len(content.encode()), limits.ENTRY, advice)
    advice = "Start from a symbol with a shorter name."
    limits.check("The trace's key", len(key.encode()), limits.NAME, advice)
    inputs.check_storable(content, name, key)
    author = scope.author()

    def plan(draft: Draft) -> str:
        catalog = Catalog(draft.documents())
        traces = [entry for entry in catalog if entry.kind == "trace" and entry.has_bookkeeping]
        namesakes = [
            trace for trace in traces if normalize_name(trace.title) == normalize_name(name)
        ]
        home, _ = homes.find_place(draft, "trace", "active")
        replaceable = [
            trace
            for trace in namesakes
            if not trace.is_obsolete and not draft.privacy.is_more_private(trace.file, home.name)
        ]
        old = next(iter(replaceable), None)
        if not old:
            new = NewEntry("trace", content, name, key, fields={anchors.FIELD: marks})
            return saving.place(draft, catalog, new, [], author).entry.id
        if old.content != content or old.field(anchors.FIELD) != marks:
            fields = {"key": key, anchors.FIELD: marks} | author.fields()
            revision = Revision(content, now=author.now(), fields=fields)
            editing.revise(draft, old, revision, f'replaced the trace "{name}"')
            sessions.record_write(draft, author)
        return old.id

    return scope.bank.change(plan).result
