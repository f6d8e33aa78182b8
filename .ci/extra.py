"""Prints the requirements of one of the installed package's extras, without rebuilding it."""

import sys
from importlib.metadata import requires

for requirement in requires("softspan") or []:
    if requirement.endswith(f'extra == "{sys.argv[1]}"'):
        print(requirement.partition(";")[0].replace(" ", ""))
