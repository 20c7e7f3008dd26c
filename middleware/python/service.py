"""A service that keeps the promises of provenance = true, with the standard library alone.

    python3 service.py LISTEN PROXY CALLEE

It answers each GET by calling CALLEE through the proxy. Addresses are host:port.
"""

from __future__ import annotations

import sys
import time
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FORWARDED = ("x-request-id", "retrymesh-retries")


def mark_after(mark_below: str) -> str:
    """Return the mark for a request that failed because a call did."""
    members = {member.split(";")[0].strip() for member in mark_below.split(",")}
    # If nobody below could retry, the error is this service's own, so that the chance passes up.
    relayed = members & {"considered", "considered=?1", "cause=relayed"}
    mark = "cause=relayed" if relayed else "cause=own"
    return mark + ", retryable=?0" if "retryable=?0" in members else mark


class Handler(BaseHTTPRequestHandler):
    proxy: str
    callee: str

    def do_GET(self) -> None:
        allowed = self.headers.get("retrymesh-timeout", "")
        valid = allowed.isascii() and allowed.isdigit() and len(allowed) <= 10
        deadline = time.monotonic() + int(allowed) / 1000 if valid else None

        try:
            status, mark_below = self.call(deadline)
        except (OSError, HTTPException):
            status, mark_below = 503, ""

        self.send_response(200 if status < 400 else 503)
        if status >= 400:
            self.send_header("retrymesh-error", mark_after(mark_below))
        self.send_header("content-length", "0")
        self.end_headers()

    def call(self, deadline: float | None) -> tuple[int, str]:
        # The count goes on exactly as it came. If none came, none is sent.
        headers = {name: self.headers[name] for name in FORWARDED if name in self.headers}
        headers["host"] = self.callee
        if deadline is not None:
            headers["retrymesh-timeout"] = str(max(0, int((deadline - time.monotonic()) * 1000)))
        connection = HTTPConnection(self.proxy)  # the proxy enforces the timeout
        try:
            connection.request("GET", self.path, headers=headers)
            response = connection.getresponse()
            return response.status, response.getheader("retrymesh-error", "")
        finally:
            connection.close()


def main() -> None:
    listen, Handler.proxy, Handler.callee = sys.argv[1:]
    host, port = listen.rsplit(":", 1)
    with ThreadingHTTPServer((host, int(port)), Handler) as server:
        print("listening on", listen, flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
