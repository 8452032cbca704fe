"""The Gregorian calendar."""


def is_leap(year: Int) -> Bool:
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)


def days_between(first: Int, last: Int) raises -> Int:
    """The days from the start of the year `first` to the start of `last`."""
    if first < 1583 or last < first:
        raise Error("not a span of Gregorian years")
    var days = 0
    for year in range(first, last):
        days += 366 if is_leap(year) else 365
    return days
