- id: gptodo-proof
  name: gptodo-proof
  description: Blocks a commit in which a gated task becomes done without passing proof.
  entry: gptodo-proof hook pre-commit
  language: python
  # The hook reads the index itself. A file filter would miss an amend, or a custom task folder.
  always_run: true
  pass_filenames: false
  # Its warnings do not fail the commit, and would otherwise be hidden.
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
