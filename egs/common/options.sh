# Takes the options of a small chain recipe: its own, these, and those of every recipe.
# shellcheck shell=bash disable=SC2034

usage+="
  --max-memory N    For each training job, such as 700M; the model is the same (default: what is free)
  --dry-run         Stop before the training, with its plan of memory, disk and time
  --trainer.* X, --chain.* X, --egs.* X, --feat.* X, --cleanup.* X
                    Go to steps/nnet3/chain/train.sh, such as --trainer.num-epochs 8"
dev=false
max_memory=
dry_run=false

more_train_options=()
arguments=()
while (($# > 0)); do
  if [[ ! $1 =~ ^--(trainer|chain|egs|feat|cleanup)\. ]]; then
    arguments+=("$1")
  elif [[ $1 == *=* ]]; then
    more_train_options+=("${1%%=*}" "${1#*=}")
  else
    (($# >= 2)) || die "$1 needs a value"
    more_train_options+=("$1" "$2")
    shift
  fi
  shift
done
set -- "${arguments[@]}"
start=$PWD
. stages.sh
# A misspelt option should not wait for stage 15 to be noticed. Other systems have other trainers.
[[ ${system:-chain} != chain ]] || "$JEBENA_ROOT/steps/nnet3/chain/train.sh" "${more_train_options[@]}" --help >/dev/null
