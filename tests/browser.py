"""Chromium, driven by Playwright. It is slow to start, so let a module's tests share one."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

import programs

PATIENCE_MS = 60_000
"""It only keeps a broken test from hanging."""

_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--autoplay-policy=document-user-activation-required",  # As on a desktop.
]
_REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (violation) => {
  throw new Error(`the page's policy blocked ${violation.blockedURI} (${violation.violatedDirective})`);
})"""


@contextmanager
def chromium():
    path = programs.find("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_ARGUMENTS)


@contextmanager
def visit(browser, url, script="", **options):
    """The page at `url`, in a fresh profile with Playwright's context `options`. `script` runs first.

    The test fails if the page throws, breaks its content policy, or asks for anything from another origin.
    """
    faults = []

    def check(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob") and address[:2] != urlsplit(url)[:2]:
            faults.append(f"the page asked for {request.url}")

    with browser.new_context(**{"locale": "en-GB", "timezone_id": "UTC"} | options) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(f"{_REPORT_VIOLATIONS};\n{script}")
        context.on("request", check)
        context.on("weberror", lambda thrown: faults.append(thrown.error.stack or thrown.error.message))
        page = context.new_page()
        page.goto(url)
        try:
            yield page
        finally:
            assert not faults, "\n".join(faults)
