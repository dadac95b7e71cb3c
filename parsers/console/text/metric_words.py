"""Words that tell a line of metrics from other text with numbers in it."""

from __future__ import annotations

import re
from functools import lru_cache

_LOSS = r"loss|损失|損失|손실|потер|p[eé]rdida|verlust|\bperte|\bperda"
_REWARD = r"reward|奖励|獎勵|報酬|回报|보상|наград|r[eé]compens|belohnung|(?<![a-z])(?:rew|returns?)(?![a-z])"
_OPTIMIZER = r"grad.?norm|learning.?rate|学习率|epsilon|(?<![a-z])lr(?![a-z])"
_OTHER = (
    r"accuracy|entropy|perplexity|grad.?norm|(?:win|success).?rate|ep_?re[tw]|准确率|正确率|精度|胜率|得分|정확도"
    r"|точность|(?<![a-z])(?:acc|ppl|kl|nll|mse|mae|rmse|f1|auc|bpb|elbo|scores?)(?![a-z])"
)
_METRIC = re.compile(f"{_LOSS}|{_REWARD}|{_OTHER}", re.IGNORECASE)
# A quick first look at a whole line: without look-behinds or case folding, it is several times faster.
_LOWER_METRIC = re.compile(re.sub(r"\(\?<!\[a-z\]\)|\\b", "", _METRIC.pattern))
_OBJECTIVE = re.compile(f"{_LOSS}|{_REWARD}", re.IGNORECASE)
_LEARNING = re.compile(f"{_LOSS}|{_OPTIMIZER}", re.IGNORECASE)
_SETTING = re.compile(
    r"coef|weight|type|scale|clip|target|(?<![a-z])(?:use|num|fn|beta)(?![a-z])", re.IGNORECASE
)
_EVALUATION = re.compile(
    r"(?<![a-z])(eval|val|test)(?:uation|uat(?:ed?|ing)|id|idation|idat(?:ed?|ing)|ing)?(?![a-z])|验证|测试|评估",
    re.IGNORECASE,
)
_SMALL_WORDS = "a an the of to is was were are be by at in on for with and or from than about took has we it"
PROSE = frozenset(_SMALL_WORDS.split())


@lru_cache(maxsize=4096)
def names_a_metric(key: str) -> bool:
    return bool(_METRIC.search(key)) and not _SETTING.search(key)


@lru_cache(maxsize=4096)
def names_an_objective(key: str) -> bool:
    """A loss or a reward, of training."""
    return bool(_OBJECTIVE.search(key)) and not _SETTING.search(key) and not split_in(key)


@lru_cache(maxsize=4096)
def shows_learning(key: str) -> bool:
    """Whether only a job that updates weights would log this. An evaluation has rewards too."""
    return bool(_LEARNING.search(key)) and not split_in(key)


def mentions_a_metric(text: str) -> bool:
    return _LOWER_METRIC.search(text.lower()) is not None


def split_in(text: str) -> str:
    """`eval`, `val` or `test`, if the text speaks of held-out data."""
    found = _EVALUATION.search(text)
    return (found[1] or "eval").lower() if found else ""


def in_split(split: str, key: str) -> str:
    """Keeps a held-out `loss` apart from the training loss."""
    return key if not split or split_in(key) else f"{split}/{key}"
