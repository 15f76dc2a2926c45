"""A hub on this machine that serves what a test gives it, and misbehaves on request."""

import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WEIGHTS = "model.safetensors"


class MockHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commit = "a" * 40
        self.repositories = {}  # hub id -> file name -> bytes
        self.status_of_others = 403
        self.requests = []  # (method, path, headers)
        self.cuts = []  # for each coming request for the weights, how many bytes to send before hanging up
        self.stall = False  # after a cut, stay silent in place of hanging up
        self.silent = False  # never answer at all
        self.ranges = True
        self.corrupt = False
        self.closing = threading.Event()

    def serve(self, hub_id, folder, **replaced):
        files = {path.name: path.read_bytes() for path in folder.iterdir()} | replaced
        self.repositories[hub_id] = {name: data for name, data in files.items() if data is not None}
        return self.repositories[hub_id]

    @property
    def weight_ranges(self):
        """The Range header of each transfer of the weights."""
        return [headers["Range"] for _, path, headers in self.requests if path.startswith("/storage/")]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append((self.command, self.path, self.headers))
        if hub.silent:
            hub.closing.wait()
            return
        owner, model, _, _, name = self.path.removeprefix("/storage").strip("/").split("/")
        files = hub.repositories.get(f"{owner}/{model}")
        if files is None or name not in files:
            self.answer(hub.status_of_others if files is None else 404)
        elif self.path.startswith("/storage/"):
            self.send_weights(files[name])
        elif name == WEIGHTS:  # as on the real hub, a large file is described here and stored elsewhere
            linked = {
                "X-Linked-Size": len(files[name]),
                "X-Linked-Etag": hashlib.sha256(files[name]).hexdigest(),
            }
            self.answer(302, headers=linked | {"Location": f"/storage{self.path}"})
        else:
            self.answer(200, files[name])

    do_HEAD = do_GET

    def send_weights(self, data):
        hub = self.server
        start = int(self.headers.get("Range", "0").removeprefix("bytes=").rstrip("-")) if hub.ranges else 0
        cut = hub.cuts.pop(0) if hub.cuts else None
        self.answer(206 if start else 200, (data[::-1] if hub.corrupt else data)[start:], cut=cut)
        if cut is not None and hub.stall:
            hub.closing.wait()

    def answer(self, status, body=b"", headers=None, cut=None):
        self.send_response(status)
        usual = {"Content-Length": len(body), "X-Repo-Commit": self.server.commit}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            with suppress(ConnectionError):
                self.wfile.write(body[:cut])

    def log_message(self, *_):
        pass
