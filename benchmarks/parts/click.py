"""From a click on Stop until "Stopped" has been painted, in Chromium."""

import asyncio
import shutil

from playwright.async_api import async_playwright

from benchmarks import subjects
from benchmarks.figures import Figures, percentile_ms
from benchmarks.provider import Order

CLICKS = 20
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# A timer that is set in a frame's callback fires once that frame has been painted.
WATCH = """() => {
  let clickedAt;
  addEventListener("click", (event) => (clickedAt = event.timeStamp), { capture: true });
  window.painted = new Promise((resolve) => {
    new MutationObserver(() => {
      if (!document.querySelector(".badge.is-stopped")) return;
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - clickedAt)));
    }).observe(document.getElementById("turns"), { childList: true, subtree: true });
  });
}"""


async def measure(provider: int) -> Figures:
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert program, "Chromium is not on PATH. scripts/test installs it."
    seconds = []
    async with subjects.stopproject(provider) as subject, async_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = await playwright.chromium.launch(executable_path=program, args=[only_loopback])
        page = await browser.new_page()
        await page.context.add_cookies(
            [{"name": "sessionid", "value": subject.sessions[0], "url": subject.url}]
        )
        for _ in range(CLICKS):
            await page.goto(subject.url)
            await page.fill("#draft", Order().name)
            await page.press("#draft", "Enter")
            await page.locator(".prose", has_text="w20").wait_for()
            await page.evaluate(WATCH)
            await page.hover("#send-or-stop")
            await asyncio.sleep(0.2)
            await page.mouse.down()
            await page.mouse.up()
            seconds.append(await page.evaluate("painted") / 1000)
    return {
        'Click to "Stopped" on screen, p50 (ms)': percentile_ms(seconds, 50),
        'Click to "Stopped" on screen, p95 (ms)': percentile_ms(seconds, 95),
    }
