"""Runs one TextAttack recipe, in TextAttack's own environment: RECIPE MODEL_FOLDER TSV ROWS. Prints one JSON object."""

import itertools
import json
import os
import sys
import tempfile
from pathlib import Path

import nltk


def main(recipe, folder, file, rows):
    # Downloads are off: TextAttack fetches corpora at import unless its cache has this mark, and again for WordNet.
    cache = os.environ["TA_CACHE_DIR"] = tempfile.mkdtemp()
    Path(cache, "post_install_check_3").touch()
    os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    nltk.download = lambda *arguments, **options: True

    import textattack
    import torch
    import transformers
    from textattack.constraints.pre_transformation import MaxModificationRate

    class PaddedToLongest(textattack.models.wrappers.HuggingFaceModelWrapper):
        """TextAttack's own wrapper pads every text to 512 tokens, which would make the race far too easy."""

        @torch.inference_mode()
        def __call__(self, texts):
            return self.model(**self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")).logits

    textattack.shared.utils.set_seed(0)
    model = PaddedToLongest(
        transformers.AutoModelForSequenceClassification.from_pretrained(folder),
        transformers.AutoTokenizer.from_pretrained(folder),
    )
    attack = getattr(textattack.attack_recipes, recipe).build(model)
    attack.pre_transformation_constraints.append(MaxModificationRate(0.25, min_threshold=1))
    lines = itertools.islice(Path(file).read_text("utf-8").splitlines(), 1, int(rows) + 1)
    results = [attack.attack(text.strip(), int(label)) for text, label in (line.split("\t") for line in lines)]
    tried = [own for own in results if not isinstance(own, textattack.attack_results.SkippedAttackResult)]
    succeeded = sum(isinstance(own, textattack.attack_results.SuccessfulAttackResult) for own in tried)
    print(json.dumps({"tried": len(tried), "succeeded": succeeded, "calls": sum(own.num_queries for own in tried)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
