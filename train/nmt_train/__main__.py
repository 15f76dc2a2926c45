"""Lets torchrun start the trainer, as `torchrun -m nmt_train`."""

from nmt_train.cli import main

main()
