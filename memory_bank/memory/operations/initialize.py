"""Create the files of a template, fill in an empty description, and never overwrite text."""

from dataclasses import dataclass, replace
from pathlib import Path

from memory_bank.audience import if_offered
from memory_bank.markdown import blocks, insertion, items, lines, outline, quoted_markers
from memory_bank.markdown.outline import Heading
from memory_bank.memory import inputs
from memory_bank.memory.importing import matching
from memory_bank.memory.scope import Scope, operation
from memory_bank.storage import files, names, templates
from memory_bank.storage.draft import Draft

# The first file of each takes the project's brief.
TEMPLATES = {
    "roo": (
        "productContext.md",
        "activeContext.md",
        "progress.md",
        "decisionLog.md",
        "systemPatterns.md",
    ),
    "cline": (
        "projectbrief.md",
        "productContext.md",
        "activeContext.md",
        "systemPatterns.md",
        "techContext.md",
        "progress.md",
    ),
}
_BRIEF_PLACEHOLDER = "{{brief}}\n\n"
_BRIEF_HEADING = Heading("Project Brief")
_FILES_OF_OTHER_LAYOUTS = {"techcontext.md", "context.md", "brief.md"}


@dataclass(frozen=True, slots=True)
class Initialized:
    """Where the bank is, which files are new, and a sentence on each thing that happened."""

    folder: Path
    created: list[str]
    remarks: list[str]
    # A brief was given, but the bank has no empty place for one.
    is_brief_unsaved: bool = False


@operation
def initialize(scope: Scope, *, template: str = "", brief: str = "") -> Initialized:
    """Add a template's missing files. With no template, a bank with its own layout gets none."""
    inputs.check_text(inputs.NAME, template=template)
    inputs.check_text(inputs.PROJECT_BRIEF, brief=brief)
    inputs.check_storable(brief)
    brief = _as_markdown(brief)
    if template:
        template = inputs.parse_choice("template", template, tuple(TEMPLATES))
    elif _is_empty_or_roo(scope.bank.folder):
        template = "roo"

    def plan(draft: Draft) -> Initialized:
        if template:
            done = _create_files(draft, template, brief)
        else:
            remark = (
                "This bank has a layout of its own, which works as it is, so no file was added. "
                + if_offered('To add the standard files anyway, pass template "roo" or "cline".')
            )
            done = Initialized(draft.folder, [], [remark])
        if not brief:
            return done
        if template and TEMPLATES[template][0] in done.created:
            holder = TEMPLATES[template][0]
        else:
            holder = _fill_empty_brief(draft, brief)
        if holder:
            return replace(done, remarks=[*done.remarks, f"Put the project brief in {holder}."])
        advice = if_offered(" Add it with append_memory_bank_entry.")
        remark = f"The project brief was not saved, because no text is overwritten.{advice}"
        return replace(done, remarks=[*done.remarks, remark], is_brief_unsaved=True)

    return scope.bank.change(plan).result


def _as_markdown(brief: str) -> str:
    """Return the brief in a form that leaves the rest of its file as it is."""
    brief = quoted_markers.escape(items.clean(brief))
    if brief and (closer := blocks.scan(brief)[-1].closer):
        brief += f"\n{closer}"  # An open code fence would swallow the rest of the file.
    return brief


def _fill_empty_brief(draft: Draft, brief: str) -> str:
    """Write the brief under a heading for it that has no text. Return the file that now has it."""
    documents = draft.documents()
    for files_of_template in TEMPLATES.values():
        name = names.resolve(draft.folder, files_of_template[0])
        if name not in documents:
            continue
        document = documents[name]
        for section in outline.find(document.sections, _BRIEF_HEADING):
            if f"\n{brief}\n" in lines.to_lf(document.text):
                return name
            if all(block.filler for block in document.blocks[section.body_start : section.own_end]):
                filled = insertion.insert(draft.open(name), section.own_end, [], f"{brief}\n")
                draft.put(filled.document)
                return name
    return ""


def _is_empty_or_roo(folder: Path) -> bool:
    listed = files.sweep(folder).stamps
    # An import that came first gives the bank no layout.
    present = {name.lower() for name in listed if not name.startswith(f"{matching.FOLDER}/")}
    if present <= {name.lower() for name in TEMPLATES["roo"]}:
        return True
    # Cline's layout shares four of the names, but has no decision log.
    return "decisionlog.md" in present and not present & _FILES_OF_OTHER_LAYOUTS


def _create_files(draft: Draft, template: str, brief: str) -> Initialized:
    done = Initialized(draft.folder, [], [])
    for name in TEMPLATES[template]:
        name_on_disk = names.resolve(draft.folder, name)
        # The disk is asked first, since a file that cannot be opened must not stop the others.
        if (draft.folder / name_on_disk).exists() or draft.exists(draft.open(name).name):
            done.remarks.append(f"{name_on_disk} already exists; left as it is.")
        else:
            draft.put(draft.open(name).splice(0, 0, _fill_template(template, name, brief)))
            done.created.append(name)
            done.remarks.append(f"Created {name}.")
    return done


def _fill_template(template: str, name: str, brief: str) -> str:
    text = f"{brief}\n\n" if brief else ""
    return templates.read(template, name).replace(_BRIEF_PLACEHOLDER, text)
