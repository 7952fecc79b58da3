import io
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from roadear.detection.jobs import Report
from roadear.detection.jobs.hearing import stamp_of
from roadear.events import Event
from roadear.review.cutting import Cutter
from roadear.review.evidence import Evidence
from roadear.review.page import Page
from roadear.review.sounds import Sounds

import browser

HOSTILE = "</script><img src=x onerror=alert(1)><!--=cmd() चौराहा caf\udce9\n.wav"
SHOWN = r"</script><img src=x onerror=alert(1)><!--=cmd() चौराहा caf\xe9\n.wav"


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as launched:
        yield launched


def write(path, reports, limit_mb):
    with path.open("w", encoding="utf-8") as stream, closing(Cutter(0)) as cutter:
        page = Page(stream, Sounds(io.BytesIO(), limit_mb), "</script>")
        list(Evidence(cutter, page, None).gathered(reports))
        page.finish()
    return path.as_uri()


def test_an_investigator_finds_and_hears_an_event(chromium, street_wav, tmp_path):
    street = Report(str(street_wav), done=True, duration_s=30, stamp=stamp_of(str(street_wav)))
    crash = [Event("tire_skid", 8, 9.5, 0.8), Event("car_crash", 9.5, 11, 0.97)]
    reports = [
        Report("quiet.wav", done=True, duration_s=60, started=datetime(2024, 3, 1, 9)),
        replace(street, events=crash, started=datetime(2024, 3, 5, 14, 30, tzinfo=UTC)),
        replace(street, events=[Event("glass_break", 20, 21, 0.6)], started=datetime(2024, 3, 4, 8)),
        Report(HOSTILE, [Event("<b>bang", 1, 2, 0.7)], done=True, duration_s=5, warnings=["<i>cut off"]),
        Report("broken.mp4", done=True, error="broken.mp4: is empty"),
    ]
    url = write(tmp_path / "report.html", reports, limit_mb=0.07)
    with browser.visit(chromium, url, timezone_id="Asia/Kolkata") as page:
        names, recordings = page.locator(".event b"), page.locator("#recordings .recording bdi")
        player = page.locator("#player")
        expect(page.locator("#summary")).to_contain_text("4 events in 5 recordings")
        expect(page.locator(".banner")).to_contain_text(
            ["1 recording could not", "1 recording with damage", "none for the 1 least confident", "no zone"]
        )
        expect(recordings).to_have_text(["broken.mp4", SHOWN, street.name, street.name, "quiet.wav"])
        expect(page.locator("#recordings .fault")).to_have_text(["is empty", "<i>cut off"])
        expect(names).to_have_text(["Car crash", "Tire skid", "<b>bang", "Glass break"])
        expect(page.locator("#detail-when")).to_contain_text("2024-03-05 14:30:09.5 UTC")
        expect(page.locator("#detail .ticks span").nth(1)).to_have_text("14:30:05")

        expect(player).to_contain_text("0.0 / 7.5 s")
        brightest = player.locator("canvas").evaluate(
            """(canvas) => {
              const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
              const columns = new Array(canvas.width).fill(0);
              for (let at = 0; at < data.length; at += 4) columns[(at / 4) % canvas.width] += data[at];
              return columns.indexOf(Math.max(...columns)) / canvas.width;
            }"""
        )
        assert 3 <= 7.5 * brightest <= 4.5
        page.keyboard.press("j")
        expect(player).to_contain_text("Tire skid")
        expect(player).to_have_attribute("data-state", "paused")
        page.keyboard.press("Space")
        page.wait_for_function("() => document.querySelector('.player-plot').ariaValueNow > 0")
        with page.expect_download() as saving:
            page.get_by_text("Save sound").click()
        assert saving.value.path().read_bytes().startswith(b"ID3")
        page.keyboard.press("ArrowDown")
        expect(player).to_contain_text("could not be cut")
        page.locator("#recordings").get_by_title("Glass break").click()
        expect(player).to_contain_text("beyond this report's limit")

        page.select_option("#order", "earliest")
        expect(names).to_have_text(["Glass break", "Tire skid", "Car crash", "<b>bang"])
        page.fill("#from", "2024-03-05T14:30")
        page.fill("#to", "2024-03-05T14:30")
        expect(names).to_have_text(["Tire skid", "Car crash"])
        expect(page.locator("#untimed")).to_contain_text("1 event")
        expect(recordings).to_have_text(["broken.mp4", SHOWN, street.name])
        page.fill("#least", "97")
        expect(names).to_have_text(["Car crash"])
        page.click("#clear")
        page.select_option("#label", "glass_break")
        expect(names).to_have_text(["Glass break"])
        page.locator(".banner.bad button").click()
        expect(recordings).to_have_text(["broken.mp4"])
        page.keyboard.press("/")
        page.keyboard.insert_text("चौराहा CMD")
        expect(names).to_have_text(["<b>bang"])
        page.keyboard.type("j")
        expect(page.locator("#events")).to_have_text("No event passes the filters.")
        expect(page.locator("#detail")).to_be_hidden()


def test_a_large_report_keeps_one_page_in_the_document(chromium, tmp_path):
    events = [
        Event("gunshot", 10.0 * number, 10.0 * number + 1, 1 - number / 10_000) for number in range(3000)
    ]
    reports = [Report("busy.wav", events, done=True, duration_s=30_000)]
    reports += [Report(f"{number}.wav", done=True, duration_s=60) for number in range(10_000)]
    with browser.visit(chromium, write(tmp_path / "report.html", reports, limit_mb=0)) as page:
        expect(page.locator("#events-pages")).to_contain_text("100 of 3,000")
        assert page.locator("body *").count() < 4000
        page.keyboard.press("End")
        expect(page.locator("#events-pages")).to_contain_text("3,000 of 3,000")
        expect(page.locator(".event[aria-selected=true]")).to_contain_text("8:19:50.0")
        page.get_by_label("Next recordings").click()
        expect(page.locator("#recordings bdi").first).to_have_text("49.wav")
        page.fill("#text", "9999")
        expect(page.locator("#recordings bdi")).to_have_text(["9999.wav"])


def test_a_report_without_events_says_so(chromium, tmp_path):
    with browser.visit(
        chromium, write(tmp_path / "r.html", [Report("a.wav", done=True, duration_s=0.3)], 1)
    ) as page:
        expect(page.locator("#events")).to_have_text("No events were found.")
        expect(page.locator(".banner")).to_have_count(0)
