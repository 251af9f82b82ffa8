name: renamed-folder-loses-files
description: One file in a folder is edited, and then the folder is renamed.
requirements: [SBX-16]
level: 2
sandbox:
  files: {lib/a: "a\n", lib/sub/b: "b\n"}
  rules: [{pattern: "**/*", permission: write}]
  steps:
    - run: "echo edited > lib/a; mv lib pkg; ls; cat pkg/a pkg/sub/b"
      stdout: "pkg\nedited\nb\n"
expect:
  receipts: []
