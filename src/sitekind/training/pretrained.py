"""Hugging Face encoders, by name or folder."""

from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from sitekind.errors import InputError
from sitekind.model.inputs import NO_TOKEN


class Encoder(nn.Module):
    """From padded token ids to the mean of their last states."""

    def __init__(self, name: str) -> None:
        import transformers

        super().__init__()
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            # Code that comes with a model is never run.
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
                name, trust_remote_code=False
            )
            self.model = transformers.AutoModel.from_pretrained(
                name, trust_remote_code=False, dtype=torch.float32, attn_implementation="eager"
            )
            self.tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        except Exception as error:  # the hub's and the loaders' errors have no common base
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f'Cannot load "{name}" as a Hugging Face encoder: {cause}') from error
        if config.is_encoder_decoder:
            raise InputError(f'"{name}" is an encoder and a decoder. Choose a plain encoder.')
        self.tokenizer.no_padding()
        self.width: int = config.hidden_size
        # RoBERTa keeps two positions for itself.
        self.max_length: int = getattr(config, "max_position_embeddings", 514) - 2
        self._padding: int = tokenizer.pad_token_id or 0

    def forward(self, tokens: Tensor) -> Tensor:
        present = tokens != NO_TOKEN
        states = self.model(
            torch.where(present, tokens, self._padding), attention_mask=present.long()
        )[0]
        weights = present[..., None].float()
        mean: Tensor = (states * weights).sum(1) / weights.sum(1).clamp(min=1)
        return mean

    def pieces(self) -> list[str]:
        """The text of each token, which is empty for a special one."""
        count = self.tokenizer.get_vocab_size()
        texts = self.tokenizer.decode_batch([[at] for at in range(count)], skip_special_tokens=True)
        return [text.strip().removeprefix("##") for text in texts]
