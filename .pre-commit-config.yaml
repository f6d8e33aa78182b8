# The tools are those of the `lint` extra, so their versions are set once, in pyproject.toml.
repos:
  - repo: local
    hooks:
      - {id: ruff-check, name: ruff check, entry: ruff check --fix, language: system, types_or: [python, pyi]}
      - {id: ruff-format, name: ruff format, entry: ruff format, language: system, types_or: [python, pyi]}
      - {id: mypy, name: mypy, entry: mypy, language: system, files: ^python/, pass_filenames: false}
      - {id: clang-format, name: clang-format, entry: clang-format -i, language: system, files: '\.(cpp|hpp|inl)$'}
