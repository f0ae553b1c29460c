"""A DeepEval metric. Its expected output is the data's `reference` column.

workbench score --judge assets/judges/deepeval_metric.py:correct --python .venv/bin/python --data tickets.csv
"""

import os

from deepeval.metrics import GEval
from deepeval.models import LocalModel
from deepeval.test_case import SingleTurnParams

correct = GEval(
    name="Correctness",
    evaluation_steps=["Check that the actual output gives the facts of the expected output."],
    evaluation_params=[SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT, SingleTurnParams.EXPECTED_OUTPUT],
    model=LocalModel(
        model=os.environ.get("GRADER_MODEL", "llama3.2"),
        base_url=os.environ.get("OPENAI_BASE_URL", "http://localhost:11434/v1"),
        api_key=os.environ.get("OPENAI_API_KEY", "none"),
        generation_kwargs={"max_tokens": 200},
    ),
)
