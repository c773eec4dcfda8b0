"""Office and OpenDocument files.

The readers in `word`, `slides` and `odf` make the nodes of `model`, which `writer` turns into Markdown.
Those in `sheets` make rows. The other modules are what several formats have in common.
"""
