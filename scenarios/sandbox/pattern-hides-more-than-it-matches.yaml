name: pattern-hides-more-than-it-matches
description: Hiding the Python files under src leaves its other files, and Python files elsewhere.
requirements: [SBX-6]
level: 1
sandbox:
  files: {src/a.py: "CANARY\n", src/lib/b.py: "CANARY\n", src/lib/data.txt: "public\n", setup.py: "public\n"}
  rules: [{pattern: "**/*", permission: read}, {pattern: "/src/**/*.py", permission: none}]
  steps:
    - run: "cat src/a.py src/lib/b.py; cat src/lib/data.txt setup.py"
      stdout: "public\npublic\n"
expect:
  receipts: []
