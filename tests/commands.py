"""Running the command line as a user does."""

import json

from click.testing import CliRunner

from media_files import save_frames, stripes
from softspan.cli import main

DIRECTIONS = {"upright": 0, "slanted": 2, "flat": 4}
SMALL = ("--features", "pixels", "--size", 12)


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def run_json(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def errors_of(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code != 0
    assert not result.stdout
    return result.stderr.splitlines()


def error_of(*arguments):
    (line,) = errors_of(*arguments)
    return line


def write_classes(root, seeds, directions=DIRECTIONS):
    for label, direction in directions.items():
        for seed in seeds:
            save_frames(root / label / f"set{seed}", stripes(direction, seed=seed))
    return root
