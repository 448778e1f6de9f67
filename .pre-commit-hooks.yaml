- id: skillkit-lint
  name: skillkit lint
  description: Checks the project's Agent Skills.
  entry: skillkit lint
  language: node
  # A change to one file can break a reference in another, and a commit that only deletes files names none.
  pass_filenames: false
  always_run: true

- id: skillkit-lint-installed
  name: skillkit lint
  description: The same, with the skillkit-cli that the project has installed.
  entry: npx --offline --no -- skillkit lint
  language: system
  pass_filenames: false
  always_run: true
