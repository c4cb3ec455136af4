from tests.checks.turns import IMAGE, assistant, step, system
from tests.support.upstream import says

REPORT = "".join(f"Shelf {n} holds the spare parts for line {n % 7}. " for n in range(3000))
"""About 33,000 tokens."""
CHINESE = "仓库的第三层货架上放着备用零件，每周一由值班人员清点。" * 1500


def counting(prompt_tokens, **more):
    return says("It is all there.", usage={"prompt_tokens": prompt_tokens, "completion_tokens": 3, **more})


DEFECTS = [
    [counting(2050), REPORT],
    [counting(4096), system(REPORT), "Is it all there?"],
    [counting(3500), REPORT, assistant("I have read it."), "Is it all there?"],
    [counting(2050), CHINESE],
    [counting(4096), REPORT, *step("lookup", REPORT[:20_000], job=17)],
    [counting(7000), REPORT, *step("lookup", REPORT[:12_000], job=17)],
]

NEAR_MISSES = [
    [counting(24_000), REPORT],
    [counting(18_000), CHINESE],
    [counting(0), REPORT],
    [counting(7), REPORT],
    [counting(2050, prompt_tokens_details={"cached_tokens": 31_000}), REPORT],
    [counting(2050, cache_read_input_tokens=31_000), REPORT],
    [counting(1900), REPORT, assistant("I have read it."), REPORT[:8000]],
    [counting(2900), REPORT, *step("lookup", REPORT[:12_000], job=17)],
    [counting(3000), REPORT, *step("lookup", CHINESE[:1500], job=17)],
    [counting(900), system(REPORT), IMAGE],
    [counting(600), "What is this?" + " " * 40_000 + "-" * 20_000],
    [counting(300), "Plan it.", assistant(f"<think>{REPORT}</think>Here is the plan."), "Go on."],
]

FEEDBACK = "The server read only a part of the prompt."
