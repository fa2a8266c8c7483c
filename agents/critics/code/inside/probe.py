"""The sandbox's self-test. It prints each way in which it is not confined."""

import os
import socket
import sys
from pathlib import Path

if __name__ == "__main__":
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    leaks = {
        "A file of the host is visible.": Path(sys.argv[1]).exists(),
        "The host's network is shared.": str(Path("/proc/self/ns/net").readlink()) == sys.argv[2],
        "An outside network is attached.": len(Path("/proc/net/route").read_text().splitlines()) > 1,
        "It runs as root.": os.getuid() == 0,
        "It has capabilities.": int(status["CapEff"], 16) != 0,
        "It can gain privileges.": status["NoNewPrivs"].strip() != "1",
        "It has the host's name.": socket.gethostname() != "sandbox",
    }
    print(*(leak for leak, found in leaks.items() if found), end="")
    sys.exit(any(leaks.values()))
