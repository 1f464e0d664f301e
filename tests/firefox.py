"""A headless Firefox for local files. Where CI is set, a missing one is a failure."""

import os
import shutil

import pytest

NAMES = "firefox-esr", "firefox"
# Marionette's own preferences turn off updates and telemetry. These, and --offline, stop the rest.
QUIET = {"network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0}


@pytest.fixture(scope="module", name="firefox")
def firefox_fixture(tmp_path_factory):
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if not program:
        give_up("Firefox is not on the PATH")
    try:
        from marionette_driver.marionette import Marionette
    except ImportError:
        give_up("marionette_driver is not installed")
    folder = tmp_path_factory.mktemp("firefox")
    firefox = Marionette(
        port=0,  # any that is free
        app="fxdesktop",
        bin=os.path.realpath(program),
        app_args=["--offline"],
        headless=True,
        prefs=QUIET,
        workspace=str(folder),
        gecko_log=str(folder / "log.txt"),
    )
    try:
        firefox.start_session()
        yield firefox
    finally:
        firefox.cleanup()
