"""What a project is built with and how it is tested, as far as its manifests say.

`survey` chooses the folders to look at. Each is a `package`, on which `toolchains` has one
function for each language.
"""
