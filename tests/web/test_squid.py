import http.client
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

SQUID = shutil.which("squid", path=f"{os.environ['PATH']}:/usr/sbin")


def test_each_line_gets_its_reply(sitekind_cli):
    lines = {
        "7 bestonlinecasino.com -": "7 OK message=gambling log=gambling",
        "0 oakhillwinery.com legal Alcohol": "0 OK message=alcohol log=alcohol",
        "https://helpwithlaw.org/a legal": "OK message=legal log=legal",
        "12 helpwithlaw.org": "12 ERR",
        "3 192.0.2.1 -": "3 ERR",
        "4 \udcff": "4 ERR",
        "5 a.com gamling": "5 BH message=To%20block%3A%20%22gamling",
        "": "BH message=Expected",
    }
    stdin = "\n".join(lines).encode(errors="surrogateescape") + b"\n"
    replies = sitekind_cli("squid", "--block", "gambling,adult", stdin=stdin).text.splitlines()
    assert len(replies) == len(lines)
    assert all(map(str.startswith, replies, lines.values())), replies
    assert "Did you mean gambling" in sitekind_cli("squid", "--block", "gamling").message


@pytest.mark.skipif(not SQUID, reason="Squid is not installed.")
def test_a_real_squid_blocks_by_the_manuals_configuration(site):
    manual = (Path(__file__).parents[2] / "docs/filtering.md").read_text()
    rules = re.search(r"```squid\n(.*?)```", manual, re.S)[1]
    hosts = {"bestonlinecasino.com": 403, "oakhillwinery.com": 403, "helpwithlaw.org": 200}
    site.pages = {"/": "Hello"}
    with socket.create_server(("127.0.0.1", 0)) as spare, tempfile.TemporaryDirectory() as folder:
        port, place = spare.getsockname()[1], Path(folder)
        place.chmod(0o755)
        (place / "hosts").write_text(f"127.0.0.1 {' '.join(hosts)}\n")
        # Squid gives up root, and its own user may not reach this Python. So the helper that it
        # starts is a relay to the real one, which the test starts.
        (place / "relay").write_text(
            f"#!/bin/bash\nexec 3<>/dev/tcp/127.0.0.1/{port}\ncat <&3 &\ncat >&3\nkill $!\n"
        )
        (place / "relay").chmod(0o755)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            proxy = probe.getsockname()[1]
        (place / "squid.conf").write_text(
            re.sub(r"/\S*sitekind squid", f"{place}/relay", rules)
            + f"http_access allow all\nhttp_port 127.0.0.1:{proxy}\nhosts_file {place}/hosts\n"
            f"dns_nameservers 127.0.0.1\nvisible_hostname localhost\npid_filename none\n"
            "access_log none\ncache_log /dev/null\ncache deny all\npinger_enable off\n"
            "shutdown_lifetime 0 seconds\nnetdb_filename none\n"
        )
        squid = subprocess.Popen(
            [SQUID, "-N", "-n", f"sitekind{proxy}", "-f", place / "squid.conf"]
        )
        spare.settimeout(60)
        try:
            with spare.accept()[0] as pipe:
                command = [sys.executable, "-m", "sitekind", "squid"]
                helper = subprocess.Popen(command, stdin=pipe, stdout=pipe)

            def status(host, method="GET"):
                target = site.url(host=host) if method == "GET" else f"{host}:{site.port}"
                for _ in range(200):
                    with suppress(ConnectionRefusedError):
                        connection = http.client.HTTPConnection("127.0.0.1", proxy, timeout=60)
                        connection.request(method, target)
                        return connection.getresponse().status
                    time.sleep(0.1)
                return None

            with ThreadPoolExecutor(12) as pool:
                assert list(pool.map(status, list(hosts) * 4)) == list(hosts.values()) * 4
            assert [status(host, "CONNECT") for host in hosts] == list(hosts.values())
            assert {each.partition("/")[0] for each in site.requests} == {"helpwithlaw.org"}
        finally:
            squid.terminate()
            squid.wait()
        helper.wait(30)
