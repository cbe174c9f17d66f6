#!/bin/bash
# Runs until the job's time is nearly up, then puts the job back in the queue, until the run is done.
#
#   sbatch --partition=NAME runs/slurm.sh RUN.yaml [OPTION...]
#
# One lattice on 8 GPUs, a task for each:
#   sbatch --nodes=2 --ntasks=8 --ntasks-per-node=4 --gres=gpu:4 runs/slurm.sh RUN.yaml
# Independent runs, where %a stands for the index in the array:
#   sbatch --array=0-3 runs/slurm.sh RUN.yaml --set run.stream=%a --set run.output=out/stream%a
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

job=$SLURM_JOB_ID
if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
    # The plain number of one of an array's jobs also names the whole array.
    job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
    set -- "${@//%a/$SLURM_ARRAY_TASK_ID}"
fi

# What is left of this job, as [D-]H:M:S or M:S, or else a word.
left=$(squeue --noheader --jobs "$job" --format %L)
[[ $left == [0-9]* ]] || left=null

# Set SLURM_MPI_TYPE (such as pmix) if the cluster's default does not suit the MPI of the build.
launcher=()
if ((${SLURM_NTASKS:-1} > 1)); then
    launcher=(srun --kill-on-bad-exit=1 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}")
fi

# The summary on standard output tells why the run stopped.
summary=$(mktemp)
trap 'rm -f "$summary"' EXIT
"${launcher[@]}" quarkiln run --json --set "run.walltime=$left" "$@" > "$summary" &
program=$!

# Slurm may signal only this script. The ranks are signalled past srun, which SIGTERM would end.
pass_on() {
    if ((${#launcher[@]} > 0)); then scancel --signal="$1" "$job"; else kill "-$1" "$program"; fi
}
trap 'pass_on USR1' USR1
trap 'pass_on TERM' TERM
# A signal also ends `wait`, so wait again.
while kill -0 "$program" 2> /dev/null; do wait "$program"; done
wait "$program"
status=$?

# After SIGTERM, Slurm itself requeues a job that was preempted, and not one that was cancelled.
# The status does not decide: srun may report that of a rank which it killed on its way out.
if grep -Eq '"stopped": "(walltime|SIGUSR1)"' "$summary"; then
    scontrol requeue "$job"
else
    exit "$status"
fi
