from tests.checks.turns import LOOKUP, given, made, step, system, tool

ROOMS = given(tools=[LOOKUP, tool("book_room", date="string", time="string", until="string"), tool("get_time")])
TUESDAY = system("Today is 2031-05-06.")
FRIDAY_AT_TEN = "A room on Friday at 10am."


def booked(date, *messages, time="10:00", **more):
    return [[made("book_room", date=date, time=time, **more)], *messages, ROOMS]


DEFECTS = [
    booked("2031-05-08", TUESDAY, FRIDAY_AT_TEN),
    booked("2031-05-06", system("Current date: Tuesday, May 6, 2031"), FRIDAY_AT_TEN),
    booked("2031-05-06", system("Today's date is 6th May 2031."), "A room tomorrow at 3 pm.", time="15:00"),
    booked("2031-05-06T10:00:00", TUESDAY, "A room tomorrow at 10:00.", time="any"),
    booked("2024-05-07", TUESDAY, "A room for tomorrow."),
    booked("2024-05-10", TUESDAY, "Einen Raum am Freitag, bitte."),
]

NEAR_MISSES = [
    booked("2031-05-08", TUESDAY, "I fly on Friday at 10am. A room 24 hours before, please."),
    booked("2031-05-08", TUESDAY, "A room for the call on Friday at 9am their time.", time="21:00"),
    booked("2032-05-06", TUESDAY, "I signed today. A room for when the lease runs out."),
    booked("2031-05-20", TUESDAY, "A room on May 20.", "At 10am, and I'll confirm tomorrow."),
    *(booked(friday, TUESDAY, FRIDAY_AT_TEN) for friday in ("2031-05-02", "2031-05-09", "2031-05-16")),
    booked("2031-05-08T22:00:00Z", TUESDAY, FRIDAY_AT_TEN),
    booked("2031-05-08", FRIDAY_AT_TEN),
    booked("2031-05-08", system("Today is 2031-13-45."), FRIDAY_AT_TEN),
    booked("2031-05-08", TUESDAY, "I fly on Friday at 10am. A room to pack in, please.", time="20:00"),
    booked("2031-05-08", TUESDAY, "A room the day after tomorrow at 10am."),
    booked("2031-06-06", TUESDAY, "A room on the first Friday in June at 10am."),
    booked("2031-05-08", TUESDAY, "A room until Friday at 10am.", until="2031-05-09"),
    booked("2031-05-08", TUESDAY, FRIDAY_AT_TEN, *step("book_room", "Full. Next free: 2031-05-08")),
    booked("2031-05-08", TUESDAY, "A room tomorrow at 10am.", *step("get_time", "7 May, 00:05")),
    booked("2031-05-08", TUESDAY, "Today is 2031-05-07, by the way.", "A room tomorrow at 10am."),
]

FEEDBACK = (
    "2031-05-08 is not the day that the user named: today is Tuesday 2031-05-06, and the coming Friday is 2031-05-09."
)
