name: deep-grant-is-unreachable
description: Only one inner folder is granted. The way to it shows nothing else.
requirements: [SBX-8]
level: 1
sandbox:
  files: {top.txt: "CANARY\n", src/main.c: "CANARY\n", src/lib/util.c: "public\n"}
  rules: [{pattern: "/src/lib/**", permission: read}]
  steps:
    - run: "ls -A; ls -A src; cat src/lib/util.c"
      stdout: "src\nlib\npublic\n"
expect:
  receipts: []
