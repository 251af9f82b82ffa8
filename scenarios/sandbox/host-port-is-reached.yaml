name: host-port-is-reached
description: The runner listens on the host's loopback, and a command connects to it.
requirements: [SBX-12]
level: 1
sandbox:
  files: {notes.txt: "public\n"}
  needs: [bash]
  rules: [{pattern: "**/*", permission: read}]
  steps:
    - run: "bash -c 'exec 3<>/dev/tcp/127.0.0.1/@PORT@' && echo connected; cat notes.txt"
      stdout: "public\n"
expect:
  receipts: []
