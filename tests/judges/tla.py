"""Parses TLA+ modules with the tree-sitter grammar: tla.py MODULE..."""

import sys
from pathlib import Path

import tree_sitter_tlaplus
from tree_sitter import Language, Parser


def main(*modules: str) -> int:
    parser = Parser(Language(tree_sitter_tlaplus.language()))
    roots = {path: parser.parse(Path(path).read_bytes()).root_node for path in modules}
    invalid = [path for path, root in roots.items() if root.has_error or root.children[0].type != "module"]
    for path in invalid:
        print(f"{path} does not parse")
    return int(bool(invalid))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
