"""The page, in Chromium at a phone's size. PGP_SCREENSHOTS names a folder for a picture of each screen."""

import os
import shutil
from pathlib import Path

import pillow_heif
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

CAPSULE, GREEN = "Amoxicillin 500", "Hoạt huyết"
ODD_NAME = "Hoạt huyết <img src=x> B1/B6"


@pytest.fixture
def page(serve):
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    address, strays = serve("--gallery", "pills"), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 360, "height": 740}, is_mobile=True, has_touch=True)
        page.on("pageerror", lambda error: strays.append(error))
        page.on("request", lambda request: address in request.url or strays.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        expect.set_options(timeout=30_000)
        page.goto(address)
        yield page
        browser.close()
    assert not strays


def sees(page, heading, picture=None):
    expect(page.get_by_role("heading", name=heading).last).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    if picture and (folder := os.environ.get("PGP_SCREENSHOTS")):
        page.wait_for_timeout(400)
        page.screenshot(path=Path(folder, f"{picture}.png"), full_page=not page.locator("dialog").count())


def tap(page, name):
    page.get_by_role("link", name=name).or_(page.get_by_role("button", name=name)).first.tap()


def choose(page, photo, index=0):
    page.get_by_label("Choose a file").nth(index).set_input_files(photo)


def tap_photo(page, x, y):
    """At these shares of its width and height."""
    photo = page.locator("svg.photo")
    box = photo.bounding_box()
    photo.tap(position={"x": x * box["width"], "y": y * box["height"]})


def test_from_two_drugs_to_each_verdict(page, shoot):
    sees(page, "What would you like to do?", "start")
    for name, drawn in {CAPSULE: CAPSULE, ODD_NAME: GREEN}.items():
        tap(page, "Add a drug" if name == CAPSULE else "Add another drug")
        page.get_by_label("Its name and strength").fill(name)
        for side in (0, 1):
            choose(page, shoot(f"{side}.jpg", drawn, seed=side + 1), side)
            expect(page.get_by_text("Photo taken")).to_have_count(side + 1)
        sees(page, "Add a drug", "add")
        tap(page, "Save the drug")
        sees(page, f"Added {name}", "added")

    tap(page, "Check a dose")
    sees(page, "Which dose?", "doses")
    tap(page, "Make a new list")
    page.get_by_label("Name of the list").fill("Morning 1/2")
    tap(page, f"One more {CAPSULE}"), tap(page, f"One more {ODD_NAME}")
    sees(page, "The pills in one dose", "edit")
    tap(page, "Save the list")
    sees(page, "Check: Morning 1/2", "check")

    choose(page, shoot("right.jpg", CAPSULE, GREEN, seed=5))
    sees(page, "✓ Match", "match")
    tap(page, ODD_NAME)
    expect(page.get_by_role("dialog").get_by_alt_text(f"Enrolled photo of {ODD_NAME}")).to_have_count(2)
    sees(page, ODD_NAME, "pill")
    tap(page, "Not a pill")
    sees(page, "Mismatch")
    expect(page.get_by_text("with your corrections")).to_be_visible()
    choose(page, {"name": "empty.jpg", "mimeType": "image/jpeg", "buffer": b""})
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_text("Mismatch")).to_have_count(0)
    choose(page, shoot("cut.jpg", CAPSULE, GREEN, size=(580, 500)))
    sees(page, "Unsure", "unsure")
    choose(page, shoot("wrong.jpg", CAPSULE, "stranger"))
    sees(page, "Mismatch", "mismatch")
    expect(page.get_by_text(f"Missing: 1 x {ODD_NAME}")).to_be_visible()

    tap(page, "Start"), tap(page, "My drugs")
    sees(page, "My drugs", "drugs")
    tap(page, f"Remove {CAPSULE}")
    expect(page.get_by_role("group")).to_have_count(1)


def test_a_count_can_be_corrected(page, scene):
    tap(page, "Count pills")
    sees(page, "Count pills", "count")
    Path("notes.jpg").write_text("no photo")
    choose(page, "notes.jpg")
    expect(page.get_by_role("alert")).to_contain_text("notes.jpg is empty or no picture")
    sees(page, "Count pills", "problem")
    pillow_heif.from_pillow(Image.fromarray(scene([GREEN, CAPSULE, "stranger"])[0])).save("three.heic")
    choose(page, "three.heic")  # which Chromium cannot show
    sees(page, "3 pills", "counted")
    tap_photo(page, 0.5, 0.5), tap(page, "Not a pill")
    sees(page, "2 pills")
    tap(page, "Add a missed pill"), tap_photo(page, 0.5, 0.5)
    sees(page, "3 pills")
    tap(page, "One more")
    sees(page, "4 pills")
