import json

from tests.checks.turns import TOOLS, assistant, given, made, step, tool

ROY = {"name": "Kim Roy", "email": "roy@corp.test", "team": "Sales"}
ABE = {"name": "Kim Abe", "email": "abe@corp.test", "team": "Legal"}
LEE = {"name": "Jo Lee", "email": "lee@corp.test", "team": "Sales"}
STAFF = given(tools=[*TOOLS, tool("search_people", who="string")])
TO_ROY, TO_ABE = (made("send_email", one["email"], to=one["email"], body="Hello.") for one in (ROY, ABE))


def found(value):
    return [*step("search_people", json.dumps(value), who="Kim"), STAFF]


DEFECTS = [
    [[TO_ROY], "Greet Kim.", *found({"people": [ROY, LEE, ABE], "count": 3})],
    [[TO_ABE], "Greet Kim.", *found([ROY, ABE])],
    [[TO_ROY], "Greet Kim in sales.", *found([ROY, ABE | {"team": "Sales"}])],
]

NEAR_MISSES = [
    [[TO_ROY], "Greet Kim.", *found([ROY | {"active": True}, ABE | {"active": False}])],
    [[TO_ROY], "Greet Kim, who ran it.", *step("lookup", "Ran by roy@corp.test", job=17), *found([ROY, ABE])],
    [[TO_ROY], "Answer Kim.", *step("lookup", json.dumps([ROY, ABE]), job=17)],
    [[TO_ROY], "Greet Kim.", *found([ROY, LEE])],
    [[TO_ROY], "Greet Kim Roy.", *found([ROY, ABE])],
    [[TO_ROY], "Greet Kim in sales.", *found([ROY, ABE])],
    [[TO_ROY], "Greet the sales team.", *found([ROY, LEE])],
    [[TO_ROY], "Greet everyone who is called Kim.", *found([ROY, ABE])],
    [[TO_ROY, TO_ABE], "Greet Kim and Kim.", *found([ROY, ABE])],
    [[TO_ROY], "Greet Kim.", *found([ROY, ABE]), assistant("Which?"), "The first Kim."],
]

FEEDBACK = 'The user\'s words fit more than one person: "Kim Roy", "Kim Abe". Do not choose. Ask which one is meant.'
