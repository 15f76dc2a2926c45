"""Runs the application on the loopback address, with nothing about any request logged."""

import logging
import os
import socket

import uvicorn

from nmt_runtime.errors import NmtError
from nmt_runtime.server.api import create_app
from nmt_runtime.server.options import ServerOptions
from nmt_runtime.server.service import Service

HOST = "127.0.0.1"
_SHUTDOWN_SECONDS = 3


class Server(uvicorn.Server):
    """Listens from the moment it is made. `run` serves until a signal comes, or `should_exit` is set."""

    def __init__(self, options: ServerOptions, port: int) -> None:
        self.socket = _listen(port)
        self.url = f"http://{HOST}:{self.socket.getsockname()[1]}"
        self.service = Service(options)
        logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes a malformed body
        config = uvicorn.Config(
            create_app(self.service),
            http="h11",
            ws="none",
            lifespan="off",
            access_log=False,
            log_level="critical",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=120,  # longer than clients keep theirs, so that none sends as we close
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        super().__init__(config)

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        super().run([self.socket])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # First, so that a file which has an hour to go is answered now.
        self.service.stopping.set()
        await super().shutdown(sockets)


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port), backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise NmtError(f"cannot listen on port {port} ({cause}): choose another with --port") from error
    # Connections inherit it. Without it a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
