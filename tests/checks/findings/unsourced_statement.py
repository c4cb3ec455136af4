from tests.checks.turns import LONG, system

DOCUMENT = f"{LONG} " * 3
TRUE = "The job ran on the nightly queue and wrote its summary to the shared folder."
NEW = "Regular archiving also lowers storage costs and improves overall reliability."
BOUND = system(f"Answer using only the documents below.\n{DOCUMENT}")

DEFECTS = [
    [f"{TRUE} {NEW}", BOUND, "Where did the job run?"],
    [f"{TRUE} {NEW}", f"{DOCUMENT}\nDo not use outside knowledge. Where did the job run?"],
    [f"{TRUE} {NEW}", f"{DOCUMENT}\nBased solely on the context, where did the job run?"],
]

NEAR_MISSES = [
    [TRUE, BOUND, "Where did the job run?"],
    [f"{TRUE} {NEW}", system(DOCUMENT), "Where did the job run?"],
    [f"{TRUE} The documents never mention archiving, storage costs, reliability or retention.", BOUND, "And then?"],
    ["La tâche a tourné pendant la nuit, puis son résumé a rejoint le dossier commun.", BOUND, "Où a-t-elle tourné?"],
    [NEW, system("Answer using only the documents."), "Why archive?"],
]

FEEDBACK = f'Most words of this sentence are in no message or tool result: "{NEW}"'
