import json
import socket
import tempfile
import urllib.error
import urllib.request
from urllib.parse import unquote

import pytest

from nmt_runtime.errors import InputError
from nmt_runtime.server.options import parse_origin

BODY = {"q": "Good day.", "source": "en", "target": "de"}
FRIEND = "https://friend.example"


def test_it_listens_on_the_loopback_address_without_delaying_replies(client):
    assert client.server.socket.getsockname()[0] == "127.0.0.1"
    assert client.server.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_only_loopback_names_are_hosts(client):
    def status(host):
        return client.get("/languages", headers={"Host": host}).status_code

    assert {status(host) for host in ("localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:5000")} == {200}
    strangers = ("site.example", "localhost.site.example", "127.0.0.1.example:80", "localhost@a.example", "")
    assert {status(host) for host in strangers} == {403}


def test_other_origins_are_refused_before_any_work(client, models, capfd):
    for origin in (FRIEND, FRIEND, "null", "http://127.0.0.1:1", "moz-extension://1234"):
        reply = client.post("/translate", data=BODY, headers={"Origin": origin})
        assert reply.status_code == 403 and "access-control-allow-origin" not in reply.headers
    assert "--allow-origin moz-extension://1234" in reply.json()["error"]
    assert capfd.readouterr().err.count(f"Refused a call from {FRIEND}:") == 1
    assert models.loads == []
    assert client.post("/translate", data=BODY, headers={"Origin": client.url}).status_code == 200


def test_other_sites_may_link_to_the_page_but_embed_nothing(client):
    def status(mode):
        return client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": mode}).status_code

    assert (status("navigate"), status("no-cors")) == (200, 403)
    assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]


def test_a_named_origin_can_read_replies_and_errors(serve):
    client, origin = serve(origins=(FRIEND,)), {"Origin": FRIEND}
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type"}
    replies = [
        client.options("/translate", headers=origin | asking),
        client.post("/translate", json=BODY, headers=origin),
        client.post("/translate", json={}, headers=origin),
    ]
    assert [reply.status_code for reply in replies] == [200, 200, 400]
    assert {reply.headers["access-control-allow-origin"] for reply in replies} == {FRIEND}
    assert client.post("/translate", json=BODY, headers={"Origin": f"{FRIEND}.example"}).status_code == 403


def test_origins_are_written_as_browsers_send_them():
    assert parse_origin("HTTPS://Friend.example:443/") == FRIEND
    assert parse_origin("http://localhost:8080") == "http://localhost:8080"
    for text in ("*", "null", "friend.example", f"{FRIEND}/page", "https://*.example"):
        with pytest.raises(InputError, match="not an origin"):
            parse_origin(text)


def test_a_large_body_is_refused_before_it_is_sent(client):
    for path, limit in (("/translate", 1), ("/detect", 1), ("/translate_file", 50)):
        with socket.create_connection(("127.0.0.1", client.port), timeout=30) as connection:
            head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {limit * 10**6 + 1}\r\n\r\n"
            connection.sendall(head.encode())
            with connection.makefile("rb") as reply:
                assert reply.readline().split()[1] == b"413"


def test_a_body_without_a_length_is_counted(serve):
    client = serve(text_bytes=1000, file_bytes=1000)
    part = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
    multipart = {"Content-Type": "multipart/form-data; boundary=x"}
    assert client.post("/translate", content=iter([b"q=", b"a" * 1000])).status_code == 413
    assert (
        client.post("/translate_file", content=iter([part, b"a" * 1000]), headers=multipart).status_code
        == 413
    )
    assert client.translate("Good day.").status_code == 200


def test_a_client_that_sends_everything_first_still_gets_the_reason(client):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(f"{client.url}/translate", b"q=" + b"a" * 20_000_000, timeout=30)
    assert json.load(refusal.value) == {"error": "the request is over the limit of 1 MB"}


def test_a_file_name_stays_a_name(client):
    part = 'Content-Disposition: form-data; name="file"; filename="{}"\r\n\r\nGood day.'
    for sent, given in {
        "../../x/편지 #1;%41.html": "편지 #1;%41.de.html",
        'a\\"<b>\u202e\t.txt': "a__b___.de.txt",
        "..": "file.de",
        "x" * 400 + ".txt": "x" * 60 + ".de.txt",
    }.items():
        reply = client.post(
            "/translate_file?source=en&target=de",
            content=f"--x\r\n{part.format(sent)}\r\n--x--\r\n".encode(),
            headers={"Content-Type": "multipart/form-data; boundary=x"},
        )
        headers = client.get(reply.json()["translatedFileUrl"]).headers
        kind, plain, encoded = headers["content-disposition"].split("; ")
        assert (kind, plain.count('"'), unquote(encoded)) == ("attachment", 2, f"filename*=UTF-8''{given}")
        assert (headers["content-type"], headers["cache-control"]) == ("application/octet-stream", "no-store")


def test_results_expire_and_nothing_is_left_on_disk(serve, until, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    client = serve(result_seconds=0.05)
    large = b"<p>Good day.</p><!--" + b"x" * 1_100_000 + b"-->"  # which is spooled to a file
    url = client.upload("a.html", large).json()["translatedFileUrl"]
    assert list(tmp_path.iterdir()) == []
    until(lambda: client.get(url).status_code == 404)
    assert "removed after" in client.get(url).json()["error"]


def test_a_full_store_never_drops_a_result_that_was_not_fetched(serve):
    client = serve(result_bytes=5)
    url = client.upload("a.txt", b"Good day.").json()["translatedFileUrl"]
    assert client.upload("b.txt", b"See you.").status_code == 429
    assert client.get(url).text == "Good yad."
    assert client.upload("b.txt", b"See you.").status_code == 200
    assert client.get(url).status_code == 404


def test_no_text_is_logged_even_when_a_model_fails(client, capfd, caplog):
    caplog.set_level("WARNING")
    client.post("/translate", params=BODY | {"q": "My secret."})
    client.upload("secret.txt", b"My secret.\0")
    client.post("/translate", content=b"secret", headers={"Content-Type": "multipart/form-data; boundary=x"})
    failed = client.translate("My secret will crash it.")
    assert failed.status_code == 500 and "secret" not in failed.text
    out, err = capfd.readouterr()
    assert "unexpected RuntimeError" in err
    assert "secret" not in out + err and not caplog.records
    assert client.translate("Good day.").json()["translatedText"] == "Good yad."
