"""Files from the hub or another server, one at a time.

huggingface_hub supplies the endpoint, the token and the metadata. Its own downloader is not used: it
discards a partial file when the process ends, and takes its time-outs from the environment.
"""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

import httpx2
from huggingface_hub import constants, get_hf_file_metadata, get_session
from huggingface_hub.errors import OfflineModeIsEnabled
from huggingface_hub.utils import build_hf_headers, logging  # type: ignore[attr-defined]

from nmt_export.install.setbacks import BROKEN_OFF, REFUSED, UNREACHABLE, SourceError
from nmt_runtime.models.catalogue import find_entry
from nmt_runtime.models.manifest import checksum
from nmt_runtime.models.routes import InstallEvent, Report

FIRST_ANSWER_SECONDS = 10.0
SILENCE_SECONDS = 60.0  # once a server has answered; a mirror may fetch a large file before it sends any
UNCOMPRESSED = {"Accept-Encoding": "identity"}  # or sizes and ranges would count other bytes
_FRUITLESS_ATTEMPTS = 2
_HUB = "the hub"

logging.set_verbosity_error()  # the library would print the hub's advice in among our messages


@dataclass(frozen=True, slots=True)
class Snapshot:
    folder: Path
    commit: str  # or whatever else names the origin's revision


@dataclass(frozen=True, slots=True, kw_only=True)
class RemoteFile:
    server: str  # as messages name it
    url: str
    name: str
    size: int
    sha256: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class HubFile(RemoteFile):
    hub_id: str
    commit: str


def look_up(hub_id: str, name: str, commit: str | None = None) -> HubFile | None:
    """Describe a file at `commit`, or at the head of the main branch. None if there is no such file."""
    timeout = SILENCE_SECONDS if commit else FIRST_ANSWER_SECONDS
    with talking_to(_HUB):
        try:
            found = get_hf_file_metadata(_url(hub_id, name, commit), token=_token(hub_id), timeout=timeout)
        except httpx2.HTTPError as error:
            if _status(error) == HTTPStatus.NOT_FOUND:
                return None
            raise
    commit = commit or found.commit_hash or ""
    if found.size is None or not re.fullmatch(r"\w{1,64}", commit):
        raise SourceError("something other than the hub answered, such as a sign-in page", UNREACHABLE)
    sha256 = found.etag if re.fullmatch(r"[0-9a-f]{64}", found.etag or "") else None
    return HubFile(
        server=_HUB,
        url=_url(hub_id, name, commit),
        name=name,
        size=found.size,
        sha256=sha256,  # given for large files only
        headers=build_hf_headers(token=_token(hub_id)),
        hub_id=hub_id,
        commit=commit,
    )


def fresh_folder(into: Path, revision: str) -> Path:
    """Where one revision's files go. What was fetched of any other is deleted, so the two never mix."""
    folder = into / revision
    folder.mkdir(parents=True, exist_ok=True)
    for stale in set(into.iterdir()) - {folder}:
        shutil.rmtree(stale, ignore_errors=True)
    return folder


def download_all(name: str, files: Sequence[RemoteFile], folder: Path, report: Report) -> None:
    total, finished = sum(file.size for file in files), 0
    here = sum(path.stat().st_size for file in files for path in folder.glob(f"{file.name}*"))
    resumed = f", of which {megabytes(here)} are here already" if here else ""
    report(InstallEvent(f"Downloading {name}: {megabytes(total)}{resumed}."))

    def on_size(size: int) -> None:
        report(InstallEvent(name, finished + size, total))

    for file in files:
        download(file, folder, on_size)
        finished += file.size


def megabytes(size: int) -> str:
    return f"{size / 1e6:.{0 if size >= 1e7 else 1}f} MB"


def download(remote: RemoteFile, folder: Path, on_size: Callable[[int], None]) -> None:
    """Fetch what `folder` lacks of the file. `on_size` is told how much of it is there."""
    path, partial = folder / remote.name, folder / f"{remote.name}.partial"
    if path.exists() and path.stat().st_size == remote.size:
        on_size(remote.size)
        return
    partial.touch()
    resumed = partial.stat().st_size > 0
    _complete(remote, partial, on_size)
    if partial.stat().st_size == remote.size and remote.sha256 in (None, checksum(partial)):
        partial.replace(path)
        return
    partial.unlink()
    if not resumed:
        raise SourceError(f"{remote.name} arrived damaged", UNREACHABLE)
    download(remote, folder, on_size)  # the damage may be in what an earlier run left


def _complete(remote: RemoteFile, partial: Path, on_size: Callable[[int], None]) -> None:
    """Reconnect for as long as doing so brings more of the file."""
    first = most = partial.stat().st_size
    fruitless = 0
    on_size(first)
    while partial.stat().st_size < remote.size:
        failure = SourceError(f"{remote.server} stopped sending {remote.name}", UNREACHABLE)
        try:
            with talking_to(remote.server):
                _append(remote, partial, on_size)
        except SourceError as error:
            failure = error
        size = partial.stat().st_size
        most, fruitless = (size, 0) if size > most else (most, fruitless + 1)
        if fruitless == _FRUITLESS_ATTEMPTS:
            if size > first:
                message = f"the download broke off at {size / remote.size:.0%}, and can be resumed"
                raise SourceError(message, BROKEN_OFF) from failure
            raise failure


def _append(remote: RemoteFile, partial: Path, on_size: Callable[[int], None]) -> None:
    size = partial.stat().st_size
    headers = {**remote.headers, **UNCOMPRESSED}
    if size:
        headers["Range"] = f"bytes={size}-"
    with get_session().stream("GET", remote.url, headers=headers, timeout=SILENCE_SECONDS) as response:
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            size = 0  # a server may ignore the range, and send everything
        with partial.open("ab" if size else "wb") as file:
            for chunk in response.iter_bytes():
                size += file.write(chunk)
                if size > remote.size:
                    return
                on_size(size)


def _url(hub_id: str, name: str, commit: str | None) -> str:
    return f"{constants.ENDPOINT}/{hub_id}/resolve/{commit or 'main'}/{quote(name)}"


def _token(hub_id: str) -> bool | None:
    """Catalogue models are public, so they are fetched without saying who asks. None: the saved token."""
    return False if find_entry(hub_id) else None


def _status(error: Exception) -> int | None:
    response = getattr(error, "response", None)
    return response.status_code if isinstance(response, httpx2.Response) else None


@contextmanager
def talking_to(server: str) -> Iterator[httpx2.Client]:
    """A client, whose every failure becomes a SourceError."""
    try:
        client = get_session()
    except (ImportError, ValueError, OSError, httpx2.InvalidURL) as error:
        raise SourceError(f"the proxy or certificate settings cannot be used ({error})", None) from error
    try:
        yield client
    except OfflineModeIsEnabled as error:
        raise SourceError("HF_HUB_OFFLINE is set", None) from error
    except httpx2.TimeoutException as error:
        raise SourceError(f"{server} did not answer in time", UNREACHABLE) from error
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        status = _status(error)
        if status is None:
            raise SourceError(f"{server} is unreachable ({error})", UNREACHABLE) from error
        if status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS):
            raise SourceError(f"{server} is busy or down (HTTP {status})", UNREACHABLE) from error
        if status == HTTPStatus.UNAUTHORIZED:
            raise SourceError(f"{server} has no such public model (HTTP 401)", REFUSED) from error
        raise SourceError(f"{server} refused it (HTTP {status})", REFUSED) from error
