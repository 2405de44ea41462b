import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient

from pgp import Detector, Gallery, cli
from pgp.photos import encoded
from pgp.web.app import build_app
from pgp.web.command import announce
from pgp.web.desk import Desk
from pgp.web.guard import MOST_BYTES

CAPSULE, GREEN, VITAMIN = NAMES = ["Amoxicillin 500", "Hoạt huyết", "Vitamin B1/B6 250mg"]


def client_of(desk, token=None):
    return TestClient(build_app(desk, token), base_url="http://127.0.0.1:8000")


@pytest.fixture
def client(gallery):
    return client_of(Desk("pills", None))


def files():
    return sorted(path for path in Path().rglob("*") if path.parts[0] != "cache")


def test_it_answers_as_the_python_api_does_and_keeps_no_photo(client, shoot):
    photo, dose = Path(shoot("dose.jpg", *NAMES)), {CAPSULE: 1, GREEN: 1}
    saved = client.put("/api/doses", json={"name": "../Morning", "counts": {CAPSULE.upper(): 1, GREEN: 1}}).json()
    assert client.get("/api/doses").json() == [saved] == [{"name": "../Morning", "counts": dose}]
    before, upload = files(), {"photo": ("dose.jpg", photo.read_bytes())}
    assert client.post("/api/count", files=upload).json() == Detector()(photo).to_dict()
    checked = client.post("/api/check", files=upload, data={"dose": "../morning"}).json()
    assert checked == Detector(gallery="pills").check(photo, dose).to_dict() and checked["check"]["extra"] == [VITAMIN]
    assert files() == before
    assert "/api/check" in client.get("/openapi.json").json()["paths"]


def test_bad_requests_get_a_reason(client, scene):
    photo = {"photo": ("a.jpg", jpeg := encoded(scene([GREEN])[0]))}
    client.put("/api/doses", json={"name": "a", "counts": {GREEN: 1}})
    answers = {
        "a.jpg is damaged": client.post("/api/count", files={"photo": ("a.jpg", jpeg[:3000])}),
        "photo: Field required": client.post("/api/count", content=jpeg),
        "over the limit of 50 MB": client.post("/api/count", content=bytes(MOST_BYTES + 1)),
        "Content-Length": client.post("/api/count", content=iter([jpeg])),
        'no saved dose "b"': client.post("/api/check", files=photo, data={"dose": "b"}),
        "finite": client.post("/api/check", files=photo, data={"dose": "a", "boxes": "[[0, 0, 9, NaN]]"}),
        "lies outside": client.post("/api/check", files=photo, data={"dose": "a", "boxes": "[[-9, -9, 0, 0]]"}),
        "The nearest names": client.put("/api/doses", json={"name": "a", "counts": {"Amoxicillin": 1}}),
        "the count is": client.put("/api/doses", json={"name": "a", "counts": {GREEN: -1}}),
        "shows no pill": client.post("/api/drugs", data={"name": "x"}, files={"photos": encoded(scene([])[0])}),
        "no such photo": client.get("/api/picture", params={"name": "../.gallery.json"}),
        "has no drug": client.delete("/api/drugs", params={"name": ".."}),
    }
    for reason, answer in answers.items():
        assert 400 <= answer.status_code < 500 and reason in answer.json()["error"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "pills.test:8000"},
    ],
)
def test_other_sites_are_refused(client, headers):
    assert client.get("/api/drugs", headers=headers).status_code == 403
    assert client.delete("/api/drugs", params={"name": GREEN}, headers=headers).status_code == 403
    assert client.get("/api/drugs", headers={"Origin": "http://127.0.0.1:8000"}).json()["drugs"] == NAMES


def test_with_a_token_every_request_needs_it(capsys):
    client = client_of(Desk(None, None), "secret")
    for path in ("/", "/main.js", "/openapi.json", "/api/drugs", "/?token=secreté"):
        assert client.get(path).status_code == 401
    assert client.get("/api/drugs", headers={"Authorization": "Bearer secret"}).status_code == 200
    assert client.get("/?token=secret").url == "http://127.0.0.1:8000/"
    assert client.get("/api/drugs").status_code == 200
    assert client.get("/api/drugs", headers={"Origin": "http://127.0.0.1:9000"}).status_code == 403
    announce(["127.0.0.1"], 8000, "secret")
    assert "█" in capsys.readouterr().out and not files()


def test_people_enrolling_at_once_lose_nothing(serve, scene):
    address, jobs = serve("--gallery", "new"), [(name, seed) for seed in (1, 2) for name in NAMES]

    def enrol(job):
        upload = {"photos": encoded(scene([job[0]], job[1])[0])}
        return httpx.post(
            f"{address}/api/drugs", data={"name": job[0]}, files=upload, timeout=60, trust_env=False
        ).json()

    with ThreadPoolExecutor(len(jobs)) as pool:
        assert [answer["stored"] for answer in pool.map(enrol, jobs)] == [1] * 6
    assert Gallery("new").names == NAMES and len(Gallery("new").catalogue.photos) == 6


def test_a_trained_model_names_the_drugs(weights, demo):
    client = client_of(Desk(None, str(weights)))
    about = client.get("/api/drugs").json()
    assert len(about["drugs"]) == 6 and not about["can_enrol"]
    client.put("/api/doses", json={"name": "a", "counts": {"Blue oval": 9}})
    photo = {"photo": (demo / "images/val/val000.jpg").read_bytes()}
    assert "Blue oval" in client.post("/api/check", files=photo, data={"dose": "a"}).json()["check"]["missing"]


def test_a_port_that_is_taken(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert cli.main(["serve", "--port", str(taken.getsockname()[1])]) == 1
    assert "Give another to --port" in capsys.readouterr().err
