"""A judge in a team's own code: three criteria from one call to an OpenAI-compatible server.

    workbench score --judge assets/judges/python.toml --data assets/data/answers.csv

It uses only the standard library. OPENAI_BASE_URL and GRADER_MODEL say which model grades.
"""

import json
import os
import urllib.request

PROMPT = """Grade a support agent's answer for correctness, helpfulness and tone, each from 1 to 5.
Reply with JSON only, such as {{"correctness": 3, "helpfulness": 3, "tone": 3, "reason": "..."}}.

Question: {context}
Reference answer: {reference}
Answer: {response}"""


STARS = "Give this answer 1 to 5 stars.\nQuestion: {}\nAnswer: {}"
EXAMPLES = [("Are you open?", "Yes, until six.", "5"), ("Where is my parcel?", "No idea.", "1")]


def complete(messages, max_tokens):
    """Returns the model's reply."""
    body = {"model": os.environ.get("GRADER_MODEL", "llama3.2"), "temperature": 0, "max_tokens": max_tokens}
    request = urllib.request.Request(
        os.environ.get("OPENAI_BASE_URL", "http://localhost:11434/v1") + "/chat/completions",
        json.dumps({**body, "messages": messages}).encode(),
        {"Content-Type": "application/json", "Authorization": "Bearer " + os.environ.get("OPENAI_API_KEY", "none")},
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]["content"]


def grade(context, response, reference=None):
    """`reference` is filled from the data's column of that name, if it has one."""
    prompt = PROMPT.format(context=context, response=response, reference=reference or "(none)")
    reply = complete([{"role": "user", "content": prompt}], 200)
    try:
        grades = json.loads(reply[reply.index("{") : reply.rindex("}") + 1])
    except ValueError:
        return {"score": None, "reason": reply, "prompt": prompt}
    return {**grades, "prompt": prompt}


def rate(context, response):
    """Returns the reply as it is, for the workbench to read. Give it --scale 1 5."""
    messages = []
    for question, answer, stars in EXAMPLES:
        messages += [
            {"role": "user", "content": STARS.format(question, answer)},
            {"role": "assistant", "content": stars},
        ]
    return complete([*messages, {"role": "user", "content": STARS.format(context, response)}], 4)
