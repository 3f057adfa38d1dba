"""Validates JSON documents against a JSON Schema: schema.py SCHEMA DOCUMENT..."""

import json
import sys
from pathlib import Path

from jsonschema import Draft202012Validator


def main(schema_path: str, *documents: str) -> int:
    schema = json.loads(Path(schema_path).read_text())
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    invalid = [path for path in documents if not validator.is_valid(json.loads(Path(path).read_text()))]
    for path in invalid:
        print(f"{path} is not valid")
    return int(bool(invalid))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
