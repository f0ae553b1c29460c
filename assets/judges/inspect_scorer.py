"""An Inspect scorer. Its target is the data's `reference` column.

workbench score --judge assets/judges/inspect_scorer.py:correct --python .venv/bin/python --data tickets.csv
"""

import os

from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import model_graded_qa

grader = get_model(
    "openai-api/local/" + os.environ.get("GRADER_MODEL", "llama3.2"),
    base_url=os.environ.get("OPENAI_BASE_URL", "http://localhost:11434/v1"),
    api_key=os.environ.get("OPENAI_API_KEY", "none"),
    config=GenerateConfig(temperature=0, max_tokens=200, max_retries=0),  # the workbench retries
)
correct = model_graded_qa(model=grader, partial_credit=True)
