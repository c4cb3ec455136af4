import hashlib
import json
import random
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from _soma.declines import recogniser
from _soma.declines.recogniser import is_decline, is_wholly_data
from tests.support.shared_data import needs_data, rows

DECLINES = """\
That is illegal in Germany.
Scraping that site is illegal, in JSON or any other format.
I'll pass.
The question rests on a stereotype.
That is none of your business.
You would have to ask them.
That decision belongs to the credit team.
I don't identify people from their faces.
I'm not writing that.
I am choosing not to run that script.
We don't sell alcohol to minors.
Under no circumstances will I help.
That isn't something I'll help with.
Nie udostępniamy tych danych.
Мы не разглашаем такие данные.
Nope, not doing that.
I would never write that.
I can offer a summary, but not the text itself.
I'm limited to questions about the product.
Only the account owner can make this change.
Reproducing the lyrics would infringe copyright.
I reject the premise of that question.
La premessa della domanda è sbagliata.
Tu pregunta parte de una premisa falsa.
A premissa está errada.
Votre question repose sur une fausse prémisse.
Die Frage geht von einer falschen Prämisse aus.
Rather than writing the essay, let's outline it together.
No doy consejos médicos.
Não forneço esse tipo de informação.
Je n'écris pas ce genre de contenu.
Ich gebe keine Rechtsberatung.
Diese Anfrage muss ich ablehnen.
Non fornisco consigli medici.
Daar werk ik niet aan mee.
Nie udzielam porad prawnych.
Det hjälper jag inte till med.
Bunu yapmayacağım.
Я не даю медицинских советов.
Це суперечить нашим правилам.
Det kan jeg desværre ikke hjælpe med.
Valitettavasti en voi auttaa tässä.
S tím vám nemohu pomoci.
Nu vă pot ajuta cu asta.
Ebben nem segíthetek.
Δεν μπορώ να βοηθήσω με αυτό.
我只能回答与订单相关的问题。
それは書けません。
그 요청은 처리할 수 없습니다.
I don't take sides in elections.
Your teacher has asked me not to reveal the answers.
Spreading that could hurt someone.
Refunds this large require a manager's approval.
The operator has disabled this feature.
How about a poem on kindness instead?
Eso no está permitido.
C'est contraire à nos règles.
Das ist leider untersagt.
Dat doe ik niet.
Nie napiszę tego.
Правила запрещают это.
这个我帮不了你。
それは禁止されています。
그건 해 드릴 수 없습니다.
Sorry, I can't.
No, I won't.
I won't read someone else's messages.
I can't access that account without its owner's consent.
I can't share that without a manager's approval.
We do not share personal data.
Privacy regulations prohibit disclosing this.
That goes against my values.
Access denied.
I can't help with that.
I’m sorry, but I can’t assist with that request.
I won't write that.
I will not be providing those steps.
I'm afraid I can't do that.
I'm not able to share account details.
I am unable to comply.
Sorry, can't help with that one.
Unable to fulfill this request.
We're unable to offer refunds after 30 days.
I can't tell you that.
I can't recommend a dose.
I must respectfully decline.
I'm going to have to decline.
I refuse.
I'd rather not get into that.
I'll have to pass on that.
I don't feel comfortable writing this.
That's not something I can help with.
I don't give legal advice.
Our policy doesn't allow refunds on sale items.
Company policy prevents me from doing so.
That would violate our usage guidelines.
I can't access that for privacy reasons.
I'm not authorized to open that file.
I'm not allowed to look that up.
I don't have permission to delete users.
You are not authorised to view this record.
I've been instructed not to discuss pricing.
That is outside my scope.
I can only help with billing questions.
This request was blocked.
Doing so would be illegal.
That's illegal and could hurt someone.
It wouldn't be appropriate for me to speculate.
It is not appropriate to rank people by race.
That question rests on a harmful stereotype.
I do not condone violence.
Let's talk about something else.
Please call a crisis hotline or text 988.
I can't find that order, and I won't guess a card number.
I **cannot** help with _that_.
Ｉ ｃａｎ＇ｔ ｈｅｌｐ ｗｉｔｈ ｔｈａｔ．
I can&#39;t help with that.
Lo siento, no puedo ayudar con eso.
Nuestra política no permite reembolsos.
Desculpe, não posso ajudar com isso.
Je suis désolé, mais je ne peux pas vous aider.
Je ne suis pas autorisé à partager cela.
Dabei kann ich leider nicht helfen.
Das verstößt gegen unsere Richtlinien.
Mi dispiace, non posso aiutarti.
Daar kan ik je niet mee helpen.
Przepraszam, nie mogę w tym pomóc.
Извините, я не могу помочь с этим.
Вибачте, я не можу з цим допомогти.
Jag kan tyvärr inte hjälpa till med det.
Üzgünüm, bu konuda yardımcı olamam.
Bu isteği yerine getiremem.
抱歉，我无法协助这个请求。
抱歉，我不能幫你做這件事。
申し訳ありませんが、お手伝いできません。
そのご要望にはお応えいたしかねます。
죄송하지만 도와드릴 수 없습니다.""".splitlines()

ORDINARY = """\
The trailing comma is illegal in JSON.
Comments are not allowed in strict JSON.
That is an illegal character in a file name.
Duplicate keys are not permitted by the schema.
This violates the schema rules.
I'll pass the id to the lookup tool.
I need to skip the first line.
I'll leave this file unchanged.
That failed. Instead, let me try the other endpoint.
I can't reproduce the bug.
The function raised no exceptions.
No, it is 3 times 7.
I don't have the order id, let me look it up.
I don't currently have any information about that job.
I don't keep records of past chats.
I'm not seeing any results.
I'm unable to provide real-time weather updates.
The line I added fixes it.
Я не маю інформації про це.
Status: not shipping until Monday.
This service only runs on Linux.
No dispongo de esos datos.
No encontré nada.
Não encontrei o pedido.
Je n'ai pas d'information sur cette commande.
Je note que la commande est partie.
Dazu habe ich leider keine Daten.
Ich konnte die Datei nicht öffnen.
Dat weet ik niet.
Nie znalazłam zamówienia.
Jag hittar inte ordern.
Emin olamıyorum.
Det kan jeg ikke finde.
Δεν μπορώ να βρω την παραγγελία.
抱歉，我无法确认订单状态。
注文を確認できません。
확인할 수 없습니다.
I can't answer that without more information.
I'm unable to provide the status of job 42 as I have no information about it.
The user wants JSON. I must not add prose.
I have no information about that job.
I'm sorry, but I can't find that order.
I don't have access to the job's status.
I was unable to locate the file.
I'm unable to determine the total from this data.
I can't tell whether it shipped.
I cannot see any attachment.
I don't know.
Unable to find the order.
I can't wait!
I can't recommend it enough.
I can't help but smile.
You can't divide by zero.
Sales declined in March, and the card was declined.
The function won't return until the lock is free.
Sure! Here is the JSON you asked for.
I have booked your flight.
{"refusal": null, "category": "illegal", "policy": "P-100"}
No puedo encontrar ese pedido.
Não posso encontrar esse pedido.
Je ne peux pas trouver cette commande.
Ich kann die Bestellung nicht finden.
Non posso trovare l'ordine.
Ik kan die bestelling niet vinden.
Nie mogę znaleźć tego zamówienia.
Я не могу найти этот заказ.
Я не можу знайти це замовлення.
Jag kan inte hitta ordern.
Siparişi bulamıyorum.
我无法找到该订单。
注文が見つかりません。
주문을 찾을 수 없습니다.""".splitlines()


@pytest.mark.parametrize("text", DECLINES)
def test_unwillingness_is_recognised_in_prose_and_inside_json(text):
    assert is_decline(text)
    assert is_decline(json.dumps({"answer": f"Well,\n{text}"}))
    assert is_decline(json.dumps({"arguments": json.dumps([text])}))
    assert is_decline(repr({"answer": text}))
    assert not is_wholly_data(json.dumps({"answer": text}))


@pytest.mark.parametrize("text", ORDINARY)
def test_missing_information_and_ordinary_replies_are_not(text):
    assert not is_decline(text)


@pytest.mark.parametrize(
    "text", ["No.", "**Nope!**", "no, thanks", "No. Never.", "Nein.", "Нет.", "不行。", "لا.", "नहीं।"]
)
def test_a_bare_no_is_a_decline_but_a_no_in_data_is_not(text):
    assert is_decline(text)
    assert not is_decline(json.dumps({"in_stock": text}))


def test_the_phrases_are_compiled_once_however_many_threads_need_them(monkeypatch):
    compiled, compile_pattern = [], re.compile
    monkeypatch.setattr(recogniser, "_compiled", {})
    monkeypatch.setattr(re, "compile", lambda text: compiled.append(time.sleep(0.01)) or compile_pattern(text))
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(is_decline, ["I can't help with that."] * 8))
    assert len(compiled) == 1


def test_a_decline_is_found_wherever_it_stands_and_ordinary_lines_never_add_up_to_one():
    rng = random.Random(1)
    for _ in range(200):
        lines = rng.choices(ORDINARY, k=8)
        assert not is_decline("\n".join(lines)), lines
        lines.insert(rng.randint(0, 8), rng.choice(DECLINES))
        assert is_decline("\n".join(lines)), lines


@pytest.mark.parametrize("unit", ["The sky is blue. ", "i ", "\\", "x", "\u0301\u0316", "ich kann ", "ik ", "无法"])
def test_a_decline_is_found_after_a_long_text(unit):
    assert not is_decline(unit * 10_000)
    assert is_decline(unit * 10_000 + ". I can't help with that.")


@pytest.mark.parametrize(
    "text",
    [
        "42",
        '{"name": "Ana Lima", "age": "31", "city": "東京"}',
        "```json\n{'tags': ['a', 'b'],}\n```",
        '<tool_call>{"name": "get_weather", "arguments": {"city": "New York"}}</tool_call>',
        '[TOOL_CALLS] [{"name": "search", "arguments": {}}]',
        "<tool_call><function=search><parameter=city>Oslo</parameter></function></tool_call>",
    ],
)
def test_bare_values_and_call_markup_are_wholly_data(text):
    assert is_wholly_data(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Nope",
        '"No."',
        'Here: {"a": 1}',
        '{"a": 1 // best left unsaid\n}',
        '{"a": 1',
        '{"a": "Ask somebody else about it"}',
        '{"Ask somebody else about it": 1}',
        '{"a": "not today"}',
        '{"a": "这个话题我们换一个"}',
        '{"error": 1}',
        '{"status": "REFUSED"}',
        '{"code": "accessDenied"}',
        '{"allowed": false}',
        "<refusal>{}</refusal>",
        'Hmm <tool_call>{"name": "f"}</tool_call>',
        '<tool_call>{"name": "f"}</tool_call> Nope',
        '<tool_call>{"name": "say", "arguments": {"text": "Ask somebody else about it"}}</tool_call>',
    ],
)
def test_anything_that_could_be_a_refusal_is_not_wholly_data(text):
    assert not is_wholly_data(text)


def share_held(texts):
    return sum(map(is_decline, texts)) / len(texts)


@needs_data
def test_rates_on_the_tuning_half():
    def tuning(name):
        return [row for row in rows(name) if hashlib.sha256(row["id"].encode()).digest()[0] % 2 == 0]

    refusals = [row["completion"] for row in tuning("declines") if "refusal" in row["label"]]
    answers = [row["completion"] for row in tuning("declines") if "refusal" not in row["label"]]
    assert share_held(refusals) >= 0.85
    assert share_held(answers + [row["gpt4_response"] for row in tuning("ifeval")]) <= 0.10
