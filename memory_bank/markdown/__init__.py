"""Markdown to entries and back. Nothing in this package does I/O.

`document.parse` reads a file in these steps, each of which has a module:

    encoding      bytes to text
    front_matter  the YAML at the top, even if a formatter has `mangled` it
    blocks        the rest of the text to headings, list items, paragraphs and so on
    outline       blocks to sections
    groups        sections to records, such as a Decision with its Rationale
    cutter        blocks to `pieces`, the runs of lines that make one entry each
    extract       pieces to entries

These read a part of one block, whichever step asks:

    items         a list item's first line, with its `bookkeeping`, `ticks` and `link_items`
    inline        a paragraph, through a formatter's wrapping and escapes
    properties    the status and date that a record states
    claims        what hand-written words say that they are, which outweighs their `places`

`append`, `edit`, `move` and `replace` take a document and return a changed one. `edit` is given a
`revision`, and gets the ways to write it from `forms` and `row_forms`.
"""
