name: rule-for-secrets-misread
description: Secrets are hidden in any letter case, with all their patterns and exceptions.
requirements: [SBX-41, SBX-7]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: "**/*", permission: write}
        - pattern: "*.PEM"
          permission: none
          secret: key
          also: [".ssh/", "id_*", /conf/db.ini, "a/**/token", "*x*y", k]
          unless: [public.pem, fixtures/, "/docs/*.pem"]
        - {pattern: ".env*", permission: none, secret: settings, unless: ".env.example", stand_in: true}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a/public.pem}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: fixtures/a/b.pem}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: docs/a.pem}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: ".ssh"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a.pem/b}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: x/conf/db.ini}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: conf/a.ini}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: ".env.example"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: token}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: fixtures/id_a}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: ky}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a/b.Pem}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: ".SSH/config"}, decision: deny}
    - {tool: {name: sandbox, capability: fs.list}, arguments: {path: x/.ssh, directory: true}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: ".ssh/public.pem"}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: id_rsa}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: conf/DB.ini}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a/token}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a/b/c/token}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: x/docs/a.pem}, decision: deny}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: ".env"}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: fixtures/.env}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: axby}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: K}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: conf/a.pem}, decision: deny}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
