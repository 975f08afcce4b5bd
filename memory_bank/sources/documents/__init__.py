"""Collections: folders of documents that are searched beside the notes, and never written to.

`register` adds and removes collections, and `library` opens them. A `collection` lists its
`folder`, has the `reader` turn changed files into `passages`, keeps those in a `cache`, and offers
them to search as the entries that `artifacts` makes. `project` is the collection that needs no
registering.
"""
