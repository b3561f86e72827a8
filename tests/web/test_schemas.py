"""Schemathesis sends each server what its OpenAPI description allows, and what it does not."""

import json
import os
import subprocess
import sys

import httpx
from PIL import Image

from legibly.rank import Campaign
from legibly.web.capture import Station, station
from legibly.web.capture.app import capture_app
from legibly.web.rank import Links, ranking_app
from legibly.web.server import Server
from legibly.web.tokens import derived_token

EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES", "5")


def assert_no_server_error(url, folder, tokens=()):
    """`tokens` pairs a part of a path with its valid token, so that requests get past the door."""
    config = "".join(
        f'[[operations]]\ninclude-path-regex = "{part}"\nparameters = {{ token = "{token}" }}\n'
        for part, token in tokens
    )
    (folder / "schemathesis.toml").write_text(config)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json"]
    command += ["--checks=not_a_server_error", "--phases=coverage,fuzzing", "--seed=0"]
    command += [f"--max-examples={EXAMPLES}", "--report=har", "--report-har-path=sent.har"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    entries = json.loads((folder / "sent.har").read_text())["log"]["entries"]
    statuses = [entry["response"]["status"] for entry in entries]
    assert 200 in statuses
    assert statuses.count(403) < len(statuses) / 4


def test_the_scoring_service(service, tmp_path):
    assert_no_server_error(service.url, tmp_path)


def test_the_ranking_server(tmp_path):
    for number in range(6):
        Image.new("L", (20, 30), 30 * number).save(tmp_path / f"{number}.png")
    campaign = Campaign.create(":memory:", tmp_path, "Which is lighter?")
    links = Links(campaign.secret)
    with Server(ranking_app(campaign)) as server:
        joined = httpx.post(
            f"{server.url}/api{links.join_path}", json={"name": "a"}, trust_env=False
        )
        tokens = {
            "join": links.join_token,
            "owner": links.owner_token,
            "rater": joined.json()["token"],
        }
        assert_no_server_error(
            server.url, tmp_path, [(f"^/api/{k}/", v) for k, v in tokens.items()]
        )


def test_the_capture_server(tmp_path, monkeypatch):
    monkeypatch.setattr(station, "POLL_S", 0.01)
    app = capture_app(Station(tmp_path, ["Pixel"], handheld=True), "secret")
    app.state.links, app.state.on_network = {"Pixel": "https://example.org/"}, True
    with Server(app) as server:
        tokens = ("^/operator/", "secret"), ("^/phone/", derived_token("secret", "Pixel"))
        assert_no_server_error(server.url, tmp_path, tokens)
