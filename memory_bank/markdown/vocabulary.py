"""What the names of files, headings and labels say about the text under them.

A heading in a language that is not listed here costs only the kind: its text is still found, as
notes.
"""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from memory_bank.markdown import inline

# Every edit of a file asks about all its headings again, so the answers are cached.
CACHED_TITLES = 4096

# Only this much of a text is looked at, which bounds the time that a pattern can take.
_LONGEST_TITLE = 500
_LONGEST_REMARKED_LINE = 300
_LONGEST_BOILERPLATE = 1000


class Role(NamedTuple):
    """The kind and status that a heading gives to the entries under it."""

    kind: str
    status: str


class Label(NamedTuple):
    """Text such as "Next steps: ship it", cut after the label."""

    name: str
    rest: str


# Each row has:
#   - the role;
#   - the phrases that give it, which must make up a whole part of the heading (see `split_title`);
#   - the words that give it from anywhere in a short Chinese, Japanese or Korean heading.
# The first row that matches wins, so "not done" comes before "done".
_ROLES = (
    (
        Role("task", "todo"),
        r"to ?dos?|to do list|backlog|pending|planned|upcoming|remaining|later|next|up next"
        r"|not (?:yet )?(?:started|done|working|implemented|finished|completed?)(?: yet)?"
        r"|next (?:steps?|actions?|up|session|priorities)(?: for .+)?|action items"
        r"|future (?:work|tasks|enhancements)"
        r"|what(?:s| is) (?:left|next|remaining)(?: to \w+)?|tasks?|task list|to verify.*"
        r"|(?:open|pending|planned|upcoming|remaining|outstanding|immediate|next) "
        r"(?:tasks?|work|items|features)"
        r"|nächste schritte(?: für .+)?"
        r"|(?:offene |anstehende |geplante |aktuelle |aktive )?aufgaben"
        r"|was noch zu \w+ ist"
        r"|pr[óo]ximos pass?os|(?:tareas |tarefas )?pendi?entes|tareas(?: actuales)?"
        r"|tarefas(?: atuais)?"
        r"|prochaines étapes|à faire|tâches"
        r"|следующие шаги|дальнейшие шаги|(?:текущие )?задачи|что осталось(?: сделать)?|планы",
        "未完了|未完成|未着手|未実装|次のステップ|残りの作業|残タスク|将来タスク|今後の"
        "|現在のタスク|アクティブなタスク|当前任务|현재 작업$|下一步|后续|後續"
        "|待办|待完成|다음 단계|할 일",
    ),
    (
        Role("task", "doing"),
        r"doing|wip|(?:(?:work|tasks|what(?:s| is)) )?in progress"
        r"|ongoing(?: work| tasks| development)?"
        r"|in bearbeitung|in arbeit|en progreso|en curso|em andamento|en cours|в работе|в процессе",
        "進行中(?!の決定)|作業中|进行中|진행 중",
    ),
    (
        Role("task", "done"),
        r"done"
        r"|(?:completed?|finished|implemented|shipped)"
        r"(?: (?:tasks?|work|items|features|milestones))?"
        r"|(?:done|completed) (?:today|yesterday|so far|recently|(?:this|last) \w+|(?:in|on) .+)"
        r"|(?:tasks|work) (?:done|completed)|what(?: works|(?:s| is) (?:working|done))|achievements"
        r"|accomplishments"
        r"|erledigt|abgeschlossen(?:e aufgaben)?|was funktioniert|(?:tareas )?completad[oa]s?|hecho"
        r"|concluíd[oa]s?"
        r"|(?:tâches )?terminée?s?|выполнено|сделано|готово"
        r"|(?:выполненные|завершённые|завершенные) задачи"
        r"|что работает",
        "^完了|完了した|完了済|完了タスク|已完成|완료",
    ),
    (
        Role("task", "blocked"),
        r"blocked|blockers?|on hold|waiting|blockiert|bloque(?:os|ios|ado)|bloqué|блокеры",
        "ブロッカー|阻塞",
    ),
    (
        Role("task", "dropped"),
        r"dropped|cancell?ed|abandoned|wont (?:do|fix)|verworfen|отменено",
        "已取消",
    ),
    (
        Role("focus", "active"),
        r"(?:(?:work|development|immediate) )?focus|working on|now"
        r"|(?:current|active) (?:work|goals?|objectives?|priorit(?:y|ies))"
        r"|(?:aktueller )?(?:arbeits)?(?:fokus|schwerpunkt)"
        r"|(?:enfoque|foco) (?:actual|atual)|(?:focus|objectif) actuel"
        r"|(?:текущий )?фокус(?: работы)?",
        "焦点|焦點|フォーカス|現在の作業|当前(?:工作|重点|目标)|현재 (?:초점|포커스|작업 초점)",
    ),
    (Role("plan", "todo"), r"road ?map", "ロードマップ|路线图"),
    (Role("question", "resolved"), r"(?:resolved|answered|closed) questions", "已解决的问题"),
    (
        Role("question", "active"),
        r"(?:(?:open|unresolved|outstanding|pending) )?questions?|(?:open|pending) decisions"
        r"|offene fragen"
        r"|preguntas abiertas"
        r"|questões (?:em )?abert[oa]s?|questions ouvertes|открытые вопросы",
        "开放问题|开放性问题|待解决|未解決|疑問点|미해결",
    ),
    (
        Role("decision", "superseded"),
        r"(?:superseded|deprecated|reversed) decisions",
        "已废弃的决策",
    ),
    (
        Role("decision", "active"),
        r"(?:(?:architectur(?:e|al)|technical|design) )?decisions?(?: (?:log|records?|made))?|adrs?"
        r"|(?:\w+ ){1,3}decision(?:s| log)"
        r"|(?:aktive )?entscheidung(?:en)?|decisi[óo]n(?:es)?(?: activas)?|decis(?:ão|ões)"
        r"|décisions?"
        r"|(?:активные |ключевые |принятые )?решения|журнал решений",
        "決定|決策|决策|决定|결정",
    ),
    (
        Role("change", "done"),
        r"changes|change ?log|updates|(?:update |change )?history|letzte änderungen"
        r"|cambios recientes"
        r"|(?:mudanças|alterações) recentes|changements récents|(?:последние|недавние) изменения",
        "最近の.*変更|更新履歴|変更履歴|最近.*(?:变更|更改|变化)|최근 변경",
    ),
    (Role("error", "resolved"), r"(?:fixed|resolved) (?:bugs|issues|errors)", "已修复"),
    (
        Role("error", "active"),
        r"(?:known|open) (?:issues?|bugs|problems|limitations)|bugs|errors"
        r"|bekannte (?:probleme|fehler)"
        r"|problemas con(?:ocidos|hecidos)|problèmes connus|известные проблемы",
        "既知の(?:問題|課題)|已知问题|알려진 (?:문제|이슈)",
    ),
    (Role("solution", "active"), r"solutions|fixes|workarounds", "解決策"),
    (
        Role("dead_end", "active"),
        r"dead ends|failed approaches|what (?:failed|didnt work|did not work)",
        "失败的尝试",
    ),
    (Role("preference", "active"), r"(?:user )?preferences", "用户偏好"),
    (
        Role("convention", "active"),
        r"(?:(?:coding|code|naming) )?(?:conventions|standards)",
        "規約|编码规范",
    ),
    (
        Role("pattern", "active"),
        r"(?:(?:coding|design|system|architectur(?:e|al)|testing) )?patterns",
        "设计模式",
    ),
    (
        Role("note", "active"),
        r"notes?|notizen|notas|заметки|learnings|insights|lessons learned",
        "^備考$|^メモ$|^备注$",
    ),
)
# Words that may come first without changing the role, as in "Recent key decisions".
_QUALIFIERS = (
    r"(?:(?:current|active|recent(?:ly)?|latest|key|main|major|important|immediate|other"
    r"|project) )*"
)
_LONGEST_CJK_HEADING = 16
# A longer one says more than the role's word that is in it.
_LONGEST_STOCK_CJK_HEADING = 8
# Headings such as "Testing Patterns" and "Future Work" have a role, but take only some of it.
_SPECIFIC_HEADING = re.compile(
    r"coding|design|system|architectur|testing|future|later|backlog|naming|to verify"
)

# "decision" or "decision 3".
_DECISION = re.compile(
    r"(?:decision(?: outcome)?|adr|entscheidung|decisi[óo]n|decisão|décision"
    r"|решение|决策|决定|決定)(?: ?\d+)?"
)
# The headings that belong to a decision's record.
_DECISION_PART = re.compile(
    r"rationale|reason(?:s|ing)?|why|context|background|problem|consequences|implications?|impact"
    r"|outcome|status|date|(?:alternatives|options)(?: considered)?|considered options|trade ?offs"
    r"|context and problem statement|decision drivers|(?:posi|nega)tive consequences"
    r"|details|implementation(?: details| notes)?|begründung|kontext|umsetzung|justificación"
    r"|contexto|обоснование|контекст|реализация|理由|原因|背景|根拠|影響|影响|实现细节|实施细节"
    r"|実装詳細"
)
# Headings that templates leave empty, besides those with a role.
_TEMPLATE_HEADINGS = re.compile(
    r"(?:project )?(?:brief|goals?)|key features|overall architecture"
    r"|(?:product|active|tech) context|progress|requirements|scope|why this project exists"
    r"|how it should work|architecture|technologies|development setup|constraints|current status"
    r"|overview|purpose|target users|core features|technical stack|yyyy mm dd"
)

STATUS_LABEL = "(?:status|statut|estado|статус|状态|ステータス|状態|상태)"
_STATUS_WORDS = {
    "superseded": (
        r"super[sc]eded|replaced|deprecated|obsolete|rejected|reverted|ersetzt|veraltet|überholt"
        r"|abgelehnt|remplacée?|obsolète|rejetée?|reemplazad[oa]|obsolet[oa]|rechazad[oa]"
        r"|substituíd[oa]|rejeitad[oa]|заменен[оа]?|устарел[оа]?|отклонен[оа]?"
        r"|已?(?:废弃|取代|弃用)|廃止|却下|폐기|대체됨"
    ),
    "archived": r"archived",
    "resolved": (
        r"resolved|fixed|closed|answered|gelöst|behoben|résolue?|resuelt[oa]|resolvid[oa]|решено"
        r"|исправлено|已解决|已修复|解決済み?|해결됨"
    ),
    "done": (
        r"done|completed?|finished|erledigt|abgeschlossen|fertig|terminée?|hecho|completad[oa]"
        r"|concluíd[oa]|готово|выполнено|сделано|已?完成|完了|완료"
    ),
    "doing": (
        r"doing|in.progress|wip|in arbeit|in bearbeitung|en cours|en curso|en progreso|em andamento"
        r"|в работе|进行中|進行中|진행 중"
    ),
    "todo": (
        r"to.?do|pending|planned|not.started|offen|geplant|à faire|pendi?ente|запланировано|待办"
        r"|未开始|未着手"
    ),
    "blocked": r"blocked|blockiert|bloquée?|bloquead[oa]|заблокировано|阻塞",
    "dropped": r"dropped|cancell?ed|abandoned|verworfen|annulée?|cancelad[oa]|отменено|已取消|中止",
}
# What may follow a status word: " by adr 12", " in v2" or " 2025 04 27".
_BY_OR_WHEN = r"(?: (?:by|durch|par|por) .+|(?: in| on)? v?\d[\d ]*)?"
# A word in brackets or in capitals at either end of a line: "[DEPRECATED] …" or "… - DONE".
_REMARK = re.compile(
    r"^\**(?:[\[(（【]([^\[\]()（）]{2,20})[\])）】]|([A-Z]{4,10})\**[:：]|(DONE|CANCELL?ED) )"
    r"|[\[(（【]([^\[\]()（）]{2,80})[\])）】][*. ]*$|[-–—✅] *([A-Z]{4,10})[*. ]*$"
    r"| @(done|cancelled)(?:\([^()]*\))?$"
)
# "~~Old text~~", and what follows it.
_STRUCK_OUT = re.compile(r"\**~~[^~]+~~(.*)")

_FILE_KINDS = {
    "decision": r"decisions?(?:log)?|adrs?",
    "pattern": r"(?:system|common)?patterns",
    "convention": r"conventions|styleguide",
    "change": r"progress|changelog",
    "task": r"tasks|todos?|backlog",
}
_TEMPLATE_NAME = re.compile(
    r"[\W_]*(?:(?:m?adr\d*|decision|record|\d+|x+|n+|y+m+d+)[\W_]+)*template(?:-bare)?(?:-minimal)?",
    re.IGNORECASE,
)
_BOILERPLATE = re.compile(
    # Placeholders, such as "..." and "None yet".
    r"[-*+_.…>\\ ]*"
    r"|\(?(?:none(?: yet| currently)?|n/a|tbd|なし|特になし|无|暂无|keine|нет)\)?"
    r"(?:（.{1,12}）)?[.。]?"
    r"|<!--(?: hint: .*)? -->"
    # The lines that the Roo and MemoriPilot templates come with.
    r"|This file tracks the project.s "
    r"(?:current status, .{30,60} open questions|progress using a task list format)\."
    r"|This file (?:records architectural .{30,50} list format"
    r"|documents recurring .{20,40} in the project)\."
    r"|This file provides a high-level overview .{280,330} goals and context\."
    r"|It is optional, .{30,50} evolves\."
    r"|(?:\[?Y{4}-MM-DD HH:MM:SS\]? - )?Log of updates made(?: will be .{30,45} this file)?\."
    r"|(?:Feature|Tech) \d|\*\*Decision \d\*\*: Description of the decision .{10,20}"
    r"|Describe (?:the product|who will use this)\."
    r"|(?:Define the main purpose|Provide a high-level overview) of th(?:e|is) project\.",
    re.IGNORECASE,
)

# "1.", "2)" or "3.1 " at the start of a heading.
_NUMBERING = re.compile(
    r"^[\W_]*(\d{1,3}(?:\.\d{1,3})*)(?:[.)、\ufe0f\u20e3]+(?!\d)|(?<=\.\d)(?= ))"
)
# Apostrophes, and any + or # that does not end a word: C, C++ and C# are three headings.
_IGNORED_SIGNS = re.compile(r"['’\ufe0f]|(?<![\w+])[+#]+")
_PART_BREAK = re.compile(r"[:：()（）\[\]/&,—–|]| - | and ")
# "Label:", "**Label:**", "**Label**:" or "**Label**" alone, but not "http://" or "10:30".
_LABEL = re.compile(r"(\*\*|__)?([^:：\n]{2,80}?)(?(1)(?:[:：]\1|\1[:：]|\1$)|[:：](?![/\d]))")


@lru_cache(maxsize=CACHED_TITLES)
def plain(title: str) -> str:
    """Strip a heading of its decoration: "1. **Next Steps** 🚀" becomes "next steps"."""
    title = unicodedata.normalize("NFKC", inline.unescape(title[:_LONGEST_TITLE]))
    title = _IGNORED_SIGNS.sub("", _NUMBERING.sub("", title).casefold())
    words = "".join(char if _is_part_of_word(char) else " " for char in title)
    return " ".join(words.split())


def heading_number(title: str) -> str:
    """Return the number that a heading starts with, such as "3.1", or "" if it has none."""
    match = _NUMBERING.match(inline.unescape(title[:_LONGEST_TITLE]))
    return match[1] if match else ""


@lru_cache(maxsize=CACHED_TITLES)
def split_title(title: str) -> list[str]:
    """Cut a heading into plain parts: "Open Questions/Issues" has "open questions" and "issues"."""
    parts = map(plain, _PART_BREAK.split(title[:_LONGEST_TITLE]))
    return [part for part in parts if part]


@lru_cache(maxsize=CACHED_TITLES)
def role(title: str) -> Role | None:
    """Return the kind and status of what is listed under a heading or label, if it says."""
    roles = list(filter(None, map(_find_role_of_part, split_title(title))))
    if not roles:
        return None
    # In "Next steps (done)", the remark in brackets is the later news.
    has_remark = len(roles) > 1 and title.rstrip("*: ").endswith(")")
    if has_remark and roles[0] == Role("task", "todo") and roles[1].kind == "task":
        return roles[1]
    return roles[0]


@lru_cache(maxsize=CACHED_TITLES)
def decision_heading(title: str) -> Literal["bare", "titled", ""]:
    """Classify a heading that opens a decision, and return "" for any other.

    "Decision" is "bare". "Decision: use Postgres" and "ADR-7 Postgres" are "titled".
    """
    parts = split_title(title)
    if not parts:
        return ""
    if re.match(r"adr ?\d", parts[0]):
        return "titled"
    if not _DECISION.fullmatch(parts[0]):
        return ""
    if len(parts) > 1 or parts[0][-1].isdigit():
        return "titled"
    return "bare"


@lru_cache(maxsize=CACHED_TITLES)
def is_decision_part(title: str) -> bool:
    """Return whether a heading, such as "Rationale", belongs to the decision next to it."""
    return bool(_DECISION_PART.fullmatch(plain(title)))


@lru_cache(maxsize=CACHED_TITLES)
def is_stock(title: str) -> bool:
    """Return whether a heading says nothing of its own, so that it is not worth a search hit."""
    return all(map(_is_stock_part, split_title(title)))


def is_general(title: str) -> bool:
    """Return whether a heading takes any entry of its role, as "Testing Patterns" does not."""
    return not _SPECIFIC_HEADING.match(plain(title))


def is_boilerplate(content: str) -> bool:
    """Return whether a text holds only placeholders and the sentences of well-known templates."""
    if len(content) >= _LONGEST_BOILERPLATE:
        return False
    return all(map(_BOILERPLATE.fullmatch, map(str.strip, content.split("\n"))))


def label(line: str) -> Label | None:
    """Split "Next steps: ship it" or "**Next steps**" into the label and the rest of the line."""
    if ":" not in line and "：" not in line and not line.startswith(("**", "__")):
        return None
    match = _LABEL.match(line.rstrip())
    if not match:
        return None
    return Label(match[2].strip(), line[match.end() :].strip())


def leading_status(text: str) -> str:
    """Return the status that a value such as "✅ Completed last week" starts with, or ""."""
    words = plain(text)
    for status, pattern in _STATUS_WORDS.items():
        if re.match(pattern, words):
            return status
    return ""


@lru_cache(maxsize=CACHED_TITLES)
def is_status(text: str) -> str:
    """Return the status that a text gives if it says nothing else, or "".

    "Fixed" and "fixed in v2" give "resolved", but "fixed width" gives nothing.
    """
    words = plain(text)
    for status, pattern in _STATUS_WORDS.items():
        if re.fullmatch(f"(?:{pattern}){_BY_OR_WHEN}", words):
            return status
    return ""


def remarked_status(line: str) -> str:
    """Return the status of a line that a person has marked as over, or "" if it is not.

    The marks are a remark, as in "[DEPRECATED] …" and "… (done)", and striking the line out.
    """
    for remark in _REMARK.finditer(line[:_LONGEST_REMARKED_LINE]):
        status = is_status(next(filter(None, remark.groups())))
        if status in ("superseded", "resolved", "done", "dropped"):
            return status
    # Most of the line must be struck out: "~~Redis~~ Postgres is the store" says what holds now.
    struck = _STRUCK_OUT.match(line)
    if struck and len(struck[1]) < (len(line) - len("~~~~")) / 2:
        return "dropped"
    return ""


def infer_file_kind(name: str) -> str:
    """Return the kind that a file's name, or else its folder's, gives to a dated line in it."""
    path = PurePosixPath(name)
    if kind := _find_kind_of_name(path.stem):
        return kind
    folder_kind = _find_kind_of_name(path.parent.name)
    # A file in tasks/ describes one task. Its bullets are not tasks themselves.
    if folder_kind and folder_kind != "task":
        return folder_kind
    return "note"


def is_guide(name: str) -> bool:
    """Return whether a file is a form to copy, or describes a folder of decision records."""
    path = PurePosixPath(name)
    if path.stem.lower() in ("readme", "index"):
        return _find_kind_of_name(path.parent.name) == "decision"
    return is_template(path.stem)


def is_template(stem: str) -> bool:
    """Return whether a name with no extension, such as "0000-template", is that of a form."""
    return bool(_TEMPLATE_NAME.fullmatch(stem))


def _find_kind_of_name(name: str) -> str:
    word = plain(name).replace(" ", "")
    return next((kind for kind, pattern in _FILE_KINDS.items() if re.fullmatch(pattern, word)), "")


def _is_part_of_word(char: str) -> bool:
    """Return whether a character is a letter, a digit, a combining mark, + or #."""
    return char in "+#" or unicodedata.category(char).startswith(("L", "N", "M"))


# Compiled on first use, which keeps these long patterns off the start-up path.
@cache
def _compile_roles() -> list[tuple[Role, re.Pattern[str], re.Pattern[str]]]:
    return [
        (role, re.compile(f"{_QUALIFIERS}(?:{phrases})"), re.compile(cjk_words))
        for role, phrases, cjk_words in _ROLES
    ]


def _find_role_of_part(part: str) -> Role | None:
    may_be_cjk = len(part) <= _LONGEST_CJK_HEADING and not part.isascii()
    for role, phrases, cjk_words in _compile_roles():
        if phrases.fullmatch(part) or (may_be_cjk and cjk_words.search(part)):
            return role
    return None


def _is_stock_part(part: str) -> bool:
    if _find_role_of_part(part) and (part.isascii() or len(part) <= _LONGEST_STOCK_CJK_HEADING):
        return True
    return bool(
        part == "issues" or _TEMPLATE_HEADINGS.fullmatch(part) or _DECISION_PART.fullmatch(part)
    )
