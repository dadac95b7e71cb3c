"""A few steps of GRPO on a tiny random model. Usage: trl_grpo.py first|resume

The first attempt kills itself between two checkpoints, as a preempted job dies.
"""

import os
import signal
import socket
import sys

import torch
from datasets import Dataset
from record import record
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

STEPS, SAVE_EVERY, KILLED_AT = 12, 4, 7
WORDS = ["<pad>", "<eos>", "<unk>", "count", "from", *"0123456789"]
RESUMING = sys.argv[1] == "resume"


def make_tokenizer():
    core = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, unk_token="<unk>"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    return PreTrainedTokenizerFast(
        tokenizer_object=core, pad_token="<pad>", eos_token="<eos>", unk_token="<unk>", padding_side="left"
    )


def make_model():
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    tokens = {"vocab_size": len(WORDS), "pad_token_id": 0, "eos_token_id": 1, "bos_token_id": None}
    return LlamaForCausalLM(LlamaConfig(**sizes, **tokens))


def digits(completions, **_):
    return [sum(map(str.isdigit, text)) / 8 for text in completions]


def variety(completions, **_):
    return [len(set(text.split())) / 8 for text in completions]


class Witness(TrainerCallback):
    def on_log(self, args, state, control, logs=None, **_):
        if "train_runtime" not in logs:
            record(state.global_step, logs)

    def on_step_begin(self, args, state, control, **_):
        if RESUMING:
            torch.manual_seed(state.global_step)  # so that the two attempts differ where they overlap
        elif state.global_step == KILLED_AT:
            os.kill(os.getpid(), signal.SIGKILL)


# Event files are named after the host, and this job's output is kept as a fixture.
socket.gethostname = lambda: "host"
torch.manual_seed(0)
settings = GRPOConfig(
    output_dir=".",
    run_name="tiny-grpo",
    max_steps=STEPS,
    save_steps=SAVE_EVERY,
    logging_steps=1,
    learning_rate=1e-2,
    per_device_train_batch_size=4,
    num_generations=4,
    max_completion_length=8,
    log_completions=True,
    num_completions_to_print=1,
    report_to=["tensorboard", "wandb"],
    use_cpu=True,
    bf16=False,
    gradient_checkpointing=False,
)
GRPOTrainer(
    model=make_model(),
    processing_class=make_tokenizer(),
    reward_funcs=[digits, variety],
    args=settings,
    train_dataset=Dataset.from_dict({"prompt": [f"count from {index % 10}" for index in range(40)]}),
    callbacks=[Witness()],
).train(resume_from_checkpoint=RESUMING)
