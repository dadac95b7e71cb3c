"""PPO on CartPole. The `train/` keys appear at the second dump, which rewrites the CSV file."""

import gymnasium
from record import record
from stable_baselines3 import PPO
from stable_baselines3.common.logger import KVWriter, configure


class Witness(KVWriter):
    def write(self, key_values, key_excluded, step=0):
        record(step, {key: value for key, value in key_values.items() if key != "time/total_timesteps"})


logger = configure(".", ["stdout", "csv", "json", "tensorboard"])
logger.output_formats.append(Witness())
model = PPO("MlpPolicy", gymnasium.make("CartPole-v1"), n_steps=64, n_epochs=1, seed=0, device="cpu")
model.set_logger(logger)
model.learn(5 * 64)
