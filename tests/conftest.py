import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side.
os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")

ROOT = Path(__file__).parents[1]

LONGEST_FILES = [
    *("test_training", "test_guides", "test_real_rig", "test_cluster", "test_rank_pages"),
    *("test_faults", "test_schemas", "test_score_page", "test_bench", "test_firefox"),
    *("test_score_api", "test_documents", "test_docs", "test_network", "test_enhance"),
]

UNWANTED_IN_CHROMIUM = [
    # The address bar's hidden pop-ups cost three times as much as the rest of a new window.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup"),
    *("PreloadTopChromeWebUI", "AimEnabled"),
    # This list replaces Playwright's, of which these keep pages steady and the network quiet.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "PaintHolding"),
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "LensOverlay", "MediaRouter"),
    *("OptimizationHints", "NetworkTimeServiceQuerying", "PreconnectToSearch"),
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The longest files start first, so that no core is left to finish one alone."""
    places = {name: place for place, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache, or their records of results."""
    os.environ["LEGIBLY_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["LEGIBLY_STATE"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the real pages in ../shared")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def cli(cli_process):
    """Run the command in this process, which is far cheaper. An `env` needs one of its own."""
    from in_process import run_here

    def run(*arguments, **options):
        return (run_here if options.keys() <= {"cwd"} else cli_process)(*arguments, **options)

    return run


@pytest.fixture(scope="session")
def cli_process():
    """Run the command in a process of its own, with real workers."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "legibly", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def launch_chromium():
    """Start Chromium with extra flags. Playwright holds the thread's event loop, so: a module."""
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "/Applications/Chromium.app/Contents/MacOS/Chromium")
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "Chromium is missing: scripts/test installs it"
    features = ",".join(UNWANTED_IN_CHROMIUM)
    always = "--disable-gpu", "--disable-quic", f"--disable-features={features}"
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(
            executable_path=program, args=[*always, *flags]
        )


@pytest.fixture(scope="module")
def browser(launch_chromium):
    with launch_chromium() as chromium:
        yield chromium
