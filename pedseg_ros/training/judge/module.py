"""The judge: the first ten blocks of DINOv2's small vision transformer, and a linear answer."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from pedseg_ros.detection.judge import FRAMING

PRETRAINED = "facebook/dinov2-small"

_PATCH, _WIDTH, _HEADS, _BLOCKS = 14, 384, 6, 10
_GRID = FRAMING.grid[0] // _PATCH, FRAMING.grid[1] // _PATCH
_TOKENS = 1 + _GRID[0] * _GRID[1]
_EPSILON = 1e-6


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.before, self.between = nn.LayerNorm(_WIDTH, _EPSILON), nn.LayerNorm(_WIDTH, _EPSILON)
        self.ask, self.gather = nn.Linear(_WIDTH, 3 * _WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.widen, self.narrow = nn.Linear(_WIDTH, 4 * _WIDTH), nn.Linear(4 * _WIDTH, _WIDTH)
        self.first_gain, self.second_gain = (nn.Parameter(torch.ones(_WIDTH)) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        asked = self.ask(self.before(x)).reshape(-1, _TOKENS, 3 * _HEADS, _WIDTH // _HEADS)
        queries, keys, values = asked.transpose(1, 2).split([_HEADS] * 3, 1)
        attention = (queries @ keys.transpose(2, 3) * (_HEADS / _WIDTH) ** 0.5).softmax(-1)
        heard = (attention @ values).transpose(1, 2).reshape(-1, _TOKENS, _WIDTH)
        x = x + self.first_gain * self.gather(heard)
        return x + self.second_gain * self.narrow(functional.gelu(self.widen(self.between(x))))

    def load_pretrained(self, weights: dict[str, Tensor], at: str) -> None:
        names = {
            "before": ["norm1"],
            "ask": [f"attention.attention.{part}" for part in ("query", "key", "value")],
            "gather": ["attention.output.dense"],
            "between": ["norm2"],
            "widen": ["mlp.fc1"],
            "narrow": ["mlp.fc2"],
        }
        state = {
            f"{ours}.{kind}": torch.cat([weights[f"{at}{name}.{kind}"] for name in theirs])
            for ours, theirs in names.items()
            for kind in ("weight", "bias")
        }
        for n, ours in enumerate(["first_gain", "second_gain"], 1):
            state[ours] = weights[f"{at}layer_scale{n}.lambda1"]
        self.load_state_dict(state)


class Transformer(nn.Module):
    """A logit for each crop, from its summary token and two weighted means of its patches."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Linear(3 * _PATCH**2, _WIDTH)
        self.places = nn.Parameter(torch.zeros(_TOKENS, _WIDTH))
        self.blocks = nn.ModuleList(_Block() for _ in range(_BLOCKS))
        middle = functional.pad(torch.ones(_GRID[0] - 2, 1), (2, 2, 1, 1)).flatten()
        means = torch.stack([middle / middle.sum(), torch.ones_like(middle) / len(middle)])
        self.pools = nn.Parameter(torch.block_diag(torch.ones(1, 1), means))
        self.norm = nn.BatchNorm1d(3 * _WIDTH)
        self.answer = nn.Linear(3 * _WIDTH, 1)
        nn.init.zeros_(self.answer.weight)
        nn.init.zeros_(self.answer.bias)

    def forward(self, crops: Tensor) -> Tensor:
        squares = crops.reshape(-1, 3, _GRID[0], _PATCH, _GRID[1], _PATCH).permute(0, 2, 4, 1, 3, 5)
        x = self.patches(squares.reshape(-1, _TOKENS - 1, 3 * _PATCH**2))
        x = functional.pad(x, (0, 0, 1, 0)) + self.places
        for block in self.blocks:
            x = block(x)
        return self.answer(self.norm((self.pools @ functional.layer_norm(x, [_WIDTH])).flatten(1)))

    @classmethod
    @torch.no_grad()
    def pretrained(cls) -> "Transformer":
        weights, own = load_file(hf_hub_download(PRETRAINED, "model.safetensors")), cls()
        at = "embeddings.patch_embeddings.projection."
        own.patches.weight.copy_(weights[at + "weight"].flatten(1))
        own.patches.bias.copy_(weights[at + "bias"])
        places = weights["embeddings.position_embeddings"][0]
        side = round((len(places) - 1) ** 0.5)
        square = places[1:].T.reshape(1, _WIDTH, side, side)
        own.places[0] = places[0] + weights["embeddings.cls_token"].flatten()
        own.places[1:] = functional.interpolate(square, _GRID, mode="bicubic")[0].flatten(1).T
        for n, block in enumerate(own.blocks):
            assert isinstance(block, _Block)
            block.load_pretrained(weights, f"encoder.layer.{n}.")
        return own
