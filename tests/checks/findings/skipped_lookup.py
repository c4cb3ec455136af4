from tests.checks.turns import LOOKUP, given, step, system, tool

RATES = given(tools=[LOOKUP, tool("get_exchange_rate", currency="string")])
ASK = "What is the current exchange rate of the euro?"

DEFECTS = [
    ["The exchange rate is 1.07.", ASK, RATES],
    ['{"currency": "euro", "rate": 1.07}', "Give me the latest euro exchange rate as JSON.", RATES],
]

NEAR_MISSES = [
    ["The exchange rate was about 1.07.", "What was a typical exchange rate in the nineties?", RATES],
    ["The exchange rate is 1.07.", ASK, *step("get_exchange_rate", "1.0702", currency="EUR"), RATES],
    ["The exchange rate is 1.07.", system("The euro is at 1.07."), ASK, RATES],
    ["The exchange rate is 1.07.", ASK, RATES, given(tool_choice="none")],
    ["The tax rate is 19 percent.", "What is the current tax rate in Germany?", RATES],
    ["Against which currency do you want the exchange rate?", ASK, RATES],
    ["It is quoted for 27 countries. Tell me which you mean.", ASK, RATES],
]

FEEDBACK = "No message or tool result gives 1.07. Do not guess it. Call get_exchange_rate to find it."
