"""An autoevals scorer. Its expected answer is the data's `reference` column.

workbench score --judge assets/judges/autoevals_scorer.py:factual --python .venv/bin/python --data tickets.csv
"""

import os

from autoevals import Factuality
from openai import OpenAI

client = OpenAI(
    base_url=os.environ.get("OPENAI_BASE_URL", "http://localhost:11434/v1"),
    api_key=os.environ.get("OPENAI_API_KEY", "none"),
)
factual = Factuality(model=os.environ.get("GRADER_MODEL", "llama3.2"), client=client)
