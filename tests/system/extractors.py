"""Extracts documents with a framework, in its default mode for structured output. It imports nothing of soma's.

    python extractors.py FRAMEWORK URL... < documents.json

For each URL it prints a line of rows. A row has its `value`, or the `error` in its place, and the `report` that the
framework could reach.
"""

import json
import sys
from datetime import date

from pydantic import BaseModel


class Invoice(BaseModel):
    """What an invoice states."""

    number: str
    vendor: str
    issued: date
    boxes: int
    total: float
    order: str | None


def with_instructor(url):
    import instructor
    from openai import OpenAI

    client = instructor.from_openai(OpenAI(base_url=url, api_key="key"))

    def extract(text):
        invoice, reply = client.create_with_completion(
            model="my-model", response_model=Invoice, messages=[{"role": "user", "content": text}]
        )
        return invoice, getattr(reply, "soma", None)

    return extract


def with_pydantic_ai(url):
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("my-model", provider=OpenAIProvider(base_url=url, api_key="key"))
    agent = Agent(model, output_type=Invoice, model_settings={"openai_include_unmapped_response_data": True})

    def extract(text):
        result = agent.run_sync(text)
        return result.output, result.response.provider_details.get("unmapped", {}).get("response", {}).get("soma")

    return extract


def with_langchain(url):
    from langchain_openai import ChatOpenAI

    class ChatSoma(ChatOpenAI):
        """LangChain drops the members of a reply that it does not know."""

        def _create_chat_result(self, response, generation_info=None):
            result = super()._create_chat_result(response, generation_info)
            result.llm_output["soma"] = getattr(response, "soma", None)
            return result

    return _structured(ChatSoma(base_url=url, api_key="key", model="my-model"), lambda metadata: metadata["soma"])


def with_langchain_headers(url):
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(base_url=url, api_key="key", model="my-model", include_response_headers=True)
    return _structured(model, lambda metadata: {"outcome": metadata["headers"]["x-soma-outcome"]})


def _structured(model, report_in):
    chain = model.with_structured_output(Invoice, include_raw=True)

    def extract(text):
        result = chain.invoke(text)
        if result["parsing_error"]:
            raise result["parsing_error"]
        return result["parsed"], report_in(result["raw"].response_metadata)

    return extract


def row(extract, text):
    try:
        invoice, report = extract(text)
    except Exception as error:
        return {"value": None, "error": f"{type(error).__name__}: {error}"[:300], "report": None}
    return {"value": invoice.model_dump(mode="json"), "error": None, "report": report}


if __name__ == "__main__":
    framework, *urls = sys.argv[1:]
    texts = json.load(sys.stdin)
    for extract in map(globals()[f"with_{framework}"], urls):
        print(json.dumps([row(extract, text) for text in texts]))
