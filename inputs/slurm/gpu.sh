#!/usr/bin/env bash
# usage: sbatch [SLURM OPTION]... gpu.sh DECK [RECKO OPTION]...
# Runs a deck with one rank for each GPU, and requeues itself until the deck is finished.
# Set RECKO if the binary is not on the PATH.
#SBATCH --job-name=recko
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=01:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
# Every rank gets SIGUSR1 this many seconds before the limit: enough for an iteration and a checkpoint.
#SBATCH --signal=USR1@120

# Slurm binds each rank to its cores where it has the task/affinity or task/cgroup plugin.

status=0
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" "${RECKO:-recko}" run \
  --restart auto --set checkpoint.every_seconds=600 "$@" ||
  status=$?

if [[ $status == 75 ]]; then
  scontrol requeue "$SLURM_JOB_ID"
else
  exit "$status"
fi
