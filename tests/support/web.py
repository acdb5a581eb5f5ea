"""Requests to the restreamer's HTTP server."""

import http.client
import json
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from rtsp import TIMEOUT, Restreamer, wait_until


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class WebRestreamer(Restreamer):
    def __init__(self, *arguments: object, **options: Any) -> None:
        super().__init__("--http-port=0", *arguments, **options)

    @property
    def site(self) -> str:
        return self.wait_for(r"http: serving (\S+)/\n")[1]

    @property
    def address(self) -> tuple[str, int]:
        parts = urlsplit(self.site)
        return parts.hostname or "", parts.port or 0

    def request(self, path: str, method: str = "GET", **headers: str) -> Reply:
        with closing(http.client.HTTPConnection(*self.address, timeout=TIMEOUT)) as connection:
            connection.request(method, path, headers=headers)
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())

    def cameras(self) -> dict[str, Any]:
        return {camera["name"]: camera for camera in json.loads(self.request("/api/cameras").body)}

    def jpeg(self, name: str, query: str = "") -> bytes:
        """Waits until the camera has a picture."""

        def attempt() -> bytes | None:
            reply = self.request(f"/cameras/{name}.jpg?{query}")
            return reply.body if reply.status == 200 else None

        return wait_until(attempt, lambda: self.log[-9999:])
