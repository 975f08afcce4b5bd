"""The import command. No tool does this: only a person may have files outside the project read."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

import click

from memory_bank.cli import output
from memory_bank.cli.options import Options, pass_options, shared_options
from memory_bank.memory.operations.import_store import Imported, import_store
from memory_bank.tools.replies import Reply


@click.command("import")
@click.argument("source", metavar="FILE_OR_FOLDER", type=click.Path(readable=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Show what would come, and write nothing.")
@click.option(
    "--private/--shared",
    default=None,
    help="Keep the notes out of git, or share them. By default, personal memory is private.",
)
@shared_options
@pass_options
def import_(options: Options, source: Path, dry_run: bool, private: bool | None) -> None:
    """Bring in the notes of another memory program.

    FILE_OR_FOLDER is the MCP memory server's memory.jsonl, Claude Code's auto memory in
    ~/.claude/projects/PROJECT/memory, or a Basic Memory project. A second run brings only what is
    new there.
    """
    imported = import_store(options.open_scope(), source, private=private, dry_run=dry_run)
    options.exit_if_json(_to_reply(imported, dry_run))
    if dry_run and imported.pages:
        rows = [
            (page.state, page.kind, "private" if page.private else "shared", page.title)
            for page in imported.pages
        ]
        output.table(("Page", "Kind", "For", "Title"), rows)
    for place, reason in imported.skipped:
        output.line(f"Skipped in {place}: {reason}")
    for sentence in _summarise(imported, dry_run):
        output.line(sentence)


def _to_reply(imported: Imported, dry_run: bool) -> Reply:
    return {
        "status": "success",
        "format": imported.format,
        "dry_run": dry_run,
        "imported": [asdict(page) for page in imported.pages],
        "known": imported.known,
        "misplaced": imported.misplaced,
        "skipped": [skipped._asdict() for skipped in imported.skipped],
        "undo": imported.write_id,
    }


def _summarise(imported: Imported, dry_run: bool) -> list[str]:
    pages = imported.pages
    known = [f"Imported before: {output.count(imported.known, 'note')}."] if imported.known else []
    if imported.misplaced:
        known.append(
            f"That flag did not move {imported.misplaced:,} of them. "
            "To choose again, undo the import that brought them."
        )
    if not pages:
        return [f"Nothing new from {imported.program}.", *known]
    counts = Counter(
        "entity" if page.kind == "entity" else "note" for page in pages if page.state == "new"
    )
    counts["changed note"] = sum(page.state == "changed" for page in pages)
    counts["observation"] = sum(page.observations for page in pages)
    counts["link"] = sum(page.links for page in pages)
    listed = ", ".join(output.count(number, noun) for noun, number in counts.items() if number)
    sentences = [f"{'Would import' if dry_run else 'Imported'} from {imported.program}: {listed}."]
    for private, label in ((False, "Shared through git"), (True, "Private")):
        if files := [page.file for page in pages if page.private == private]:
            folder, _ = Counter(file.rpartition("/")[0] for file in files).most_common(1)[0]
            because = (
                f", because {imported.why_private}" if private and imported.why_private else ""
            )
            place = f"in {folder}/" if folder else "at the top of the bank"
            sentences.append(f"{label}{because}: {output.count(len(files), 'file')} {place}")
    ending = "Nothing was written." if dry_run else f"Undo: memory-bank restore {imported.write_id}"
    return [*sentences, *known, ending]
