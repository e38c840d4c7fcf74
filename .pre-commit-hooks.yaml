- id: runner-fleet
  name: runner-fleet check
  description: Report every problem of the RunnerFleets in a folder
  language: script
  entry: scripts/pre-commit-hook.sh check
  # A fleet cannot be judged without its team files, so it gets the folder and not just the files that changed.
  args: [.]
  pass_filenames: false
  types: [yaml]
- id: runner-fleet-installed
  name: runner-fleet check
  description: The same with the program on your PATH
  language: system
  entry: runner-fleet check
  args: [.]
  pass_filenames: false
  types: [yaml]
