"""Mozilla's index and files on this machine, as db/updater.py of mozilla/translations lays them out."""

import gzip
import hashlib
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockMozilla(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.index = {"generated": "2026-01-01T00:00:00Z", "baseUrl": self.url, "models": {}}
        self.files = {}  # path -> bytes
        self.requests = []  # (method, path, headers)
        self.cuts = []  # for each coming transfer of a model, how many bytes to send before hanging up
        self.silent_on = None  # the end of a path that is never answered
        self.closing = threading.Event()

    def publish(self, key, student, *, status="Release", architecture="tiny"):
        source, target = student.vocabularies
        parts = {"model": student.model, "lexicalShortlist": student.shortlist}
        parts |= {"vocab": source} if source == target else {"srcVocab": source, "trgVocab": target}
        files = {role: {"path": f"models/{key}/{architecture}/exported/{role}.gz"} for role in parts}
        self.files |= {files[role]["path"]: gzip.compress(data, 1) for role, data in parts.items()}
        files["model"]["uncompressedSize"] = len(student.model)
        files["model"]["uncompressedHash"] = hashlib.sha256(student.model).hexdigest()
        languages = dict(zip(("sourceLanguage", "targetLanguage"), key.split("-"), strict=True))
        build = {"architecture": architecture, "releaseStatus": status, **languages, "files": files}
        self.index["models"].setdefault(key, []).append(build)
        return build


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.lstrip("/")
        server.requests.append((self.command, path, self.headers))
        if server.silent_on and path.endswith(server.silent_on):
            server.closing.wait()
            return
        data = ({"db/models.json": json.dumps(server.index).encode()} | server.files).get(path)
        start = int(self.headers.get("Range", "0").removeprefix("bytes=").rstrip("-"))
        body = (data or b"")[start:]
        self.send_response(404 if data is None else 206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            cut = server.cuts.pop(0) if server.cuts and path.endswith("model.gz") else None
            with suppress(ConnectionError):
                self.wfile.write(body[:cut])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass
