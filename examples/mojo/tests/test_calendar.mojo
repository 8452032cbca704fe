from std.testing import TestSuite, assert_equal, assert_false, assert_raises, assert_true

from calendar import days_between, is_leap


def test_leap_years() raises:
    assert_false(is_leap(2001))
    assert_true(is_leap(2004))
    assert_false(is_leap(2100))
    assert_true(is_leap(2000))


def test_spans() raises:
    assert_equal(days_between(2023, 2023), 0)
    assert_equal(days_between(2023, 2025), 731)


def test_bad_spans() raises:
    with assert_raises():
        _ = days_between(1500, 1600)
    with assert_raises():
        _ = days_between(2025, 2023)


def main() raises:
    TestSuite.discover_tests[__functions_in_module()]().run()
