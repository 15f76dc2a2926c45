"""Comparisons of an exported model with the transformers model that it came from."""

import numpy as np
import torch

from nmt_export.readers.registry import read_checkpoint
from nmt_export.writer import write_model
from nmt_runtime.engine.model import Model
from nmt_runtime.options import EngineOptions, SearchOptions

FLOAT = EngineOptions(device="cpu", precision="float32", threads=1)

torch.set_num_threads(1)


def exported(checkpoint, pairs=()):
    folder = checkpoint.with_name(f"{checkpoint.name}-exported")
    write_model(read_checkpoint(checkpoint, pairs), folder)
    return Model(folder, FLOAT)


def randomise(model):
    """Fresh models have zero biases and unit norms, which would hide a weight that is dropped or swapped."""
    generator = torch.Generator().manual_seed(1)
    with torch.no_grad():
        for name, tensor in (*model.named_parameters(), *model.named_buffers()):
            if "embed_positions" not in name:
                is_gain = "norm" in name and name.endswith("weight")
                spread = 0.2 if tensor.ndim == 1 else tensor.shape[-1] ** -0.5
                tensor.normal_(float(is_gain), spread, generator=generator)
    return model.eval()


def assert_same_log_probs(model, reference, source_ids, target_ids, tolerance=2e-4):
    direction, decoding = model.manifest.directions[0], model.manifest.decoding
    inputs = torch.tensor([[reference.config.decoder_start_token_id, *target_ids[:-1]]])
    with torch.no_grad():
        logits = reference(input_ids=torch.tensor([source_ids]), decoder_input_ids=inputs).logits[0]
    if decoding.renormalize:
        logits[:, list(decoding.banned_ids)] = -torch.inf
    expected = logits.log_softmax(-1).numpy()
    allowed = np.isfinite(expected)
    found = model.log_probs(source_ids, target_ids, direction)
    np.testing.assert_allclose(found[allowed], expected[allowed], rtol=0, atol=tolerance)


def assert_same_search(model, reference, sentences, beams, max_length, direction=None, length_penalty=1.0):
    """The same tokens and, from a beam search, the same score. Returns our best candidates."""
    direction = direction or model.manifest.directions[0]
    search = SearchOptions(beam_size=beams, max_length=max_length, length_penalty=length_penalty)
    found = [best for best, *_ in model.translate(sentences, direction, search)]
    for sentence, best in zip(sentences, found, strict=True):
        expected = reference.generate(
            torch.tensor([model.source_ids(sentence, direction)]),
            num_beams=beams,
            max_length=max_length + 1,  # theirs counts the start token
            forced_eos_token_id=None,  # we report a sentence that hit the limit, and do not end it
            output_scores=True,
            return_dict_in_generate=True,
            **({"length_penalty": length_penalty} if beams > 1 else {}),
        )
        assert list(best.ids) == expected.sequences[0, 1:].tolist()
        if beams > 1:
            assert abs(best.score - expected.sequences_scores.item()) < 1e-3
    return found
