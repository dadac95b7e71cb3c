"""Two epochs of a linear fit. The first validation adds a column, which rewrites the file."""

import lightning
import torch
from lightning.pytorch.loggers import CSVLogger
from record import record


class WitnessedLogger(CSVLogger):
    def log_metrics(self, metrics, step=None):
        super().log_metrics(metrics, step)
        record(step, metrics)


class Fit(lightning.LightningModule):
    def __init__(self, lr):
        super().__init__()
        self.save_hyperparameters()
        self.layer = torch.nn.Linear(2, 1)

    def training_step(self, batch):
        loss = self.layer(batch).square().mean()
        self.log("train_loss", loss)
        return loss

    def validation_step(self, batch):
        self.log("val_loss", self.layer(batch).square().mean())

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), self.hparams.lr)


torch.manual_seed(0)
data = torch.utils.data.DataLoader(torch.randn(16, 2), batch_size=4)
lightning.Trainer(
    accelerator="cpu",
    max_epochs=2,
    log_every_n_steps=1,
    logger=WitnessedLogger(".", flush_logs_every_n_steps=1),
    enable_checkpointing=False,
    enable_progress_bar=False,
).fit(Fit(lr=0.05), data, data)
