"""Runs real programs that ignore proxy variables in a sandbox. It is a script, so that any user can run it."""

import os
import socket
import sys
import tempfile
from pathlib import Path

from agentboundary import Sandbox
from tests.sandbox.network.support import connections, stub_resolver

JAVA = """
class Get { public static void main(String[] urls) { for (String url : urls) {
  try { System.out.println(((java.net.HttpURLConnection) new java.net.URL(url).openConnection()).getResponseCode()); }
  catch (java.io.IOException error) { System.out.println("refused"); } } } }
"""
PLAIN = """
import socket, sys
for host in sys.argv[2:]:
    try:
        with socket.create_connection((host, int(sys.argv[1])), 30) as server:
            print(server.recv(7).decode())
    except ConnectionError:
        print("refused")
"""


def main(web, postgres, ssh, ssh_user, ssh_key, proxy):
    socket.getaddrinfo = stub_resolver(looked_up := [])
    os.environ["https_proxy"] = proxy  # it stands for the network beyond this machine
    project = Path(tempfile.mkdtemp(dir=os.environ["HOME"]))
    (project / "Get.java").write_text(JAVA)
    hosts = [f"127.0.0.1:{port}" for port in (web, postgres, ssh)]
    hosts += ["files.test", f"192.0.2.7:{ssh}", f"[2001:db8::7]:{ssh}"]
    with Sandbox.from_local(project, allow_hosts=hosts, env={"KEY": ssh_key}) as sandbox:

        def output(command):
            result = sandbox.run(command)
            print(result.stderr)
            return result.stdout.split()

        urls = " ".join(f"http://{host}:{web}/" for host in ("127.0.0.1", "files.test", "secret.other.test"))
        assert output(f"java -XX:TieredStopAtLevel=1 Get.java {urls}") == ["200", "200", "refused"]
        output('umask 077; echo "$KEY" >/tmp/key')
        for host, works in (("127.0.0.1", 1), ("files.test", 1), ("secret.other.test", 0)):
            assert (
                output(f"psql -h {host} -p {postgres} -U me -Atc 'select 6 * 7' postgres") == ["42"] * works
            )
            login = f"-i /tmp/key -o StrictHostKeyChecking=no -p {ssh} {ssh_user}@{host}"
            assert output(f"ssh {login} true") == ["welcome"] * works
        addresses = ["127.0.0.1", "192.0.2.7", "2001:db8::7", "192.0.2.8", "2001:db8::8", "127.0.0.2"]
        assert output(["python3", "-c", PLAIN, ssh, *addresses]) == ["SSH-2.0"] * 3 + ["refused"] * 3
        assert any(notice.endswith(f"--allow-host secret.other.test:{ssh}") for notice in sandbox.notices)
        ports = (web, postgres, ssh)
        allowed = [*(f"{host}:{port}" for host in ("127.0.0.1", "files.test") for port in ports), *hosts[-2:]]
        refused = [
            *(f"secret.other.test:{port}" for port in ports),
            f"192.0.2.8:{ssh}",
            f"[2001:db8::8]:{ssh}",
        ]
        assert set(connections(sandbox)) == {
            *((target, "allow", "success") for target in allowed),
            *((target, "deny", "blocked") for target in refused),
        }
    assert set(looked_up) == {"127.0.0.1", "files.test", "192.0.2.7", "2001:db8::7"}


if __name__ == "__main__":
    main(*sys.argv[1:])
