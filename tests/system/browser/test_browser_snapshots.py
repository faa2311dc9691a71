"""vsperftui on a flight recorder's snapshot."""

import pytest
from support.traces import fixture_trace

pytestmark = pytest.mark.ci_skip_portable


def test_it_opens_on_the_slow_call_and_one_key_shows_the_window(terminal):
    browser = terminal().start(fixture_trace("snapshot"))
    browser.see("slow call, 600 us", "request took 600 us", r"fetch +1 +500 us", "key a")
    assert "/slowcall" in str(browser.commands())
    browser.press("a").see("whole run, 1.00 ms", "sweep")
    assert "/wholewindow" in str(browser.commands())
