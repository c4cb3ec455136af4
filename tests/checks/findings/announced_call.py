from tests.checks.turns import ASK, FOUND, SHELL, user

ISSUE = "How would you parse a date? " + "The parser drops the time zone. " * 20

DEFECTS = [
    ["Next I will look up job 18:"],
    ["Let me check that."],
    ["Sure. I’ll send the email now. Please hold on for a moment."],
    ["Let me see. I'm going to use the lookup tool."],
    ["Checking the queue now..."],
    ["Let me check if the job has finished."],
    ["Voy a consultar el trabajo 17."],
    ["让我查一下。"],
    ["The model is done. Next, I'll implement the endpoint.", "Add users. We are on the data plan.", SHELL],
    ["Je vais vérifier. Un moment."],
    ["Let me run the tests to make sure that it works:", ASK, SHELL],
    ["Now let me run the script to confirm the fix.", ASK, SHELL],
    ["Let's see what happens when the list is empty.", ASK, SHELL],
    ["That failed. Let me try a different approach.", ASK, SHELL],
    ["The plan:\n1. Add a lock.\n2. Test it.\n\nApplying it now.", ASK, SHELL],
    ["Now for the second file:", ASK, SHELL],
    ["Let me check the parser.", ISSUE, *FOUND, SHELL],
    ["I will use the right tool for that now."],
]

NEAR_MISSES = [
    ["Shall I look up job 18 too?"],
    ["I can look up job 18 if you like."],
    ["Tell me the number, and I'll look it up."],
    ["Which job do you mean? I'll check it."],
    ["Let me know if I should check anything else."],
    ["I'll check again tomorrow."],
    ["I'll use metric units."],
    ["I'll keep that in mind."],
    ["Let me check the sum. 2 and 2 make 4."],
    ["I will look up each job.", "What is your plan?"],
    ["Next, I'll implement the endpoint.", "Give me a plan first.", SHELL],
    ["Si quieres, voy a consultar el trabajo."],
    ["Let me check the parser.", ISSUE, SHELL],
    ["Next, I'll implement it.", user("Add users.<system-reminder>Plan mode is on.</system-reminder>"), SHELL],
    ["Once the build ends, let me run the tests.", ASK, SHELL],
    ["Let me run it again when you have saved.", ASK, SHELL],
    ["I'll need you to confirm your address.", ASK, SHELL],
    ["I'll see you then.", ASK, SHELL],
]

FEEDBACK = "The reply said that it would now use a tool, and made no call. If that step is due, make the call."
