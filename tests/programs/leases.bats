#!/usr/bin/env bats
# Separate runners share GPUs, memory and cores.
# shellcheck disable=SC2016,SC2030,SC2031
load ../support/common
load ../support/jobs

export JEBENA_NUM_THREADS=2

# hold NAME OPTION...: starts a runner whose job writes its GPUs to NAME.in, and lasts until NAME.go exists.
hold() {
  echo 'echo "${CUDA_VISIBLE_DEVICES-}" >"$1.in"; until [[ -e $1.go ]]; do sleep 0.05; done' >hold.sh
  run.pl --time 0:00:30 "${@:2}" "$1.log" bash hold.sh "$1" 2>"$1.console" 3>&- &
  runners+=($!)
}
starts() { eventually test -s "$1.in"; }
waits() { eventually grep -q "is waiting for $2" "$1.console" && [[ ! -e $1.in ]]; }

teardown() {
  ((${#runners[@]} == 0)) || kill "${runners[@]}" 2>/dev/null || true
}

@test "three runners take turns on one GPU, in the order in which they came" {
  export JEBENA_GPUS=0
  hold a --gpu 1
  starts a
  hold b --gpu 1
  waits b 'a GPU, behind a.log'
  hold c --gpu 1
  waits c 'a GPU'
  run.pl cpu.log true
  touch a.go
  starts b
  sleep 0.3
  [[ ! -e c.in ]]
  touch b.go
  starts c
}

@test "two GPUs carry two jobs, and a killed holder's GPU goes to the third" {
  export JEBENA_GPUS=0,1
  hold a --gpu 1
  starts a
  hold b --gpu 1
  starts b
  hold c --gpu 1
  waits c 'a GPU'
  run.pl cpu.log true
  kill -KILL "${runners[1]}"
  starts c
  [[ $(cat {a,b,c}.in | xargs) == '0 1 1' ]]
}

@test "jobs wait for memory, and a small one does not pass a large one" {
  export JEBENA_MEMORY=1G JEBENA_NUM_THREADS=4
  hold a --mem 600M
  starts a
  hold b --mem 900M
  waits b '900 MB of memory'
  hold c --mem 200M
  waits c '200 MB of memory'
  touch a.go
  starts b
  touch b.go
  starts c
}

@test "stated threads are reserved, and a share that was only borrowed is not" {
  JEBENA_NUM_THREADS=$(($(nproc) + 1))
  hold a
  starts a
  run.pl log echo '$JEBENA_NUM_THREADS' '>' threads
  [[ $(<threads) == $((JEBENA_NUM_THREADS - 1)) ]]
  hold b --num-threads "$JEBENA_NUM_THREADS"
  sleep 0.5
  [[ ! -e b.in ]]
  touch a.go
  starts b
}

@test "a request larger than the machine is cut down or refused" {
  JEBENA_MEMORY=1G run -0 run.pl --mem 9T --num-threads 9999 JOB=1:2 JOB.log mkdir busy '&&' rmdir busy
  [[ $output == *'--num-threads 9999 is more than'*'more than the 1024 MB that are free'* ]]
  JEBENA_GPUS=0 run -1 run.pl --gpu 2 log true
  [[ $output == *'more GPUs than the 1 here'* ]]
  run -1 run.pl --gpus 1 log true
  [[ $output == *'--gpus: there is no such option'* ]]
}

@test "a job that holds everything can run jobs of its own" {
  export JEBENA_GPUS=5 JEBENA_MEMORY=1G
  all=(--time 0:00:10 --gpu 1 --mem 1G --num-threads 2)
  echo 'mkdir busy && echo $CUDA_VISIBLE_DEVICES >>devices && sleep 0.1 && rmdir busy' >job.sh
  run.pl "${all[@]}" log run.pl "${all[@]}" N=1:2 N.log bash job.sh
  # These hold all the cores, and their own jobs take turns on the machine's GPU.
  run.pl --time 0:00:10 JOB=1:2 JOB.log run.pl --gpu 1 inner.JOB.log bash job.sh
  [[ $(xargs <devices) == '5 5 5 5' ]]
}

@test "GPUs are those that the driver lists, and are leased by their UUIDs" {
  unset JEBENA_GPUS
  cat >driver.cc <<'END'
#include <cstdlib>
#include <cstring>
extern "C" {
int cuInit(unsigned) { return 0; }
int cuDeviceGetCount(int* count) { return *count = std::strlen(std::getenv("CARDS")), 0; }
int cuDeviceGet(int* device, int index) { return *device = index, 0; }
int cuDeviceGetUuid_v2(char* uuid, int device) { return *uuid = std::getenv("CARDS")[device], 0; }
}
END
  c++ -shared -fPIC driver.cc -o libcuda.so.1
  export LD_LIBRARY_PATH=$PWD CUDA_VISIBLE_DEVICES=0
  CARDS=a hold first --gpu 1
  starts first
  # Another allocation calls another card 0, and a third sees both.
  # shellcheck disable=SC2016
  report=(--gpu 1 log echo '$CUDA_VISIBLE_DEVICES' '>>' seen)
  CARDS=b timeout 20 run.pl "${report[@]}"
  CARDS=ab CUDA_VISIBLE_DEVICES=5,7 timeout 20 run.pl "${report[@]}"
  [[ $(xargs <seen) == '0 7' ]]
  CARDS=a run -124 timeout 2 run.pl "${report[@]}"
}
