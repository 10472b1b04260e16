# Takes the options of a small chain recipe: its own, these, and those of every recipe.
# shellcheck shell=bash disable=SC2034

usage+="
  --max-memory N    For each training job, such as 700M; the model is the same (default: what is free)
  --dry-run         Stop before the training, with its plan of memory, disk and time"
dev=false
max_memory=
dry_run=false
if [[ ${system:-chain} == chain ]]; then
  usage+="
  --trainer.* X, --chain.* X, --egs.* X, --feat.* X, --cleanup.* X
                    Go to steps/nnet3/chain/train.sh, such as --trainer.num-epochs 8
  --use-gpu WISH    optional (default) trains on a GPU if there is one; true or wait needs one, and decodes chain
                    models on it too; false does without"
  use_gpu=optional
else
  usage+="
  --trainer.NAME X  An option of steps/letters/train.sh, such as --trainer.epochs 4"
fi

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
decode_device=()
# As an option of the stage, so that a change trains again.
[[ $precision == auto ]] || more_train_options+=(--trainer.precision "$precision")
case ${use_gpu:=optional} in
  true | yes | wait) decode_device=(--use-gpu "$use_gpu") ;;
  optional | false | no) ;;
  *) die "--use-gpu takes true, false, optional or wait, not '$use_gpu'" ;;
esac
# A misspelt option should not wait for stage 15 to be noticed. Other systems have other trainers.
[[ ${system:-chain} != chain ]] || "$JEBENA_ROOT/steps/nnet3/chain/train.sh" "${more_train_options[@]}" --help >/dev/null
