import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from roadear.monitoring.records import CameraStatus, DestinationStatus, Health, iso
from roadear.monitoring.store import StoreError

from sites import LABELS

NOON = 1_800_000_000
JSON = {"Content-Type": "application/json"}


def test_events_are_filtered_and_paged(site, client):
    skid = site.hear("tire_skid", onset=NOON, incident="pile-up", confidence=0.7)
    crash = site.hear("car_crash", onset=NOON + 2, incident="pile-up", verdict="confirmed")
    shot = site.hear("gunshot", "south", onset=NOON + 60, status="muted")

    for query, events in [
        ({}, [shot, crash, skid]),
        ({"camera": "south"}, [shot]),
        ({"camera": "' OR 1=1 --"}, []),
        ({"event_label": "car_crash"}, [crash]),
        ({"status": "alarm", "verdict": "unreviewed"}, [skid]),
        ({"since": iso(NOON + 1), "until": iso(NOON + 60)}, [crash]),
        ({"since": "2027-01-15T13:30:30+05:30"}, [shot]),
        ({"min_confidence": 0.8}, [shot, crash]),
        ({"incident_id": "pile-up"}, [crash, skid]),
    ]:
        page = client.get("/api/events", params=query).json()
        assert page == {"events": [event.record() for event in events], "next": None}, query

    first = client.get("/api/events?limit=2").json()
    site.hear(onset=NOON + 99)
    second = client.get("/api/events", params={"limit": 2, "before": first["next"]}).json()
    assert second == {"events": [skid.record()], "next": None}


def test_every_review_is_kept_and_the_last_is_the_verdict(site, client):
    path = f"/api/events/{site.hear('explosion').id}"
    for review in ({"verdict": "rejected"}, {"verdict": "relabelled", "event_label": "car_crash"}):
        assert client.post(f"{path}/reviews", json=review).status_code == 201
    for review in (
        {"verdict": "relabelled"},
        {"verdict": "relabelled", "event_label": "bagpipes"},
        {"verdict": "relabelled", "event_label": "explosion"},
        {"verdict": "confirmed", "event_label": "scream"},
        {"verdict": "unreviewed"},
    ):
        assert client.post(f"{path}/reviews", json=review).status_code == 422, review
    assert client.post("/api/events/none/reviews", json={"verdict": "confirmed"}).status_code == 404

    event = client.get(path).json()
    assert (event["event_label"], event["reviewed_label"]) == ("explosion", "car_crash")
    assert [review["verdict"] for review in event["reviews"]] == ["rejected", event["verdict"]]
    assert event["onset"] <= event["reviews"][0]["time"] <= event["reviews"][1]["time"]


def test_a_clip_is_served_whole_or_in_part(site, client, street):
    event = site.hear()
    path = f"/api/events/{event.id}/clip"
    assert client.get(path).status_code == 404
    site.add_clip(event, street.samples[:16_000], event.onset)

    whole, part = client.get(path), client.get(path, headers={"Range": "bytes=8-11"})
    assert whole.content == site.store.clip_path(event.id).read_bytes()
    assert whole.headers["content-type"] == "audio/wav"
    assert (part.status_code, part.content) == (206, b"WAVE")
    assert client.get(path, headers={"Range": "bytes=999999-"}).status_code == 416


def test_mutes_and_test_alarms_reach_the_site(client):
    assert client.get("/api/site").json()["labels"] == list(LABELS)
    mute = client.post("/api/mutes", json={"camera": "south", "event_label": "scream", "seconds": 60}).json()
    assert (mute["camera"], mute["event_label"]) == ("south", "scream")
    assert client.get("/api/status").json()["mutes"] == [mute]
    assert client.delete(f"/api/mutes/{mute['id']}").status_code == 204
    assert client.get("/api/status").json()["mutes"] == []
    assert client.post("/api/mutes", json={"camera": "west", "seconds": 60}).status_code == 422

    assert client.post("/api/test-alarm").json()["status"] == "test"
    assert client.post("/api/test-alarm", json={"camera": "south"}).json()["camera"] == "south"


def test_health_fails_only_when_the_service_cannot_do_its_job(site, client):
    def health():
        response = client.get("/healthz")
        assert client.head("/healthz").status_code == response.status_code
        return response.status_code, response.json()["condition"]

    assert health() == (200, "ok")
    site.troubles = ["the detector has stalled"]
    assert health() == (503, "failing")
    site.troubles, site.deliveries = [], [DestinationStatus("mqtt", 3, "refused")]
    assert health() == (200, "degraded")
    site.deliveries = []
    site.statuses["north"] = CameraStatus("north", Health.ended, 0)
    assert health() == (200, "degraded")
    site.deafen("north")
    assert health() == (200, "degraded")
    site.deafen("south")
    assert health() == (503, "failing")


def test_metrics(site, client):
    awkward = 'a "b"\\\n'
    site.deafen(awkward)
    site.hear()
    site.deliveries = [DestinationStatus("mqtt", 3, "refused")]
    values = {
        (sample.name.removeprefix("roadear_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
    }
    expected = {
        ("camera_up", "north"): 1,
        ("camera_up", awkward): 0,
        ("camera_level_dbfs", "north"): -30,
        ("camera_heard_seconds_total", "north"): 60,
        ("camera_dropped_seconds_total", "north"): 0.5,
        ("camera_connections_total", "north"): 2,
        ("events_total", "north", "gunshot", "alarm"): 1,
        ("destination_up", "mqtt"): 0,
        ("destination_backlog", "mqtt"): 3,
        ("faults",): 0,
    }
    assert expected.items() <= values.items()
    assert ("camera_level_dbfs", awkward) not in values


def test_openapi_describes_the_records_and_there_are_no_pages_from_outside(site, client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    assert list(schemas["Event"]["properties"]) == list(site.hear().record())
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404


def test_bad_requests_are_refused_in_one_line(site, client):
    queries = ["limit=0", "limit=501", "since=noon", "since=2027-01-02T10:00", "min_confidence=nan"]
    for query in (*queries, "status=loud", "before=nothing", "camra=north", f"camera={'a' * 300}"):
        response = client.get(f"/api/events?{query}")
        assert response.status_code == 422, query
        assert isinstance(response.json()["detail"], str)
    bodies = [b"", b"{", b"\xff", b"[" * 4000, b'{"seconds": NaN}', b'{"seconds": 1e999}', b'{"\\ud800": 1}']
    for body in (*bodies, b'{"seconds": 1, "camera": "\\ud800"}', b'{"seconds": 1, "camara": "north"}'):
        assert client.post("/api/mutes", content=body, headers=JSON).status_code in (400, 422), body
    for path in ("/api/events/%00", "/api/events/%ff/clip", "/static/%00", "/static/%2e%2e/access.py"):
        assert client.get(path).status_code == 404, path
    assert not site.mutes()


NAMES = st.sampled_from(["camera", "event_label", "since", "until", "min_confidence", "before", "limit"])
EXTREMES = st.sampled_from(["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "1e308", "-1", "\0"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(query=st.dictionaries(NAMES, st.text(max_size=8) | EXTREMES, max_size=2))
def test_no_query_or_body_breaks_the_server(client, query):
    assert client.get("/api/events", params=query).status_code in (200, 422)
    assert client.post("/api/test-alarm", content=json.dumps(query), headers=JSON).status_code in (201, 422)


def test_a_review_that_cannot_be_stored_says_so(site, client, monkeypatch):
    def full(*arguments):
        raise StoreError("database or disk is full")

    monkeypatch.setattr(site.store, "review", full)
    response = client.post(f"/api/events/{site.hear().id}/reviews", json={"verdict": "confirmed"})
    assert (response.status_code, response.json()) == (503, {"detail": "database or disk is full"})
