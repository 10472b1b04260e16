# A private Slurm of one node, on loopback. It has no authentication: while it runs, any user of this machine
# can submit to it.
# shellcheck shell=bash

PATH=$PATH:/usr/sbin

# With NoInAddrAny, the daemons listen on the address of the machine's name.
slurm_address() { getent ahostsv4 "$(uname -n)" | awk 'NR == 1 { print $1 }'; }

# why_no_slurm: prints the reason and succeeds if it cannot be started here.
why_no_slurm() {
  if ! hash slurmctld slurmd sbatch 2>/dev/null; then
    echo "Slurm is not installed (tools/install_packages.sh cluster)"
  elif [[ $(slurm_address) != 127.* ]]; then
    echo "this machine's name does not lead to loopback, so a private Slurm would be open to the network"
  else
    return 1
  fi
}

# Two neighbouring ports that no socket has, below those that the kernel hands out.
free_ports() {
  local port
  while port=$((20000 + RANDOM % 10000)); grep -qsE ":($(printf '%04X|%04X' $port $((port + 1)))) " /proc/net/tcp{,6}; do :; done
  echo $port
}

# start_slurm FOLDER [CPUS]: exports SLURM_CONF.
start_slurm() {
  local dir=$1 host address port
  host=$(uname -n) address=$(slurm_address) port=$(free_ports)
  host=${host%%.*}
  mkdir -p "$dir"/{state,spool}
  export SLURM_CONF=$dir/slurm.conf
  cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$host($address)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerType=sched/builtin
SchedulerParameters=sched_interval=1,sched_min_interval=0,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=60
NodeName=$host NodeAddr=$address CPUs=${2:-$(nproc)} RealMemory=$(awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo)
PartitionName=all Nodes=ALL Default=YES State=UP
END
  slurmctld -D &>"$dir/slurmctld.log" 3>&- &
  slurm_daemons=($!)
  await_slurm UP scontrol ping || return
  slurmd -D &>"$dir/slurmd.log" 3>&- &
  slurm_daemons+=($!)
  await_slurm '^idle$' sinfo --noheader --format=%t
}

# await_slurm PATTERN COMMAND...: until the command prints that.
await_slurm() {
  local deadline=$((SECONDS + 60))
  until [[ $("${@:2}" 2>&1) =~ $1 ]]; do
    if ((SECONDS > deadline)); then
      tail "${SLURM_CONF%/*}"/*.log >&2
      return 1
    fi
    sleep 0.1
  done
}

stop_slurm() {
  [[ -n ${slurm_daemons:-} ]] || return 0
  if scancel --partition=all; then await_slurm '^$' squeue --noheader || true; fi
  kill "${slurm_daemons[@]}"
  wait "${slurm_daemons[@]}" || true
}

# requeue_job ID: kills a running job and has Slurm start it again, without the usual two minutes of delay.
requeue_job() {
  scontrol requeue "$1" || return
  await_slurm PENDING squeue --noheader --states=all --jobs="$1" --format=%T
  # Slurm refuses a launch in the second in which it revoked the last one.
  scontrol update JobId="$1" StartTime=now+2
}
