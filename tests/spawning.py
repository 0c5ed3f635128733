"""`setie` as on a machine with two GPUs, where fairseq spawns a process for each. They share the CPU, or one GPU."""

import sys

from fairseq_setie.cli import main


def spawn_two():
    """Makes fairseq spawn two processes, however many GPUs there are."""
    import torch
    from fairseq.distributed import utils

    def two_processes(nprocs, spawn=torch.multiprocessing.spawn, **options):
        return spawn(nprocs=2, **options)

    def spawning(cfg, *arguments, call_main=utils.call_main, **options):
        cfg.distributed_training.distributed_no_spawn = False
        return call_main(cfg, *arguments, **options)

    utils.call_main, torch.multiprocessing.spawn = spawning, two_processes


if __name__ == "__mp_main__":
    import torch
    from fairseq.distributed import utils

    def on_the_first_device(cfg, initialise=utils.distributed_init):
        cfg.distributed_training.device_id = 0
        return initialise(cfg)

    torch.cuda.set_device, utils.distributed_init = lambda _: None, on_the_first_device

if __name__ == "__main__":
    spawn_two()
    sys.exit(main())
