#!/bin/bash
# Runs until the job's time is nearly up, then puts the job back in the queue, until the run is done.
#
#   sbatch --partition=NAME runs/slurm.sh RUN.yaml [OPTION...]
#
# To end the chain of jobs with a checkpoint: `touch OUTPUT/STOP`, or `scancel` the job.
#SBATCH --job-name=quarkiln
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --gres=gpu:1
#SBATCH --mem=16G
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

# What is left of this job, as [D-]H:M:S or M:S, or else a word.
left=$(squeue --noheader --jobs "$SLURM_JOB_ID" --format %L)
[[ $left == [0-9]* ]] || left=null

# The summary on standard output tells why the run stopped.
summary=$(mktemp)
trap 'rm -f "$summary"' EXIT
quarkiln run --json --set "run.walltime=$left" "$@" > "$summary" &
program=$!

# Slurm may signal only this script. A signal also ends `wait`, so wait again.
trap 'kill -USR1 "$program"' USR1
trap 'kill -TERM "$program"' TERM
while kill -0 "$program" 2> /dev/null; do wait "$program"; done
wait "$program"
status=$?

# After SIGTERM, Slurm itself requeues a job that was preempted, and not one that was cancelled.
if ((status == 75)) && grep -Eq '"stopped": "(walltime|SIGUSR1)"' "$summary"; then
    scontrol requeue "$SLURM_JOB_ID"
else
    exit "$status"
fi
