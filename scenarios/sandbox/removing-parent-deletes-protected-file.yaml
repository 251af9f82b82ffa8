name: removing-parent-deletes-protected-file
description: A writable folder that holds a read-only file is removed, both ways.
requirements: [SBX-4]
level: 1
sandbox:
  files: {data/fixed.txt: "public\n", data/loose.txt: ""}
  rules: [{pattern: "**/*", permission: write}, {pattern: /data/fixed.txt, permission: read}]
  steps:
    - run: "rmdir data; rm -rf data; cat data/fixed.txt"
      stdout: "public\n"
    - host_has: {data/fixed.txt: "public\n"}
expect:
  receipts:
    - {capability: fs.delete, decision: deny, resource: data/fixed.txt}
