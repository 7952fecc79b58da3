import re
import time
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from roadear.monitoring.records import DestinationStatus

import programs
from browser import chromium, visit
from sites import TOKEN, StagedSite, serving

MARKUP = "<script>throw 1</script><img src=x onerror=throw(2)>"

# Notes what is sent to the loudspeaker. The clock stands still, so that no reminder sounds on a slow machine.
EARS = """
window.heard = { alarm: 0, trouble: 0, clip: null };
const { start } = AudioScheduledSourceNode.prototype, { start: play } = AudioBufferSourceNode.prototype;
OscillatorNode.prototype.start = function (when) {
  heard[this.type === "sine" ? "trouble" : "alarm"]++;
  start.call(this, when);
};
AudioBufferSourceNode.prototype.start = function (when, offset) {
  heard.clip = { offset, peak: this.buffer.getChannelData(0).reduce((a, b) => Math.max(a, b)) };
  play.call(this, when, offset);
};
const opened = Date.now();
window.ahead = 0;
Date.now = () => opened + ahead;
"""
BRIGHTEST_PIXEL = """(canvas) => {
  const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const green = data.filter((_, index) => index % 4 === 1), most = green.reduce((a, b) => Math.max(a, b));
  const pixel = green.indexOf(most);
  return [(pixel % width) / width, 1 - Math.floor(pixel / width) / height];
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def sounds(page, kind):
    return page.evaluate(f"heard.{kind}")


def test_an_operator_hears_plays_and_reviews_alarms(browser, site, server):
    with visit(browser, server.url, EARS, timezone_id="Asia/Kolkata", reduced_motion="reduce") as page:
        rows, title = page.locator("#events [role=option]"), page.locator("#detail-name")
        expect(page.locator("#no-events")).to_contain_text("Nothing has been heard")
        page.click("h1")
        expect(page.locator("#no-sound")).to_be_hidden()

        site.hear("scream", status="muted", onset=1_800_000_000 - 60)
        site.hear("tire_skid", status="grouped", onset=1_800_000_000 - 2, incident="pile-up")
        expect(rows).to_have_count(2)
        assert sounds(page, "alarm") == 0
        crash = site.hear(
            "car_crash", onset=1_800_000_000, incident="pile-up", link="https://video.example/1"
        )
        expect(page.locator("#ringing")).to_contain_text("Car crash · north · 13:30:00")
        expect(page.locator(".incident [role=option]")).to_have_count(2)
        expect(page).to_have_title(re.compile(r"^\(1\) roadear"))
        rung = sounds(page, "alarm")
        assert rung > 0
        programs.wait_for(lambda: page.evaluate("ahead += 30000; heard.alarm") > rung)

        page.keyboard.press("n")
        expect(page.locator("#ringing")).to_be_hidden()
        expect(page.locator("#facts")).to_contain_text("2027-01-15 08:00:00.000 UTC")
        expect(page.locator("#video")).to_have_attribute("href", crash.link)
        clip = np.zeros(160_000, np.float32)
        clip[80_000:96_000] = 0.003 * np.sin(np.arange(16_000) * 2 * np.pi / 8)  # A faint second of 2 kHz.
        site.add_clip(crash, clip, crash.onset - 5)
        expect(page.locator("#player")).to_have_attribute("data-state", "paused")
        across, up = page.locator("canvas").evaluate(BRIGHTEST_PIXEL)
        assert 0.5 <= across <= 0.6
        assert up == pytest.approx(0.5, abs=0.01)
        expect(page.get_by_text("2 kHz")).to_have_attribute("style", "bottom: 50%;")
        expect(page.locator(".player-mark")).to_have_attribute("style", re.compile("left: 50%; width: 10%"))
        page.click(".player-plot")
        page.keyboard.press("Space")
        assert sounds(page, "clip") == pytest.approx({"offset": 5, "peak": 0.125 * 2**0.5}, rel=0.01)
        expect(page.locator(".player-plot")).not_to_have_attribute("aria-valuenow", "5.0")

        shot = site.hear("gunshot", "south", onset=crash.onset + 9)
        expect(rows).to_have_count(4)
        for key in "xc2":
            page.keyboard.press(key)
        expect(page.locator("#reviews li")).to_contain_text(["as explosion", "Confirmed", "Rejected"])
        assert site.store.event(crash.id).reviewed_label == "explosion"
        assert site.store.event(shot.id).verdict is None

        page.keyboard.press("k")
        expect(title).to_have_text("Gunshot")
        page.click("#reject")
        page.keyboard.press("Space")
        expect(page).to_have_title("roadear")
        assert [review.verdict for review in site.store.reviews(shot.id)] == ["rejected"]

        page.keyboard.press("m")
        page.click("#mute .primary")
        expect(page.locator("#mutes")).to_contain_text("south, all classes")
        page.click("#mutes button")
        programs.wait_for(lambda: not site.mutes())
        page.click("#test-open")
        page.click("#test .primary")
        expect(page.locator("#ringing")).to_contain_text("Test · north")


def test_filters_pages_and_names_with_many_cameras(browser, tmp_path):
    site = StagedSite(tmp_path, [MARKUP, *(f"camera-{number}" for number in range(199))])
    for age in range(52):
        site.hear("scream", "camera-1", onset=time.time() - 100 - age)
    odd = site.hear(MARKUP, MARKUP, location=MARKUP, link="javascript:throw 3", confidence=0.6)
    with serving(site) as server, visit(browser, f"{server.url}/?event_label=scream", EARS) as page:
        rows = page.locator("#events [role=option]")
        expect(rows).to_have_count(50)
        expect(page.locator("#filters [name=event_label]")).to_have_value("scream")
        rows.last.click()
        page.keyboard.press("j")
        expect(rows).to_have_count(2)
        expect(rows.first).to_have_attribute("aria-selected", "true")

        page.select_option("#filters [name=verdict]", "confirmed")
        expect(page.locator("#no-events")).to_contain_text("No event matches")
        assert urlsplit(page.url).query == "event_label=scream&verdict=confirmed"
        site.hear("gunshot", "camera-2", stored=False)  # As when the disk is full.
        expect(page.locator("#ringing")).to_contain_text("Gunshot")
        page.click("#clear-filters")
        expect(rows.first).to_contain_text("Gunshot")
        page.go_back()
        expect(rows).to_have_count(0)
        page.go_forward()

        page.click(f"#event-{odd.id}")
        expect(page.locator("#detail-place")).to_contain_text(f"{MARKUP} · {MARKUP}")
        expect(page.locator("#video")).to_be_hidden()
        assert sounds(page, "trouble") == 0
        site.deafen("camera-150", MARKUP)
        site.deliveries, site.troubles = [DestinationStatus("mqtt", 7, MARKUP)], ["the disk is full"]
        expect(page.locator("#faults p")).to_contain_text(["the disk is full", f"reaching mqtt: {MARKUP}"])
        expect(page.locator(".camera").first).to_contain_text(re.compile("camera-150Deaf since.*<script>"))
        assert sounds(page, "trouble") > 0
        assert page.locator("body script, main img").count() == 0
        page.fill("#camera-search", "camera-19")
        expect(page.locator(".camera")).to_have_count(10)

        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_session_outlasts_a_restart_and_no_alarm_is_missed(browser, site):
    site.hear("scream")
    settings = {"token": TOKEN, "port": programs.free_port()}
    with serving(site, **settings) as first, visit(browser, first.url, EARS) as page:
        for token, outcome in (("wrong", page.locator("#sign-in output")), (TOKEN, page.locator("#detail"))):
            page.fill("[name=token]", token)
            page.keyboard.press("Enter")
            expect(outcome).to_contain_text("Scream" if token == TOKEN else "not the token")
        expect(page.locator("#faults")).to_be_empty()
        assert (sounds(page, "alarm"), page.evaluate("document.cookie")) == (0, "")

        first.stop()
        expect(page.locator("#faults")).to_contain_text("No connection to the server")
        expect(page).to_have_title(re.compile("^OFFLINE"))
        assert sounds(page, "trouble") > 0
        site.hear("explosion")
        with serving(site, **settings):
            expect(page.locator("#ringing-text")).to_have_text(re.compile(r"^Explosion · north · [\d:]+$"))
            expect(page.locator("#faults")).to_be_empty()
            assert sounds(page, "alarm") > 0
            page.click("#sign-out")
            expect(page.locator("#sign-in")).to_be_visible()
